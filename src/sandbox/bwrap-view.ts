// The mounts that a bubblewrap guest gets, and their arguments.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { errors, inShell } from '../errors.js';
import { commandNotFound } from '../run/child.js';
import { existingRealPaths } from '../system/files.js';
import { gitFolderOfWorktree } from '../system/worktrees.js';
import type { Guest } from './guest.js';
import { checkMountable, coveringMount, guarded, holdsHome, type Mount } from './mounts.js';
import { ownPaths } from './residence.js';
import { systemLinks, systemMounts } from './system-view.js';
import { findProgram, toolchainOf } from './toolchain.js';

export function mountsFor(
  { command, sandbox, guards, resident }: Guest,
  cwd: string,
  asked: readonly Mount[],
  searchPath: string,
): Mount[] {
  if (holdsHome(cwd) && !coveringMount(asked, cwd)) {
    const message = `The working folder, ${cwd}, is or holds your home folder, which a sandbox gets only if you ask.`;
    throw errors.denied(message, inShell(`Change to a project's folder, or add: --mount ${cwd}:rw`));
  }
  const gitFolder = gitFolderOfWorktree(cwd);
  const wanted = [
    ...systemMounts(),
    ...(holdsHome(cwd) || coveringMount(asked, cwd)?.access === 'rw'
      ? []
      : [{ path: checkMountable(cwd), access: 'rw' } as const]),
    // An earlier guest could make up a worktree, but only of a repository that it could write to.
    ...(gitFolder && !holdsHome(gitFolder) && !coveringMount(asked, gitFolder)
      ? [{ path: checkMountable(gitFolder), access: 'rw' } as const]
      : []),
    ...asked,
  ];
  const [name = ''] = command.argv;
  // `env` would take the other for an assignment.
  const program = !name.includes('=') && name !== '-' && findProgram(name, searchPath, cwd);
  if (!program && (name.includes('=') || !existsSync(join(cwd, name)) || !name.includes('/')))
    throw commandNotFound(name);
  const isWritable = (path: string): boolean => coveringMount(wanted, path)?.access === 'rw';
  const tools = existingRealPaths([
    ...[process.execPath, ...(program ? [program] : [])].flatMap((each) => toolchainOf(each, isWritable)),
    ...(resident ? ownPaths() : []),
  ]);
  const unseen = tools.filter((path) => !/^r/.test(coveringMount(wanted, path)?.access ?? '') && !holdsHome(path));
  return guarded([...unseen.map((path): Mount => ({ path, access: 'ro' })), ...wanted], sandbox.concealed, guards);
}

export function fileSystemArguments(mounts: readonly Mount[]): string[] {
  const argumentsOf = ({ path, access }: Mount): string[] =>
    ({
      ro: ['--ro-bind', path, path],
      rw: ['--bind', path, path],
      empty: ['--tmpfs', path],
      null: ['--ro-bind', '/dev/null', path],
    })[access];
  const root = mounts.find(({ path }) => path === '/');
  return [
    ...(root ? argumentsOf(root) : systemLinks().flatMap((link) => ['--symlink', ...link])),
    ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/run', '--tmpfs', '/tmp', '--tmpfs', '/var/tmp'],
    ...mounts.filter((mount) => mount !== root).flatMap(argumentsOf),
    ...mounts.filter(({ access }) => access === 'empty').flatMap(({ path }) => ['--remount-ro', path]),
  ];
}
