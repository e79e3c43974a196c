import { TvaultError } from '../errors.js';
import { askYesNo, canPrompt } from './prompt.js';

/** `withoutAsking` is the same command with --yes. */
export async function requireConsent(question: string, withoutAsking: string): Promise<void> {
  if (!canPrompt()) throw new TvaultError('usage', 'There is no terminal to confirm this.', withoutAsking);
  if (!(await askYesNo(question))) throw new TvaultError('cancelled', 'Cancelled. Nothing was changed.', withoutAsking);
}
