import type { CurrentProject } from '../operations/current-project.js';

export const whyChosen = ({ chosen_by, bound_folder }: CurrentProject): string =>
  ({
    flag: 'from --project',
    scope: 'from --scope',
    environment: 'from TVAULT_PROJECT',
    folder: `bound to ${bound_folder}`,
    use: 'from `tvault use`',
    default: 'the default',
  })[chosen_by];
