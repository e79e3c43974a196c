// Private folders that last as long as one process.
import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  mkdtempSync,
  openSync,
  readdirSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tryLock } from './descriptors.js';
import { isWindows } from './platform.js';

const PREFIX = `tvault-run-${process.getuid?.()}-`;
const IN_MEMORY = '/dev/shm';

function parentFolder(): string {
  try {
    accessSync(IN_MEMORY, constants.W_OK);
    return IN_MEMORY;
  } catch {
    return tmpdir();
  }
}

const openFolder = (path: string): number =>
  openSync(path, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);

/** A folder of mode 0700, in memory where the system has such a place. Its owner holds a lock on it. */
export class Scratch {
  private made?: { path: string; lock: number };
  private readonly onExit = (): void => this.remove();

  /** The folder is made when this is first asked for. */
  get path(): string {
    while (!this.made) {
      const path = mkdtempSync(join(parentFolder(), PREFIX));
      const lock = lockIfFree(path);
      // A sweep can come between the two steps.
      if (lock !== undefined) this.made = { path, lock };
      process.off('exit', this.onExit).on('exit', this.onExit);
    }
    return this.made.path;
  }

  remove(): void {
    if (!this.made) return;
    const { path, lock } = this.made;
    this.made = undefined;
    process.off('exit', this.onExit);
    removeLocked(path, lock);
  }
}

/** Removes the folders of this user's processes that were killed outright. */
export function sweepScratch(): void {
  if (isWindows) return;
  const parent = parentFolder();
  try {
    for (const name of readdirSync(parent)) {
      const lock = name.startsWith(PREFIX) ? lockIfFree(join(parent, name)) : undefined;
      if (lock !== undefined) removeLocked(join(parent, name), lock);
    }
  } catch {
    // What cannot be swept must not stop this run.
  }
}

function lockIfFree(path: string): number | undefined {
  let fd: number;
  try {
    fd = openFolder(path);
  } catch {
    return undefined;
  }
  const { uid, ino } = fstatSync(fd);
  // A sweep may have removed it since it was opened.
  if (uid === process.getuid?.() && tryLock(fd) && lstatSync(path, { throwIfNoEntry: false })?.ino === ino) return fd;
  return void closeSync(fd);
}

function removeLocked(path: string, lock: number): void {
  try {
    makeWritable(path);
    rmSync(path, { recursive: true, force: true });
  } finally {
    closeSync(lock);
  }
}

/** A child may have left read-only folders. */
function makeWritable(folder: string): void {
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) makeWritable(join(folder, entry.name));
}
