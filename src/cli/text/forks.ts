import { rmSync } from 'node:fs';
import { shellWord } from '../../formats/quote.js';
import { checkForFork, lostFrom } from '../../operations/merge/forks.js';
import { asOnlyWriter } from '../../vault/commit.js';
import { forksIn, isWrittenElsewhere } from '../../vault/forks.js';
import { listed } from '../output.js';

/** What this machine wrote and the vault has since lost, for as long as it has not been merged. */
export async function forkNotices(folder: string): Promise<{ detail: string; hint: string }[]> {
  if (isWrittenElsewhere(folder)) await asOnlyWriter(folder, () => checkForFork(folder));
  return forksIn(folder).flatMap((path) => {
    const lost = lostFrom(folder, path);
    if (lost.length === 0) rmSync(path);
    const detail = `The vault was replaced by a copy that lacks this machine's changes to ${listed(lost)}.`;
    return lost.length === 0 ? [] : { detail, hint: `tvault restore --merge ${shellWord(path)}` };
  });
}
