import { Gate } from '../operations/gate.js';
import { readVault } from '../vault/folder.js';
import type { Invocation } from './invocation.js';
import { askPassphrase, suppliedPassphrase } from './passphrase.js';
import { withSpinner } from './spinner.js';

/** `meanwhile` is called once the key derivation is under way. */
export async function unlock(invocation: Invocation, meanwhile?: () => void): Promise<Gate> {
  const { folder } = invocation;
  // A missing or damaged vault is reported before anybody is asked to type.
  const file = readVault(folder);
  const passphrase = suppliedPassphrase(invocation) ?? (await askPassphrase('Passphrase: '));
  const unlocking = Gate.unlock(folder, passphrase, file);
  meanwhile?.();
  return withSpinner('Unlocking', unlocking);
}
