import { closeSync, fstatSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { adviceOnWriting, errors, reasonOf, tvault, TvaultError } from '../errors.js';
import { tryOpenLocked } from '../system/descriptors.js';
import { writeDurably } from '../system/files.js';
import { hasVault, vaultPath } from './folder.js';
import { noteWritten } from './forks.js';
import { MAX_VAULT_BYTES } from './format.js';
import { pathForCopyOf } from './older-format.js';

/** How long a writer waits while nobody else gets anything done. */
const PATIENCE_MS = 30_000;

/**
 * Runs `write` as the only writer. It must read the vault itself, since what was read before may be stale.
 * The lock is never taken from a live holder, so a paused writer delays others and cannot erase their work.
 */
export async function asOnlyWriter<Result>(
  folder: string,
  write: (commit: (bytes: Buffer) => void) => Result | Promise<Result>,
): Promise<Result> {
  const lockPath = join(folder, 'vault.lock');
  const lock = await waitForLock(lockPath, folder).catch((error: unknown) => {
    throw error instanceof TvaultError ? error : notSaved(lockPath, error);
  });
  try {
    return await write((bytes) => {
      // Somebody who deletes the "stale" lock file of a paused writer lets a second writer in.
      if (statSync(lockPath, { throwIfNoEntry: false })?.ino !== fstatSync(lock).ino) {
        throw errors.busy('The lock file was removed, so nothing was written.', 'Run the command again.');
      }
      replaceVault(folder, bytes);
      noteWritten(folder);
    });
  } finally {
    closeSync(lock);
  }
}

async function waitForLock(lockPath: string, folder: string): Promise<number> {
  let deadline = 0;
  let seen: number | undefined = -1;
  for (let attempt = 1; ; attempt++) {
    const lock = tryOpenLocked(lockPath);
    if (lock !== undefined) return lock;
    const changed = statSync(vaultPath(folder), { throwIfNoEntry: false })?.mtimeMs;
    if (changed !== seen) deadline = Date.now() + PATIENCE_MS;
    seen = changed;
    if (Date.now() > deadline) {
      throw errors.busy(
        `Another tvault has held the vault in ${folder} for ${PATIENCE_MS / 1000} seconds. Nothing was changed.`,
        'Resume or end that process (see `jobs`), then run the command again.',
      );
    }
    await new Promise((resolve) => setTimeout(resolve, Math.random() * Math.min(attempt * 2, 40)));
  }
}

function replaceVault(folder: string, bytes: Buffer): void {
  if (bytes.length > MAX_VAULT_BYTES) {
    throw errors.failed('The vault would grow past its limit of 256 MiB.', tvault`delete --purge NAME`);
  }
  // A vault file that is a link, as in a synced folder, stays one.
  const path = hasVault(folder) ? realpathSync(vaultPath(folder)) : vaultPath(folder);
  try {
    // One name for all writers, so that what a killed writer left is cleared by the next.
    writeDurably(path, bytes, `${path}.tmp`);
  } catch (error) {
    throw error instanceof TvaultError ? error : notSaved(path, error);
  }
}

export function keepOlderFormat(folder: string, bytes: Buffer): void {
  const path = pathForCopyOf(folder, bytes);
  try {
    writeDurably(path, bytes);
  } catch (error) {
    throw notSaved(path, error);
  }
}

const notSaved = (path: string, error: unknown): TvaultError =>
  errors.failed(
    `Cannot write ${path}: ${reasonOf(error)}. The vault is whole, but the change is not saved.`,
    `${adviceOnWriting(error)}, then run the command again.`,
  );
