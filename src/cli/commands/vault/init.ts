import { Gate } from '../../../operations/gate/index.js';
import * as lifecycle from '../../../operations/lifecycle.js';
import { vaultPath } from '../../../vault/folder.js';
import { DEFAULT_PROJECT } from '../../../vault/records.js';
import { cliCaller } from '../../caller.js';
import { ownRecipient } from '../../input/own-recipient.js';
import { askNewPassphrase, suppliedPassphrase } from '../../input/passphrase.js';
import { askYesNo } from '../../input/prompt.js';
import { withSpinner } from '../../input/spinner.js';
import type { Call } from '../../invocation.js';
import { isTerminal } from '../../output.js';
import { TEAM_FILE, teamFileAbove } from '../../synced.js';
import { makeRecoveryKey } from './keys.js';

export async function init(invocation: Call<'init'>): Promise<void> {
  const { folder } = invocation;
  lifecycle.requireNoVault(folder);
  const supplied = suppliedPassphrase(invocation);
  const passphrase = supplied ?? (await askNewPassphrase('TVAULT_PASSPHRASE'));
  await withSpinner('Creating the vault', lifecycle.createVault(folder, passphrase, cliCaller().name));
  const path = vaultPath(folder);
  const unlock = (): Promise<Gate> => Gate.unlock(folder, passphrase, cliCaller().name);
  const isOffered = supplied === undefined && !invocation.json && isTerminal(1);
  const hasRecovery =
    isOffered && (await askYesNo('Make a recovery key, in case you forget the passphrase?').catch(() => false));
  if (hasRecovery) await makeRecoveryKey(invocation, await unlock());
  const team = teamFileAbove(process.cwd());
  const recipient =
    team &&
    (await ownRecipient(invocation, async (identities) =>
      (await unlock()).perform(
        { action: 'identity-new', project: DEFAULT_PROJECT, input: { identities } },
        cliCaller(),
      ),
    ));
  const warning = supplied === undefined ? '' : ' A lost passphrase cannot be recovered without a recovery key.';
  const next = recipient
    ? `To join the team of ${TEAM_FILE}, send a teammate your recipient, and then run \`tvault sync\`:\n${recipient}`
    : 'Next: tvault set NAME';
  invocation.confirm({ vault_file: path, created: true, recipient }, `Created ${path}.${warning} ${next}`);
}
