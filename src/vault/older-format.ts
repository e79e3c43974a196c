// A migration keeps the vault as it was, beside it.
import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { vaultPath } from './folder.js';
import { crc32 } from './format.js';

const FIRST_LINE = Buffer.from('tvault-vault 1\n');

export const isOlderFormat = (bytes: Buffer): boolean => bytes.subarray(0, FIRST_LINE.length).equals(FIRST_LINE);

/** False too if the file cannot be read, which is reported by whatever reads it next. */
export function awaitsMigration(folder: string): boolean {
  const start = Buffer.alloc(FIRST_LINE.length);
  try {
    const fd = openSync(vaultPath(folder), 'r');
    readSync(fd, start);
    closeSync(fd);
  } catch {
    return false;
  }
  return isOlderFormat(start);
}

/** The name tells one such file from another, so an earlier one is never lost. */
export const pathForCopyOf = (folder: string, bytes: Buffer): string =>
  join(folder, `format-1-${crc32(bytes).toString(16).padStart(8, '0')}.tvault`);

export const olderCopiesIn = (folder: string): string[] =>
  readdirSync(folder).flatMap((name) => (/^format-1-.*\.tvault$/.test(name) ? join(folder, name) : []));
