// A recovery key as people write it down: 160 random bits and a checksum, in Crockford's base32, which has no look-alike letters.
import { hash, randomBytes } from 'node:crypto';
import { base32crockford } from '@scure/base';
import { errors } from '../errors.js';

const SECRET_BYTES = 20;
const CHECK_CHARACTERS = 4;

const checksumOf = (secret: Uint8Array): string =>
  base32crockford.encode(hash('sha256', secret, 'buffer')).slice(0, CHECK_CHARACTERS);

export const newRecoveryKey = (): Buffer => randomBytes(SECRET_BYTES);

export const formatRecoveryKey = (secret: Buffer): string =>
  (base32crockford.encode(secret) + checksumOf(secret)).replace(/.{4}(?!$)/g, '$&-');

/** Nothing if it has a slip in it, or is something else. */
function recoveryKeyIn(text: string): Buffer | undefined {
  const plain = text
    .toUpperCase()
    .replace(/[\s\p{Pd}]/gu, '')
    .replaceAll('O', '0')
    .replace(/[IL]/g, '1');
  if (!/^[\dA-HJKMNP-TV-Z]{36}$/.test(plain)) return undefined;
  const secret = Buffer.from(base32crockford.decode(plain.slice(0, -CHECK_CHARACTERS)));
  return plain.endsWith(checksumOf(secret)) ? secret : undefined;
}

export function requireRecoveryKey(text: string): Buffer {
  const secret = recoveryKeyIn(text);
  if (secret) return secret;
  throw errors.invalid_input(
    'That recovery key has a slip in it, or a part is missing.',
    'It has nine groups of four. Check each.',
  );
}
