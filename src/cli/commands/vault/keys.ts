import { stopAgent } from '../../../client/daemon-control.js';
import { errors, type TvaultError } from '../../../errors.js';
import { formatRecoveryKey, newRecoveryKey, requireRecoveryKey } from '../../../formats/recovery-key.js';
import { Gate } from '../../../operations/gate/index.js';
import * as lifecycle from '../../../operations/lifecycle.js';
import { vaultPath } from '../../../vault/folder.js';
import { Access } from '../../access.js';
import { catalogOf, cliCaller } from '../../caller.js';
import { requireConsent } from '../../input/consent.js';
import { askNewPassphrase, askPassphrase, passphraseIn } from '../../input/passphrase.js';
import { withSpinner } from '../../input/spinner.js';
import type { Call, Invocation } from '../../invocation.js';
import { localTime } from '../../output.js';

export async function rotate(invocation: Call<'key rotate'>): Promise<void> {
  const recovery = await recoveryKeyGiven(invocation);
  const gate = await (recovery
    ? Gate.recover(invocation.folder, recovery, cliCaller().name)
    : new Access(invocation).unlock(cliCaller().name, needsPassphrase('Changing the passphrase')));
  const passphrase = passphraseIn('TVAULT_NEW_PASSPHRASE') ?? (await askNewPassphrase('TVAULT_NEW_PASSPHRASE'));
  await withSpinner('Encrypting every value under new keys', lifecycle.rotateKeys(gate, passphrase, cliCaller()));
  await stopAgent(invocation.folder, cliCaller().name);
  invocation.confirm(
    { vault_file: vaultPath(invocation.folder), rotated: true },
    `Changed the passphrase and every key. Earlier backups still open with the old passphrase.${(await import('../../text/older-copies.js')).olderCopiesText(invocation.folder)}`,
  );
}

export async function recoveryKeyGiven(invocation: Call<'key rotate'> | Call<'restore'>): Promise<Buffer | undefined> {
  const supplied = passphraseIn('TVAULT_RECOVERY_KEY');
  if (supplied === undefined && !invocation.has('recovery')) return undefined;
  const refusal = errors.passphrase_required(
    'There is no terminal to ask for the recovery key.',
    'Set TVAULT_RECOVERY_KEY.',
  );
  return requireRecoveryKey(supplied ?? (await askPassphrase('Recovery key: ', refusal, true)));
}

export async function recovery(invocation: Call<'key recovery'>): Promise<void> {
  const { folder } = invocation;
  const had = catalogOf(invocation).recovery;
  if (invocation.has('remove') && !had) throw errors.not_found('The vault has no recovery key.', 'tvault key recovery');
  const gate = await new Access(invocation).unlock(cliCaller().name, needsPassphrase('Changing the recovery key'));
  if (had && !invocation.has('yes'))
    await requireConsent(
      invocation,
      `The recovery key from ${localTime(had.created_at)} will no longer open this vault. Go on?`,
    );
  if (!invocation.has('remove')) await makeRecoveryKey(invocation, gate);
  else {
    await gate.setRecovery(null, cliCaller());
    invocation.confirm({ removed: true }, 'Removed the recovery key. Earlier backups still open with it.');
  }
  await stopAgent(folder, cliCaller().name);
}

export async function makeRecoveryKey(invocation: Invocation, gate: Gate): Promise<void> {
  const secret = newRecoveryKey();
  await withSpinner('Encrypting every value under new keys', gate.setRecovery(secret, cliCaller()));
  const recovery_key = formatRecoveryKey(secret);
  invocation.show({ recovery_key }, () => `${recovery_key}\n`);
  if (!invocation.json)
    invocation.note(
      'Write that down, and keep it away from this machine: it opens the vault, and is not shown again. To use it: tvault key rotate --recovery',
    );
}

export const needsPassphrase = (what: string): TvaultError =>
  errors.passphrase_required(
    `${what} takes the passphrase itself.`,
    'Run this in a terminal, or set TVAULT_PASSPHRASE_FILE.',
  );
