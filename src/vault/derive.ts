import { argon2id, hash } from 'argon2';
import type { Header } from './format.js';

/** Runs off the main thread, so a caller can load what it needs meanwhile. */
export function deriveKey(passphrase: string, kdf: Header['kdf']): Promise<Buffer> {
  // Keyboards and systems spell the same accented letter in different ways.
  return hash(passphrase.normalize('NFKC'), {
    raw: true,
    type: argon2id,
    salt: Buffer.from(kdf.salt, 'base64'),
    memoryCost: kdf.memory_kib,
    timeCost: kdf.passes,
    parallelism: kdf.lanes,
  });
}
