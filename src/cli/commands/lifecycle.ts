import { resolve } from 'node:path';
import * as lifecycle from '../../operations/lifecycle.js';
import { vaultPath } from '../../vault/folder.js';
import type { Invocation } from '../invocation.js';
import { askNewPassphrase, askPassphrase, suppliedPassphrase } from '../passphrase.js';
import { withSpinner } from '../spinner.js';
import { unlock } from '../unlock.js';

export async function init(invocation: Invocation): Promise<void> {
  const { folder } = invocation;
  lifecycle.requireNoVault(folder);
  const supplied = suppliedPassphrase(invocation);
  const passphrase = supplied ?? (await askNewPassphrase('TVAULT_PASSPHRASE'));
  await withSpinner('Creating the vault', lifecycle.createVault(folder, passphrase));
  const warning = supplied === undefined ? '' : ' A lost passphrase cannot be recovered.';
  const path = vaultPath(folder);
  invocation.confirm({ vault_file: path, created: true }, `Created ${path}.${warning} Next: tvault set NAME`);
}

export async function rotate(invocation: Invocation): Promise<void> {
  const gate = await unlock(invocation);
  const passphrase = process.env.TVAULT_NEW_PASSPHRASE || (await askNewPassphrase('TVAULT_NEW_PASSPHRASE'));
  await withSpinner('Sealing every value under new keys', lifecycle.rotateKeys(gate, passphrase));
  invocation.confirm(
    { vault_file: vaultPath(invocation.folder), rotated: true },
    'Changed the passphrase and every key. Earlier backups still open with the old passphrase.',
  );
}

export function backup(invocation: Invocation): void {
  const path = lifecycle.backUp(invocation.folder, resolve(invocation.args[0]!), invocation.has('force'));
  invocation.confirm({ backup_file: path }, `Backed up to ${path}. It opens with the current passphrase.`);
}

export async function restore(invocation: Invocation): Promise<void> {
  const { folder } = invocation;
  const file = lifecycle.readBackup(resolve(invocation.args[0]!));
  const passphrase = suppliedPassphrase(invocation) ?? (await askPassphrase('Passphrase of the backup: '));
  const kept = await withSpinner('Verifying the backup', lifecycle.restore(folder, file, passphrase));
  invocation.confirm(
    { vault_file: vaultPath(folder), replaced_file: kept ?? null },
    `Restored ${vaultPath(folder)}.${kept ? ` The vault that it replaces is kept as ${kept}.` : ''}`,
  );
}
