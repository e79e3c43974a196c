// Which project applies when none is named. The choice is kept beside the vault, where a cloned repository cannot make it.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { TvaultError } from '../errors.js';
import { DEFAULT_PROJECT } from '../vault/records.js';

export interface Choices {
  readonly project?: string;
  /** Projects by the real path of the folder that is bound to them. */
  readonly folders: Readonly<Record<string, string | undefined>>;
}

export interface CurrentProject {
  readonly project: string;
  readonly chosen_by: 'flag' | 'scope' | 'environment' | 'folder' | 'use' | 'default';
  readonly bound_folder?: string;
}

export const choicesPath = (folder: string): string => join(folder, 'current-project.json');

export function readChoices(folder: string): Choices {
  const path = choicesPath(folder);
  if (!existsSync(path)) return { folders: {} };
  try {
    const { project, folders } = JSON.parse(readFileSync(path, 'utf8')) as Choices;
    return { project, folders: { ...folders } };
  } catch {
    // Falling back to the default project would hand out the wrong secrets.
    throw new TvaultError('failed', `${path} cannot be read.`, 'Delete that file, then: tvault use NAME');
  }
}

export function chosenProject(folder: string): CurrentProject {
  const { project, folders } = readChoices(folder);
  if (Object.keys(folders).length > 0) {
    for (let here = process.cwd(), last = ''; here !== last; last = here, here = dirname(here)) {
      const bound = folders[here];
      if (bound !== undefined) return { project: bound, chosen_by: 'folder', bound_folder: here };
    }
  }
  return project === undefined ? { project: DEFAULT_PROJECT, chosen_by: 'default' } : { project, chosen_by: 'use' };
}
