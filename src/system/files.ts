import { closeSync, fsyncSync, openSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { errnoOf } from '../errors.js';

/**
 * Writes a file of mode 0600 whole or not at all, and durably. After a failure, `path` is as it was.
 * Nobody else may be using `temporary`, which must be in the same folder.
 */
export function writeDurably(path: string, data: Uint8Array | string, temporary = `${path}.${process.pid}.tmp`): void {
  try {
    rmSync(temporary, { force: true });
    writeFileSync(temporary, data, { flag: 'wx', mode: 0o600, flush: true });
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
  syncFolder(dirname(path));
}

function syncFolder(folder: string): void {
  const fd = openSync(folder, 'r');
  try {
    fsyncSync(fd);
  } catch (error) {
    // Some network and shared file systems cannot sync a folder.
    if (errnoOf(error) !== 'EINVAL') throw error;
  } finally {
    closeSync(fd);
  }
}

/** For real paths. A folder is inside itself. */
export const isInside = (folder: string, path: string): boolean =>
  `${path}/`.startsWith(folder === '/' ? folder : `${folder}/`);

/** The real paths of those that exist and have one: a pipe behind /dev/fd has none. */
export function realOnes(paths: readonly string[]): string[] {
  const real = paths.flatMap((path) => {
    try {
      return realpathSync.native(path);
    } catch {
      return [];
    }
  });
  return [...new Set(real)];
}
