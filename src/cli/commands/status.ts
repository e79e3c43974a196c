import { readLocked } from '../../operations/catalog.js';
import { secretsOf } from '../../operations/lookup.js';
import { vaultPath } from '../../vault/folder.js';
import type { Invocation } from '../invocation.js';
import { asLines, counted, printable } from '../output.js';

export function status(invocation: Invocation): void {
  const { folder, project } = invocation;
  const contents = readLocked(folder);
  const projects = contents.projectNames();
  const secrets = projects.includes(project) ? secretsOf(contents, project).size : null;
  const unlock = invocation.setting('passphrase-file')
    ? 'passphrase-file'
    : process.env.TVAULT_PASSPHRASE
      ? 'environment'
      : 'prompt';
  const data = {
    vault_dir: folder,
    vault_file: vaultPath(folder),
    project,
    secrets,
    projects,
    locked: unlock === 'prompt',
    unlock,
  };
  const how = {
    'passphrase-file': 'with the passphrase file',
    environment: 'with TVAULT_PASSPHRASE',
    prompt: 'locked; asks for the passphrase',
  };
  invocation.show(data, () =>
    asLines(
      [
        `Vault     ${data.vault_file}`,
        `Project   ${project} (${secrets === null ? 'does not exist' : counted(secrets, 'secret')})`,
        `Projects  ${projects.length}`,
        `Unlock    ${how[unlock]}`,
      ].map(printable),
    ),
  );
}
