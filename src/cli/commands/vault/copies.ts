import { resolve } from 'node:path';
import { stopAgent } from '../../../client/daemon-control.js';
import { asTvaultError, errors } from '../../../errors.js';
import { Gate } from '../../../operations/gate/index.js';
import * as lifecycle from '../../../operations/lifecycle.js';
import { vaultPath } from '../../../vault/folder.js';
import type { VaultFile } from '../../../vault/format.js';
import { cliCaller } from '../../caller.js';
import { requireConsent } from '../../input/consent.js';
import { askPassphrase, passphraseIn, suppliedPassphrase } from '../../input/passphrase.js';
import { canPrompt } from '../../input/prompt.js';
import { withSpinner } from '../../input/spinner.js';
import type { Call } from '../../invocation.js';
import { listed, note } from '../../output.js';
import { forkNotices } from '../../text/forks.js';
import { needsPassphrase, recoveryKeyGiven } from './keys.js';

export function backup(invocation: Call<'backup'>): void {
  const { path, auditFailure } = lifecycle.backUp(
    invocation.folder,
    invocation.args[0]!,
    invocation.has('force'),
    cliCaller().name,
  );
  invocation.confirm(
    { backup_file: path, audited: !auditFailure },
    `Backed up to ${path}. It opens with the current passphrase.`,
  );
  if (auditFailure) note(`tvault: this backup is not in the audit log. ${auditFailure.message}`);
}

export async function restore(invocation: Call<'restore'>): Promise<void> {
  const { folder } = invocation;
  const file = lifecycle.readBackup(resolve(invocation.args[0]!));
  if (invocation.has('merge')) return merge(invocation, file);
  const secret =
    (await recoveryKeyGiven(invocation)) ??
    suppliedPassphrase(invocation) ??
    (await askPassphrase('Passphrase of the backup: ', needsPassphrase('Restoring')));
  const backup = await withSpinner(
    'Verifying the backup',
    lifecycle.openBackup(folder, file, secret, cliCaller().name),
  );
  const lost = lifecycle.lostByRestoring(folder, backup);
  if (lost.length > 0 && !invocation.json)
    invocation.note(
      `Only the current vault has the last change to ${listed(lost, 100)}. To keep both: ${invocation.again({ merge: true })}`,
    );
  // A script goes on as it always has, since the replaced vault is kept.
  if (lost.length > 0 && !invocation.has('yes') && canPrompt())
    await requireConsent(invocation, 'Replace the vault all the same?');
  const kept = await lifecycle.restore(folder, file, cliCaller().name);
  await stopAgent(folder, cliCaller().name);
  invocation.confirm(
    { vault_file: vaultPath(folder), replaced_file: kept ?? null, only_in_replaced: lost },
    `Restored ${vaultPath(folder)}.${kept ? ` The vault that it replaces is kept as ${kept}.` : ''}${typeof secret === 'string' ? '' : ' It still has its old passphrase. Next: tvault key rotate --recovery'}`,
  );
}

async function merge(invocation: Call<'restore'>, file: VaultFile): Promise<void> {
  const { folder } = invocation;
  const { name } = cliCaller();
  const own = suppliedPassphrase(invocation) ?? (await askPassphrase('Passphrase: ', needsPassphrase('Merging')));
  const gate = await withSpinner('Unlocking', Gate.unlock(folder, own, name));
  const open = (secret: string | Buffer): ReturnType<typeof lifecycle.openBackup> =>
    lifecycle.openBackup(folder, file, secret, name);
  const other = await open(
    (await recoveryKeyGiven(invocation)) ?? passphraseIn('TVAULT_OTHER_PASSPHRASE') ?? own,
  ).catch(async (failure: unknown) => {
    if (asTvaultError(failure).code !== 'wrong_passphrase' || invocation.has('recovery')) throw failure;
    const refusal = errors.wrong_passphrase('The other copy has another passphrase.', 'Set TVAULT_OTHER_PASSPHRASE.');
    return open(await askPassphrase('Its passphrase: ', refusal));
  });
  const merged = await gate.merge(
    other,
    { ours: invocation.list('ours'), theirs: invocation.list('theirs') },
    cliCaller(),
  );
  const lines = [
    ['New projects', merged.projects],
    ['Taken in', merged.taken],
    ['Deleted', merged.deleted],
    ['Left as they are here, although the other copy differs', merged.kept],
  ] as const;
  const said = lines.flatMap(([heading, names]) => (names.length > 0 ? `${heading}: ${listed(names, 100)}.` : []));
  invocation.confirm(merged, said.join(' ') || 'The vault already has all that is in that copy.');
  await forkNotices(folder);
}
