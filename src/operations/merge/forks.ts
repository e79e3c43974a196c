import { rmSync } from 'node:fs';
import { asTvaultError } from '../../errors.js';
import { Contents } from '../../vault/contents.js';
import { isWrittenElsewhere, noteWritten, setForkAside, writtenPath } from '../../vault/forks.js';
import { readContents, readVaultFile } from '../../vault/read.js';
import { missingFrom } from './vaults.js';

/** The changes in a copy that the vault lacks, as PROJECT/NAME. */
export const lostFrom = (folder: string, path: string): string[] =>
  missingFrom(readContents(folder), new Contents(path, readVaultFile(path).sections));

/** Only a writer may call it, since another could be between its commit and its copy. */
export function checkForFork(folder: string): void {
  if (!isWrittenElsewhere(folder)) return;
  readContents(folder);
  try {
    if (lostFrom(folder, writtenPath(folder)).length > 0) setForkAside(folder);
    else noteWritten(folder);
  } catch (error) {
    if (asTvaultError(error).code !== 'damaged') throw error;
    // The vault itself is whole, so it is the copy that a power cut has damaged.
    rmSync(writtenPath(folder), { force: true });
  }
}
