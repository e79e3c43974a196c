import sodium from 'libsodium-wrappers';
import { randomBytes } from 'node:crypto';

const NONCE_BYTES = 24;

export const ready: Promise<void> = sodium.ready;

let unusedRandom = Buffer.alloc(0);

/** Drawn in batches: a call for each would cost more than the encryption. */
function freshNonce(): Buffer {
  if (unusedRandom.length === 0) unusedRandom = randomBytes(256 * NONCE_BYTES);
  const nonce = unusedRandom.subarray(0, NONCE_BYTES);
  unusedRandom = unusedRandom.subarray(NONCE_BYTES);
  return nonce;
}

/** XChaCha20-Poly1305 under a random nonce, as base64. It decrypts only with the same key and binding. */
export function encrypt(key: Uint8Array, binding: string, plaintext: Uint8Array): string {
  const nonce = freshNonce();
  const ciphertext = sodium.crypto_aead_xchacha20poly1305_ietf_encrypt(
    plaintext,
    Buffer.from(binding),
    null,
    nonce,
    key,
  );
  return Buffer.concat([nonce, ciphertext]).toString('base64');
}

export function decrypt(key: Uint8Array, binding: string, encrypted: string): Buffer | undefined {
  const bytes = Buffer.from(encrypted, 'base64');
  const [nonce, ciphertext] = [bytes.subarray(0, NONCE_BYTES), bytes.subarray(NONCE_BYTES)];
  try {
    return Buffer.from(
      sodium.crypto_aead_xchacha20poly1305_ietf_decrypt(null, ciphertext, Buffer.from(binding), nonce, key),
    );
  } catch {
    return undefined;
  }
}

export const subkey = (key: Uint8Array, id: number): Uint8Array =>
  sodium.crypto_kdf_derive_from_key(32, id, 'tvault-1', key);

const recoveryPairOf = (secret: Uint8Array): { publicKey: Uint8Array; privateKey: Uint8Array } =>
  sodium.crypto_box_seed_keypair(sodium.crypto_generichash(32, secret, null));

export const publicKeyOf = (secret: Uint8Array): string =>
  Buffer.from(recoveryPairOf(secret).publicKey).toString('base64');

/** A sealed box, which takes only the public key, so a new vault key can be put in it without the recovery key. */
export const sealTo = (publicKey: string, plaintext: Uint8Array): string =>
  Buffer.from(sodium.crypto_box_seal(plaintext, Buffer.from(publicKey, 'base64'))).toString('base64');

export function openSealed(secret: Uint8Array, box: string): Uint8Array | undefined {
  const { publicKey, privateKey } = recoveryPairOf(secret);
  try {
    return sodium.crypto_box_seal_open(Buffer.from(box, 'base64'), publicKey, privateKey);
  } catch {
    return undefined;
  }
}
