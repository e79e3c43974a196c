// How another program's settings start this tvault. An editor's PATH often has neither it nor Node.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../../formats/quote.js';
import type { Launcher } from '../../integrations/agent.js';
import { existingRealPaths } from '../../system/files.js';
import { isWindows } from '../../system/platform.js';
import { folderFrom } from '../../vault/folder.js';
import type { Invocation } from '../invocation.js';

/** These outlast an upgrade of Node, and what they lead to does not. */
const LASTING_LINKS = ['/opt/homebrew/bin/node', '/usr/local/bin/node'];

export function launcherOf({ folder }: Invocation, args: readonly string[]): Launcher {
  const script = realpathSync(join(__dirname, '../bin', isWindows ? 'tvault-win' : 'tvault'));
  const vault: Launcher['env'] = folder === folderFrom() ? {} : { TVAULT_DIR: folder };
  if (isWindows) return { command: process.execPath, args: ['--', script, ...args], env: vault };
  const node = LASTING_LINKS.find(
    (link) => existingRealPaths([link, process.execPath]).length === 1 && existingRealPaths([link]).length === 1,
  );
  return { command: script, args, env: { TVAULT_NODE: node ?? process.execPath, ...vault } };
}

export const asShellText = ({ command, args, env }: Launcher): string =>
  [
    ...Object.entries(env).map(([name, value]) => `${name}=${shellWord(value)}`),
    ...[command, ...args].map(shellWord),
  ].join(' ');

/** The options that lead to this call's project, from any folder. */
export function projectOptions({ scope, project }: Invocation): string[] {
  if (!scope) return ['--project', project];
  return ['--scope', scope.label, ...(scope.profile ? ['--profile', scope.profile] : [])];
}
