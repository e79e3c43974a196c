import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { TvaultError } from '../errors.js';
import type * as Cipher from './cipher.js';
import type { Contents } from './contents.js';
import { deriveKey } from './derive.js';
import { damaged, DEFAULT_COST, type Header, type KdfCost, type VaultFile } from './format.js';
import type { SecretRecord } from './records.js';

const KEY_BINDING = 'tvault-1 key';
const VALUE_SUBKEY = 1;
const MAC_SUBKEY = 2;

/** The keys of one vault, from its creation until its next rotation. They never leave this class. */
export class Keys {
  readonly #valueKey: Uint8Array;
  readonly #macKey: Uint8Array;
  /** A value is forgotten with its record. */
  readonly #opened = new WeakMap<SecretRecord, string>();

  private constructor(
    private readonly cipher: typeof Cipher,
    readonly header: Header,
    vaultKey: Uint8Array,
  ) {
    this.#valueKey = cipher.subkey(vaultKey, VALUE_SUBKEY);
    this.#macKey = cipher.subkey(vaultKey, MAC_SUBKEY);
  }

  static async create(passphrase: string, cost: KdfCost = DEFAULT_COST): Promise<Keys> {
    const kdf = { algorithm: 'argon2id', ...cost, salt: randomBytes(16).toString('base64') } as const;
    const [passphraseKey, cipher] = await Promise.all([deriveKey(passphrase, kdf), loadCipher()]);
    const vaultKey = randomBytes(32);
    return new Keys(cipher, { kdf, key: cipher.seal(passphraseKey, KEY_BINDING, vaultKey) }, vaultKey);
  }

  static async unlock(passphrase: string, { header, path }: VaultFile): Promise<Keys> {
    const [passphraseKey, cipher] = await Promise.all([deriveKey(passphrase, header.kdf), loadCipher()]);
    const vaultKey = cipher.open(passphraseKey, KEY_BINDING, header.key);
    if (vaultKey) return new Keys(cipher, header, vaultKey);
    throw new TvaultError(
      'wrong_passphrase',
      `Wrong passphrase for ${path}.${passphrase === passphrase.trim() ? '' : ' It starts or ends with white space, which counts.'}`,
      'Try again. TVAULT_PASSPHRASE_FILE and TVAULT_PASSPHRASE, if set, are used before the prompt.',
    );
  }

  /** Whether the file is under these keys, and not re-keyed or another vault. */
  fit(file: VaultFile): boolean {
    return file.header.key === this.header.key;
  }

  mac(bytes: Buffer): Buffer {
    return createHmac('sha256', this.#macKey).update(bytes).digest();
  }

  verify(file: VaultFile): void {
    if (!timingSafeEqual(this.mac(file.authenticated), file.mac)) {
      throw damaged(file.path, 'it was changed without the passphrase');
    }
  }

  sealValue(project: string, name: string, version: number, value: string): string {
    return this.cipher.seal(this.#valueKey, binding('secret', project, name, version), Buffer.from(value));
  }

  openValue(project: string, record: SecretRecord): string {
    const value = this.#opened.get(record) ?? this.open('secret', project, record).toString();
    this.#opened.set(record, value);
    return value;
  }

  sealFile(project: string, name: string, version: number, bytes: Buffer): string {
    return this.cipher.seal(this.#valueKey, binding('file', project, name, version), bytes);
  }

  openFile(project: string, record: SecretRecord): Buffer {
    return this.open('file', project, record);
  }

  /** Seals every version of every secret and file afresh, under `next`. */
  reseal(contents: Contents, next: Keys): void {
    contents.mapRecords((project, record, isFile) => {
      const { name, version } = record;
      const value = isFile
        ? next.sealFile(project, name, version, this.openFile(project, record))
        : next.sealValue(project, name, version, this.openValue(project, record));
      return { ...record, value };
    });
  }

  /** Opens every version of every secret and file. */
  verifyValues(contents: Contents): void {
    contents.copy().mapRecords((project, record, isFile) => {
      this.open(isFile ? 'file' : 'secret', project, record);
      return record;
    });
  }

  private open(kind: Kind, project: string, { name, version, value }: SecretRecord): Buffer {
    const bytes = this.cipher.open(this.#valueKey, binding(kind, project, name, version), value);
    if (bytes) return bytes;
    throw new TvaultError('damaged', `Version ${version} of ${name} is damaged.`, 'tvault restore BACKUP_FILE');
  }
}

type Kind = 'secret' | 'file';

const binding = (kind: Kind, project: string, name: string, version: number): string =>
  `tvault-1 ${kind} ${project} ${name} ${version}`;

/** Loaded late, so that libsodium starts up while Argon2 is at work. */
async function loadCipher(): Promise<typeof Cipher> {
  const cipher = await import('./cipher.js');
  await cipher.ready;
  return cipher;
}
