import { readFileSync, statSync } from 'node:fs';
import { requireVault, vaultPath } from './folder.js';
import { damaged, MAX_VAULT_BYTES, parseVault, type VaultFile } from './format.js';

export const readVault = (folder: string): VaultFile => parseVault(vaultPath(folder), readVaultBytes(folder));

export const readVaultFile = (path: string): VaultFile => parseVault(path, readLimited(path));

/** Takes no lock: a commit replaces the file in one step, so a reader sees the old state or the new. */
export function readVaultBytes(folder: string): Buffer {
  requireVault(folder);
  return readLimited(vaultPath(folder));
}

function readLimited(path: string): Buffer {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_VAULT_BYTES) throw damaged(path, 'it is not a file of at most 256 MiB');
  return readFileSync(path);
}
