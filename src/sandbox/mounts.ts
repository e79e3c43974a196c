// What a guest sees of the host's files. Each path is real, and is the same inside.
import { existsSync, lstatSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { TvaultError } from '../errors.js';
import { isInside, realOnes } from '../system/files.js';
import { GUEST_ROOT } from './guest.js';

export interface Mount {
  readonly path: string;
  /** `empty` and `null` cover a folder and a file. */
  readonly access: 'ro' | 'rw' | 'empty' | 'null';
}

export function homeFolders(): string[] {
  try {
    return realOnes([homedir(), userInfo().homedir]);
  } catch {
    // The user is in no passwd file, as in some containers.
    return realOnes([homedir()]);
  }
}

export const holdsHome = (path: string): boolean => path === '/' || homeFolders().some((home) => isInside(path, home));

/** `PATH[:rw]`, with a relative path starting at `cwd`. */
export function askedMount(text: string, cwd: string): Mount {
  const [, given = '', access = 'ro'] = /^(.*?)(?::(r[ow]))?$/s.exec(text) ?? [];
  const [path] = given === '' ? [] : realOnes([resolve(cwd, given.replace(/^~(?=\/|$)/, homedir()))]);
  if (path === undefined)
    throw new TvaultError('not_found', `There is no ${given || 'path'} to mount.`, 'Check --mount.');
  return { path: checkMountable(path), access: access as 'ro' | 'rw' };
}

export function checkMountable(path: string): string {
  const isOwn = ['/run', '/dev', '/dev/shm'].includes(path) || ['/proc', GUEST_ROOT].some((own) => isInside(own, path));
  if (!isOwn && !path.startsWith('/dev/shm/tvault-')) return path;
  throw new TvaultError(
    'denied',
    `${path} cannot be mounted: the sandbox has one of its own.`,
    'Mount something below it, or another path.',
  );
}

/** The last of the deepest that hold the path. */
export const coveringMount = (mounts: readonly Mount[], path: string): Mount | undefined =>
  inOrder(mounts).findLast((mount) => isInside(mount.path, path));

const inOrder = (mounts: readonly Mount[]): Mount[] => mounts.toSorted((a, b) => a.path.length - b.path.length);

export const coverOf = (path: string): Mount => ({ path, access: statSync(path).isDirectory() ? 'empty' : 'null' });

/** The mounts in the order in which to make them, with what conceals and protects things within them. */
export function guarded(wanted: readonly Mount[], concealed: readonly string[], readOnly: readonly string[]): Mount[] {
  // A passphrase that came through a pipe or a terminal has no file.
  const hidden = realOnes(
    concealed.filter((path) => existsSync(path) && (statSync(path).isFile() || statSync(path).isDirectory())),
  );
  const inside = wanted.find(({ path, access }) => /^r/.test(access) && hidden.some((each) => isInside(each, path)));
  if (inside)
    throw new TvaultError(
      'denied',
      `${inside.path} is tvault's own, and no sandbox may see it.`,
      'Work in another folder, or mount another.',
    );

  const accessTo = (path: string): string => coveringMount(wanted, path)?.access ?? 'empty';
  const repositories = wanted.filter(({ access }) => access === 'rw').flatMap(({ path }) => gitControls(path));
  const guards = [
    ...realOnes([...repositories, ...readOnly])
      .filter((path) => accessTo(path) === 'rw' && !hidden.some((each) => isInside(each, path)))
      .map((path): Mount => ({ path, access: 'ro' })),
    ...hidden
      .filter((path) => /^r/.test(accessTo(path)) && !hidden.some((other) => other !== path && isInside(other, path)))
      .map(coverOf),
  ];
  // A mount point cannot be renamed, so nothing can be put in the place of a folder on the way to a guard.
  const pinned = new Set<string>();
  for (const { path } of guards) {
    for (let folder = dirname(path); folder !== '/'; folder = dirname(folder)) {
      const covering = coveringMount([...wanted, ...guards], folder);
      if (covering?.access === 'rw' && covering.path !== folder) pinned.add(folder);
    }
  }
  const all = [...wanted, ...[...pinned].map((path): Mount => ({ path, access: 'rw' })), ...guards];
  return inOrder([...new Map(all.map((mount) => [mount.path, mount])).values()]);
}

/** What makes the user's own git run code. */
function gitControls(folder: string): string[] {
  const git = join(folder, '.git');
  if (!statSync(folder).isDirectory() || !existsSync(git)) return [];
  if (lstatSync(git).isDirectory() && !lstatSync(join(git, 'hooks'), { throwIfNoEntry: false }))
    mkdirSync(join(git, 'hooks'));
  const controls = ['hooks', 'config'].map((name) => join(git, name));
  // A link could be replaced, and a .git file could be made to point elsewhere.
  const arePlain =
    lstatSync(git).isDirectory() &&
    controls.every((path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === false);
  return arePlain
    ? [...controls, ...['config.worktree', 'commondir'].map((name) => join(git, name))]
    : [git, ...controls];
}

/** A new `.git/commondir` would lead git to other hooks, and what does not exist cannot be mounted over. */
export function watchRepositories(mounts: readonly Mount[]): () => void {
  const folders = mounts.filter(({ path, access }) => access === 'rw' && path.endsWith('/.git'));
  const absent = folders.map(({ path }) => join(path, 'commondir')).filter((path) => !existsSync(path));
  return () => absent.forEach((path) => rmSync(path, { force: true, recursive: true }));
}
