// Operations on the vault file as a whole.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { reasonOf, TvaultError } from '../errors.js';
import { writeDurably } from '../system/files.js';
import { asOnlyWriter } from '../vault/commit.js';
import { Contents } from '../vault/contents.js';
import { createFolder, hasVault, readVault, readVaultFile, vaultPath } from '../vault/folder.js';
import type { KdfCost, VaultFile } from '../vault/format.js';
import { Keys } from '../vault/keys.js';
import { DEFAULT_PROJECT } from '../vault/records.js';
import { encode, type Gate, verifyValues } from './gate.js';

export function requireNoVault(folder: string): void {
  if (hasVault(folder)) throw new TvaultError('exists', `There is already a vault in ${folder}.`, 'tvault status');
}

export async function createVault(folder: string, passphrase: string, cost?: KdfCost): Promise<void> {
  const keys = await Keys.create(checkNewPassphrase(passphrase), cost);
  const contents = new Contents(vaultPath(folder));
  contents.putProject(DEFAULT_PROJECT, { created_at: new Date().toISOString() });
  createFolder(folder);
  await asOnlyWriter(folder, (commit) => {
    requireNoVault(folder);
    commit(encode(keys, contents));
  });
}

export async function rotateKeys(gate: Gate, passphrase: string): Promise<void> {
  await gate.rotate(await Keys.create(checkNewPassphrase(passphrase)));
}

/** Copies the vault, still encrypted, to a file or into a folder. Returns the file's path. */
export function backUp(folder: string, target: string, overwrite: boolean): string {
  const { bytes } = readVault(folder);
  const isFolder = statSync(target, { throwIfNoEntry: false })?.isDirectory();
  const path = isFolder ? join(target, `vault-${timestamp()}.tvault`) : target;
  if (existsSync(path)) {
    if (dirname(realpathSync(path)) === realpathSync(folder) || !statSync(path).isFile()) {
      throw new TvaultError('exists', `A backup cannot replace ${path}.`, 'Give another path.');
    }
    if (!overwrite) throw new TvaultError('exists', `${path} already exists.`, 'Give another path, or add --force.');
  }
  try {
    writeDurably(path, bytes);
  } catch (error) {
    throw new TvaultError(
      'failed',
      `Cannot write ${path}: ${reasonOf(error)}.`,
      'Give a path in a folder that you can write.',
    );
  }
  return path;
}

export function readBackup(path: string): VaultFile {
  if (!existsSync(path)) throw new TvaultError('not_found', `There is no file ${path}.`, 'Check the path.');
  try {
    return readVaultFile(path);
  } catch (error) {
    throw aboutBackup(error);
  }
}

/** Replaces the vault, even a damaged one, with a backup that opens whole. Returns where the replaced one is kept. */
export async function restore(folder: string, backup: VaultFile, passphrase: string): Promise<string | undefined> {
  try {
    const keys = await Keys.unlock(passphrase, backup);
    keys.verify(backup);
    verifyValues(new Contents(backup.path, backup.sections), keys);
  } catch (error) {
    throw aboutBackup(error);
  }
  createFolder(folder);
  return asOnlyWriter(folder, (commit) => {
    const kept = hasVault(folder) ? join(folder, `replaced-${timestamp()}.tvault`) : undefined;
    if (kept) writeDurably(kept, readFileSync(vaultPath(folder)));
    commit(backup.bytes);
    return kept;
  });
}

function aboutBackup(error: unknown): unknown {
  if (!(error instanceof TvaultError)) return error;
  const hint = { damaged: 'Try another backup.', wrong_passphrase: 'Use the passphrase of the time of the backup.' }[
    error.code as string
  ];
  return new TvaultError(error.code, `${error.message} Nothing was restored.`, hint ?? error.hint);
}

function checkNewPassphrase(passphrase: string): string {
  if (passphrase.trim() === '')
    throw new TvaultError('invalid_input', 'The passphrase is empty.', 'Choose a few random words.');
  return passphrase;
}

const timestamp = (): string => new Date().toISOString().replace(/[-:.]/g, '');
