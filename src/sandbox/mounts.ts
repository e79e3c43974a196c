// What a guest sees of the host's files. Each path is real, and is the same inside.
import { existsSync, statSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { errors, inShell } from '../errors.js';
import { existingRealPaths, isInside } from '../system/files.js';
import type { Guards } from './guards.js';
import { GUEST_ROOT } from './guest.js';

export interface Mount {
  readonly path: string;
  /** `empty` and `null` cover a folder and a file. */
  readonly access: 'ro' | 'rw' | 'empty' | 'null';
}

export function homeFolders(): string[] {
  try {
    return existingRealPaths([homedir(), userInfo().homedir]);
  } catch {
    // The user is in no passwd file, as in some containers.
    return existingRealPaths([homedir()]);
  }
}

export const holdsHome = (path: string): boolean => path === '/' || homeFolders().some((home) => isInside(path, home));

export interface AskedMount extends Mount {
  /** Before links were resolved. */
  readonly given: string;
}

/** `PATH[:rw]`, with a relative path starting at `cwd`. */
export function askedMount(text: string, cwd: string): AskedMount {
  const [, given = '', access = 'ro'] = /^(.*?)(?::(r[ow]))?$/s.exec(text) ?? [];
  const absolute = resolve(cwd, given.replace(/^~(?=\/|$)/, homedir()));
  const [path] = given === '' ? [] : existingRealPaths([absolute]);
  if (path === undefined) throw errors.not_found(`There is no ${given || 'path'} to mount.`, inShell('Check --mount.'));
  return { path: checkMountable(path), access: access as 'ro' | 'rw', given: absolute };
}

export function checkMountable(path: string): string {
  const isOwn = ['/run', '/dev', '/dev/shm'].includes(path) || ['/proc', GUEST_ROOT].some((own) => isInside(own, path));
  if (!isOwn && !path.startsWith('/dev/shm/tvault-')) return path;
  throw errors.denied(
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
export function guarded(asked: readonly Mount[], concealed: readonly string[], controls: Guards): Mount[] {
  // tvault's own code may be a dependency of the project.
  const own = [__dirname, join(__dirname, '../bin')];
  const readOnly = existingRealPaths([
    ...own,
    ...asked.filter(({ access }) => access === 'rw').flatMap(({ path }) => controls.controlsIn(path)),
  ]);
  const wanted = asked.map((mount): Mount =>
    mount.access === 'rw' && readOnly.some((path) => isInside(path, mount.path)) ? { ...mount, access: 'ro' } : mount,
  );
  // A passphrase that came through a pipe or a terminal has no file.
  const hidden = existingRealPaths(
    concealed.filter((path) => existsSync(path) && (statSync(path).isFile() || statSync(path).isDirectory())),
  );
  const inside = wanted.find(({ path, access }) => /^r/.test(access) && hidden.some((each) => isInside(each, path)));
  if (inside)
    throw errors.denied(
      `${inside.path} is tvault's own, and no sandbox may see it.`,
      'Work in another folder, or mount another.',
    );

  const accessTo = (path: string): string => coveringMount(wanted, path)?.access ?? 'empty';
  const guards = [
    ...readOnly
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
