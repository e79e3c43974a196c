// Operations on the vault file as a whole.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { CallerName } from '../audit/log.js';
import { record, tryToRecord } from '../audit/record.js';
import { asTvaultError, errors, inShell, tvault, TvaultError } from '../errors.js';
import { cannotWrite, writeDurably } from '../system/files.js';
import { asOnlyWriter } from '../vault/commit.js';
import { Contents } from '../vault/contents.js';
import { createFolder, hasVault, vaultPath } from '../vault/folder.js';
import type { KdfCost, VaultFile } from '../vault/format.js';
import { Keys } from '../vault/keys.js';
import { encode } from '../vault/open-vault.js';
import { readContents, readVault, readVaultFile } from '../vault/read.js';
import { DEFAULT_PROJECT } from '../vault/records.js';
import type { Caller } from './gate/caller.js';
import type { Gate } from './gate/index.js';
import { missingFrom, type OtherVault } from './merge/vaults.js';

/** With TinyVault's vault.db. */
const OWN_FILES =
  /^(?:vault\.(?:tvault|tvault\.tmp|lock|db)$|agent\.|written-|forked-|broker\.|mcp-policy\.|audit\.|last-used\.|current-project\.)/;

export function requireNoVault(folder: string): void {
  if (hasVault(folder)) throw errors.exists(`There is already a vault in ${folder}.`, tvault`status`);
}

export async function createVault(
  folder: string,
  passphrase: string,
  caller: CallerName,
  cost?: KdfCost,
): Promise<void> {
  const keys = await Keys.create(checkNewPassphrase(passphrase), cost);
  const contents = new Contents(vaultPath(folder));
  contents.putProject(DEFAULT_PROJECT, { created_at: new Date().toISOString() });
  createFolder(folder);
  await asOnlyWriter(folder, (commit) => {
    requireNoVault(folder);
    record(folder, { action: 'init', names: [], ...caller, outcome: 'ok' });
    commit(encode(keys, contents));
  });
}

export async function rotateKeys(gate: Gate, passphrase: string, caller: Caller): Promise<void> {
  await gate.rotate(await Keys.create(checkNewPassphrase(passphrase)), caller);
}

/** Copies the vault, still encrypted, to a file or into a folder. It does so even if that cannot be audited. */
export function backUp(
  folder: string,
  target: string,
  overwrite: boolean,
  caller: CallerName,
): { path: string; auditFailure?: TvaultError } {
  const { bytes } = readVault(folder);
  const isFolder = target.endsWith('/') || statSync(target, { throwIfNoEntry: false })?.isDirectory();
  const path = resolve(target, isFolder ? `vault-${timestamp()}.tvault` : '');
  const isBesideVault = existsSync(dirname(path)) && realpathSync(dirname(path)) === realpathSync(folder);
  const existing = statSync(path, { throwIfNoEntry: false });
  const isVault = existing && realpathSync(path) === realpathSync(vaultPath(folder));
  if ((isBesideVault && OWN_FILES.test(basename(path))) || isVault || existing?.isFile() === false) {
    throw errors.exists(`A backup cannot take the place of ${path}.`, 'Give another path.');
  }
  if (existing && !overwrite)
    throw errors.exists(`${path} already exists.`, inShell('Give another path, or add --force.'));
  try {
    writeDurably(path, bytes);
  } catch (error) {
    throw cannotWrite(path, error);
  }
  return { path, auditFailure: tryToRecord(folder, { action: 'backup', names: [], ...caller, outcome: 'ok' }) };
}

export function readBackup(path: string): VaultFile {
  if (!existsSync(path)) throw errors.not_found(`There is no file ${path}.`, 'Check the path.');
  try {
    return readVaultFile(path);
  } catch (error) {
    throw aboutBackup(error);
  }
}

/** Opens every value of a backup, with its passphrase or its recovery key. */
export async function openBackup(
  folder: string,
  backup: VaultFile,
  secret: string | Buffer,
  caller: CallerName,
): Promise<OtherVault> {
  try {
    const keys = await (typeof secret === 'string' ? Keys.unlock(secret, backup) : Keys.recover(secret, backup));
    const contents = new Contents(backup.path, backup.sections);
    keys.verify(backup);
    keys.verifyValues(contents);
    return { keys, contents };
  } catch (error) {
    tryToRecord(folder, {
      action: 'restore',
      names: [],
      ...caller,
      via: 'passphrase',
      outcome: asTvaultError(error).code,
    });
    throw aboutBackup(error);
  }
}

/** What only the vault has, as PROJECT/NAME. Nothing if the vault is missing or damaged. */
export function lostByRestoring(folder: string, backup: OtherVault): string[] {
  try {
    return missingFrom(backup.contents, readContents(folder));
  } catch {
    return [];
  }
}

/** Replaces the vault, even a damaged one, with a backup that has been opened. Returns where the replaced one is kept. */
export function restore(folder: string, backup: VaultFile, caller: CallerName): Promise<string | undefined> {
  const entry = { action: 'restore', names: [], ...caller, via: 'passphrase' } as const;
  createFolder(folder);
  return asOnlyWriter(folder, (commit) => {
    const kept = hasVault(folder) ? join(folder, `replaced-${timestamp()}.tvault`) : undefined;
    record(folder, { ...entry, outcome: 'ok' }, { durably: true });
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
  return new TvaultError(error.code, `${error.message} Nothing was restored.`, hint ?? error.remedy);
}

function checkNewPassphrase(passphrase: string): string {
  if (passphrase.trim() === '') throw errors.invalid_input('The passphrase is empty.', 'Choose a few random words.');
  return passphrase;
}

const timestamp = (): string => new Date().toISOString().replace(/[-:.]/g, '');
