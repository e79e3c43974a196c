import { existsSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { TvaultError } from '../errors.js';
import { cannotWrite, isInside, writeDurably } from '../system/files.js';
import type { Invocation } from './invocation.js';

/** Where --output leads, checked before anything is revealed. Undefined for stdout. */
export function outputFile(invocation: Invocation): string | undefined {
  const output = invocation.text('output');
  if (output === undefined || output === '-') return undefined;
  // /dev/stdout leads to a pipe, which has no real path.
  const path = statSync(output, { throwIfNoEntry: false })?.isFile() ? realpathSync(output) : resolve(output);
  if (!existsSync(dirname(path)))
    throw new TvaultError('not_found', `There is no folder ${dirname(path)}.`, 'Create it, or give another path.');
  const { folder } = invocation;
  if (existsSync(folder) && isInside(realpathSync(folder), realpathSync(dirname(path)))) {
    throw new TvaultError('denied', 'That file does not belong in the vault folder.', 'Give another path.');
  }
  return path;
}

export function writeOutput(path: string, text: string | Buffer, { append = false } = {}): void {
  try {
    if (append || (existsSync(path) && !statSync(path).isFile())) writeFileSync(path, text, { flag: 'a', mode: 0o600 });
    else writeDurably(path, text);
  } catch (error) {
    throw cannotWrite(path, error);
  }
}
