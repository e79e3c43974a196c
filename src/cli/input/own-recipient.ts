import type { NewIdentity } from '../../operations/transfer/kept-identities.js';
import { OWN_IDENTITY } from '../../vault/records.js';
import { catalogOf } from '../caller.js';
import type { Invocation } from '../invocation.js';

/** The recipient that a person gives their team. The identity is made when it is first needed. */
export async function ownRecipient(
  invocation: Invocation,
  keep: (identities: NewIdentity[]) => Promise<unknown>,
): Promise<string> {
  const known = catalogOf(invocation).identities().get(OWN_IDENTITY)?.description;
  if (known) return known;
  const { newIdentity, recipientOf } = await import('../../formats/age.js');
  const key = await newIdentity();
  const recipient = await recipientOf(key);
  await keep([{ name: OWN_IDENTITY, recipient, keys: [key] }]);
  return recipient;
}
