// age's errors can quote a key, so none is passed on.
import { armor, Decrypter, Encrypter, generateX25519Identity, identityToRecipient } from 'age-encryption';
import { errors, ledBy, tvault } from '../errors.js';

export const newIdentity = (): Promise<string> => generateX25519Identity();

export const recipientOf = (identity: string): Promise<string> => identityToRecipient(identity);

export function checkRecipient(recipient: string): string {
  try {
    new Encrypter().addRecipient(recipient);
    return recipient;
  } catch {
    throw errors.invalid_input(
      'That is not an age recipient, which starts with age1, or it has a typo.',
      tvault`identity list`,
    );
  }
}

/** Armored, so that it can be committed as text. */
export async function encryptTo(recipients: readonly string[], plaintext: string): Promise<string> {
  const encrypter = new Encrypter();
  for (const recipient of recipients) encrypter.addRecipient(checkRecipient(recipient));
  return armor.encode(await encrypter.encrypt(plaintext));
}

/** git on Windows turns the armor's line ends into CRLF. */
const unarmored = (bytes: Buffer): Uint8Array =>
  bytes.toString('latin1', 0, 18) === 'age-encryption.org'
    ? bytes
    : armor.decode(bytes.toString().trim().replaceAll('\r\n', '\n'));

/** The header has one stanza for each, and does not say who they are. A damaged file has none. */
export function recipientCountOf(bytes: Buffer): number {
  try {
    return (
      Buffer.from(unarmored(bytes))
        .toString('latin1')
        .split('\n---')[0]!
        .match(/^-> (?!\S*grease)/gm)?.length ?? 0
    );
  } catch {
    return 0;
  }
}

export async function decryptWith(identities: readonly string[], bytes: Buffer, file: string): Promise<string> {
  const decrypter = new Decrypter();
  try {
    for (const identity of identities) decrypter.addIdentity(identity);
  } catch {
    throw errors.invalid_input(
      'The identity is not a whole age key.',
      ledBy('Copy it again from', tvault`identity export`),
    );
  }
  try {
    return await decrypter.decrypt(unarmored(bytes), 'text');
  } catch (error) {
    if (/no identity matched/.test((error as Error).message)) {
      throw errors.denied(
        `${file} is not sealed to this identity.`,
        ledBy('Have it sealed again for your recipient', tvault`identity list`),
      );
    }
    throw errors.damaged(
      `${file} is not an age file, or is damaged.`,
      ledBy('Get it again, or make it with', tvault`seal`),
    );
  }
}
