// A synced folder can replace the vault with another machine's copy, which lacks what this one has written. So each machine
// keeps the last state that it wrote, and one that the vault no longer follows from is set aside, to be merged.
import {
  closeSync,
  constants,
  copyFileSync,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { join } from 'node:path';
import { vaultPath } from './folder.js';

/** With the MAC and the checksum, which tell any two states apart. */
const TAIL_BYTES = 80;

const machine = (): string =>
  process
    .getBuiltinModule('node:os')
    .hostname()
    .split('.')[0]!
    .replace(/[^\w-]/g, '_');

export const writtenPath = (folder: string): string => join(folder, `written-${machine()}.tvault`);

export const forksIn = (folder: string): string[] =>
  readdirSync(folder).flatMap((name) => (/^forked-.*\.tvault$/.test(name) ? join(folder, name) : []));

/** Those that a change on this machine does not reach: forks, and what was written under another host name. */
export const copiesSetAsideIn = (folder: string): string[] =>
  readdirSync(folder).flatMap((name) =>
    /^(?:forked|written)-.*\.tvault$/.test(name) && join(folder, name) !== writtenPath(folder)
      ? join(folder, name)
      : [],
  );

function tailOf(path: string): string | undefined {
  try {
    const [fd, tail] = [openSync(path, 'r'), Buffer.alloc(TAIL_BYTES)];
    readSync(fd, tail, 0, TAIL_BYTES, Math.max(0, fstatSync(fd).size - TAIL_BYTES));
    closeSync(fd);
    return tail.toString('latin1');
  } catch {
    return undefined;
  }
}

/** Whether this machine wrote another state last than the one that is there. */
export function isWrittenElsewhere(folder: string): boolean {
  const written = tailOf(writtenPath(folder));
  return written !== undefined && written !== tailOf(vaultPath(folder));
}

/** The change is saved already, so a failure here must not make it seem lost. */
export function noteWritten(folder: string): void {
  try {
    copyFileSync(vaultPath(folder), `${writtenPath(folder)}.tmp`, constants.COPYFILE_FICLONE);
    renameSync(`${writtenPath(folder)}.tmp`, writtenPath(folder));
  } catch {
    // The copy that stays is an earlier state, from which the vault follows.
    rmSync(`${writtenPath(folder)}.tmp`, { force: true });
  }
}

export const setForkAside = (folder: string): void =>
  renameSync(writtenPath(folder), join(folder, `forked-${machine()}-${Date.now()}.tvault`));
