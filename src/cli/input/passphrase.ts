import { errors, type TvaultError } from '../../errors.js';
import { readText } from '../../formats/text.js';
import type { Secret } from '../../redact/secret.js';
import type { Invocation } from '../invocation.js';

const MAX_FILE_BYTES = 64 * 1024;
const SHORT_PASSPHRASE = 12;

/** A pipe can be read only once. */
let fromFile: string | undefined;

/** The passphrase, if it is at hand without asking. */
export function suppliedPassphrase(invocation: Invocation): string | undefined {
  const path = invocation.setting('passphrase-file');
  if (path === undefined) return passphraseIn('TVAULT_PASSPHRASE');
  fromFile ??= withoutLineEnds(readText(path, 'The passphrase file', MAX_FILE_BYTES));
  if (fromFile === '')
    throw errors.invalid_input('The passphrase file is empty.', 'Put the passphrase on its first line.');
  return fromFile;
}

export const passphraseIn = (variable: string): string | undefined =>
  withoutLineEnds(process.env[variable] ?? '') || undefined;

/** An editor or a CI form adds them, and nobody could type them at a prompt. */
const withoutLineEnds = (text: string): string => text.replace(/(?<![\r\n])[\r\n]+$/, '');

/** A child could print these, from its parent's environment or from the file. */
export function passphrasesToHide(invocation: Invocation): Secret[] {
  const values = [
    suppliedPassphrase(invocation),
    passphraseIn('TVAULT_PASSPHRASE'),
    ...['TVAULT_NEW_PASSPHRASE', 'TVAULT_OTHER_PASSPHRASE', 'TVAULT_RECOVERY_KEY'].map(passphraseIn),
  ];
  const identities = process.env.TVAULT_IDENTITY_KEY?.match(/AGE-SECRET-KEY-\S+/g) ?? [];
  return [
    ...[...new Set(values)].flatMap((value) => (value ? { name: 'passphrase', value } : [])),
    ...identities.map((value) => ({ name: 'identity', value })),
  ];
}

/** `refusal` says why the agent will not do, and is the error if there is no terminal. */
export async function askPassphrase(question: string, refusal?: TvaultError, isExpected = false): Promise<string> {
  const { askHidden, canPrompt, tell } = await import('./prompt.js');
  if (!canPrompt()) {
    const hint = 'Ask your human to run `tvault unlock` in their own terminal. In CI, set TVAULT_PASSPHRASE_FILE.';
    throw (
      refusal ?? errors.locked('The vault is locked, and there is no free terminal to ask for the passphrase.', hint)
    );
  }
  if (refusal && !isExpected) tell(`${refusal.message}\n`);
  return askHidden(question);
}

/** `variable` is where a script would put it. */
export async function askNewPassphrase(variable: string): Promise<string> {
  const { askHidden, canPrompt, tell } = await import('./prompt.js');
  if (!canPrompt()) {
    throw errors.locked(
      'There is no terminal to ask for a new passphrase.',
      `Set ${variable}, or run this in a terminal.`,
    );
  }
  tell(
    'A lost passphrase cannot be recovered, and neither can the secrets without a recovery key. Keep it somewhere safe.\n',
  );
  const passphrase = await askHidden('New passphrase: ');
  if (passphrase === '') return passphrase;
  if (passphrase.length < SHORT_PASSPHRASE) tell('That is short enough to guess. Ctrl-C lets you start again.\n');
  if (passphrase === (await askHidden('Repeat passphrase: '))) return passphrase;
  throw errors.failed('The two passphrases differ. Nothing was changed.', 'Run the command again.');
}
