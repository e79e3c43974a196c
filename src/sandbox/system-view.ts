// The part of the host's system that a bubblewrap guest sees.
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { isInside } from '../system/files.js';
import { GUEST_HOME } from './guest.js';
import { coverOf, homeFolders, type Mount } from './mounts.js';

/** Not /run or /var: a socket can be used even where it is mounted read-only. */
const SYSTEM = [
  '/usr',
  '/etc',
  '/opt',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/libx32',
  '/nix/store',
  '/gnu/store',
];

const isLink = (path: string): boolean => lstatSync(path).isSymbolicLink();

export const systemLinks = (): [target: string, path: string][] =>
  SYSTEM.filter((path) => existsSync(path) && isLink(path)).map((path) => [readlinkSync(path), path]);

export function systemMounts(): Mount[] {
  const folders = SYSTEM.filter((path) => existsSync(path) && !isLink(path));
  const homes = homeFolders().filter(
    (home) => folders.some((folder) => folder !== home && isInside(folder, home)) && !/\/s?bin$/.test(home),
  );
  return [
    ...folders.map((path): Mount => ({ path, access: 'ro' })),
    ...homes.map(coverOf),
    // Root needs no capability to read what it owns.
    ...(process.getuid?.() === 0 ? privateIn('/etc', 2).map(coverOf) : []),
  ];
}

function privateIn(folder: string, depth: number): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) return [];
    if (((lstatSync(path, { throwIfNoEntry: false })?.mode ?? 0o004) & 0o004) === 0) return [path];
    return entry.isDirectory() && depth > 1 ? privateIn(path, depth - 1) : [];
  });
}

/** ssh and others look for the home folder here, and not in HOME. */
export function guestPasswd(): string {
  const [uid, gid] = [process.getuid!(), process.getgid!()];
  const lines = readFileSync('/etc/passwd', 'utf8').split('\n');
  const isOwn = (line: string): boolean => line.split(':')[2] === String(uid);
  const name = lines.find(isOwn)?.split(':')[0] ?? 'guest';
  return [`${name}:x:${uid}:${gid}::${GUEST_HOME}:/bin/sh`, ...lines.filter((line) => !isOwn(line))].join('\n');
}
