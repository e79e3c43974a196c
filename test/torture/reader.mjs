// A reader written from docs/format.md, so that tvault is not the judge of its own files.
import { hashRaw } from '@node-rs/argon2';
import sodium from 'libsodium-wrappers';
import { createHmac } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';

await sodium.ready;
const CRC_LINE_BYTES = 13;
const MAC_LINE_BYTES = 69;
const passphraseKeys = new Map();

/** The file with its checksum made right, as somebody who changes it on purpose would. */
export function withRightChecksum(bytes) {
  const body = bytes.subarray(0, -CRC_LINE_BYTES);
  return Buffer.concat([body, Buffer.from(`crc ${crc32(body).toString(16).padStart(8, '0')}\n`)]);
}

function unseal(key, binding, text) {
  const bytes = Buffer.from(text, 'base64');
  const [nonce, sealed] = [bytes.subarray(0, 24), bytes.subarray(24)];
  return Buffer.from(sodium.crypto_aead_xchacha20poly1305_ietf_decrypt(null, sealed, binding, nonce, key));
}

function passphraseKey(passphrase, { memory_kib, passes, lanes, salt }) {
  const id = `${salt} ${passphrase}`;
  const cost = { memoryCost: memory_kib, timeCost: passes, parallelism: lanes };
  if (!passphraseKeys.has(id))
    passphraseKeys.set(id, hashRaw(passphrase, { ...cost, salt: Buffer.from(salt, 'base64') }));
  return passphraseKeys.get(id);
}

/** Every version of every secret as `NAME VERSION VALUE`, and the sealed key. It throws unless the file is whole. */
export async function readVault(path, passphrase) {
  const bytes = readFileSync(path);
  if (!withRightChecksum(bytes).equals(bytes)) throw new Error('the checksum is wrong');
  const body = bytes.subarray(0, -CRC_LINE_BYTES - MAC_LINE_BYTES);
  const sections = [...body.toString().matchAll(/^(\S+) (.*)$/gm)].map(([, name, json]) => [name, JSON.parse(json)]);
  const { kdf, key } = new Map(sections).get('header');
  const vaultKey = unseal(await passphraseKey(passphrase, kdf), 'tvault-1 key', key);
  const [valueKey, macKey] = [1, 2].map((id) => sodium.crypto_kdf_derive_from_key(32, id, 'tvault-1', vaultKey));
  if (!bytes.includes(`\nmac ${createHmac('sha256', macKey).update(body).digest('hex')}\n`))
    throw new Error('the MAC is wrong');

  const versions = new Set();
  for (const [section, records] of sections) {
    const [kind, project] = section.split('/');
    if (!['secrets', 'deleted', 'history'].includes(kind)) continue;
    for (const { name, version, value } of records)
      versions.add(`${name} ${version} ${unseal(valueKey, `tvault-1 secret ${project} ${name} ${version}`, value)}`);
  }
  return { key, versions, macKey };
}

/** Rewrites a vault as format 1 would have held it. */
export async function makeFormat1(path, passphrase) {
  const { macKey } = await readVault(path, passphrase);
  const text = readFileSync(path, 'utf8').slice(0, -CRC_LINE_BYTES - MAC_LINE_BYTES);
  const body = text.replace('tvault-vault 2', 'tvault-vault 1').replace(/,"changes":"[^"]*"/g, '');
  const mac = createHmac('sha256', macKey).update(body).digest('hex');
  writeFileSync(path, withRightChecksum(Buffer.from(`${body}mac ${mac}\ncrc 00000000\n`)));
}
