import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { errors, tvault } from '../errors.js';
import type * as Cipher from './cipher.js';
import { Contents } from './contents.js';
import { deriveKey } from './derive.js';
import { damaged, DEFAULT_COST, type Header, type KdfCost, type VaultFile } from './format.js';
import type { Item, ItemRecord, Kind, RecoverySlot } from './records.js';

const KEY_BINDING = 'tvault-1 key';
const VALUE_SUBKEY = 1;
const MAC_SUBKEY = 2;

/** The keys of one vault, from its creation until its next rotation. They never leave this class. */
export class Keys {
  readonly #vaultKey: Uint8Array;
  readonly #valueKey: Uint8Array;
  readonly #macKey: Uint8Array;
  /** A value is forgotten with its record. */
  readonly #decrypted = new WeakMap<ItemRecord, string>();

  private constructor(
    private readonly cipher: typeof Cipher,
    readonly header: Header,
    vaultKey: Uint8Array,
  ) {
    this.#vaultKey = vaultKey;
    this.#valueKey = cipher.subkey(vaultKey, VALUE_SUBKEY);
    this.#macKey = cipher.subkey(vaultKey, MAC_SUBKEY);
  }

  static async create(passphrase: string, { memory_kib, passes, lanes }: KdfCost = DEFAULT_COST): Promise<Keys> {
    const kdf = { algorithm: 'argon2id', memory_kib, passes, lanes, salt: randomBytes(16).toString('base64') } as const;
    const [passphraseKey, cipher] = await Promise.all([deriveKey(passphrase, kdf), loadCipher()]);
    const vaultKey = randomBytes(32);
    return new Keys(cipher, { kdf, key: cipher.encrypt(passphraseKey, KEY_BINDING, vaultKey) }, vaultKey);
  }

  static async unlock(passphrase: string, { header, path, sections }: VaultFile): Promise<Keys> {
    const [passphraseKey, cipher] = await Promise.all([deriveKey(passphrase, header.kdf), loadCipher()]);
    const vaultKey = cipher.decrypt(passphraseKey, KEY_BINDING, header.key);
    if (vaultKey) return new Keys(cipher, header, vaultKey);
    throw errors.wrong_passphrase(
      `Wrong passphrase for ${path}.${passphrase === passphrase.trim() ? '' : ' It starts or ends with white space, which counts.'}`,
      'Try again. TVAULT_PASSPHRASE_FILE and TVAULT_PASSPHRASE, if set, are used before the prompt.' +
        (sections.has('recovery') ? ' If it is lost: tvault key rotate --recovery' : ''),
    );
  }

  static async recover(recovery: Buffer, { header, path, sections }: VaultFile): Promise<Keys> {
    const [cipher, slot] = [await loadCipher(), new Contents(path, sections).recovery];
    const vaultKey = slot && cipher.openSealed(recovery, String(slot.key));
    if (vaultKey) return new Keys(cipher, header, vaultKey);
    throw errors.wrong_passphrase(
      slot
        ? `That is not the recovery key of ${path}, which was made on ${String(slot.created_at).slice(0, 10)}.`
        : `${path} has no recovery key.`,
      'A backup from when that key was in use opens with it.',
    );
  }

  recoveryPublicOf(recovery: Buffer): string {
    return this.cipher.publicKeyOf(recovery);
  }

  slotFor({ public: publicKey, created_at }: Omit<RecoverySlot, 'key'>): RecoverySlot {
    return { public: publicKey, key: this.cipher.sealTo(publicKey, this.#vaultKey), created_at };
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

  /** The result decrypts only as this version of this item. */
  encrypt(kind: Kind, project: string, name: string, version: number, content: string | Buffer): string {
    return this.cipher.encrypt(this.#valueKey, binding(kind, project, name, version), Buffer.from(content));
  }

  decrypt({ kind, project, record: { name, version, value } }: Item): Buffer {
    const bytes = this.cipher.decrypt(this.#valueKey, binding(kind, project, name, version), value);
    if (bytes) return bytes;
    throw errors.damaged(`Version ${version} of ${name} is damaged.`, tvault`restore BACKUP_FILE`);
  }

  decryptText(item: Item): string {
    const text = this.#decrypted.get(item.record) ?? this.decrypt(item).toString();
    this.#decrypted.set(item.record, text);
    return text;
  }

  /** Encrypts every version of every item afresh, under `next`. */
  reencrypt(contents: Contents, next: Keys): void {
    contents.mapRecords((item) => {
      const { kind, project, record } = item;
      return { ...record, value: next.encrypt(kind, project, record.name, record.version, this.decrypt(item)) };
    });
  }

  /** Decrypts every version of every item, to prove that it can be. */
  verifyValues(contents: Contents): void {
    contents.copy().mapRecords((item) => {
      this.decrypt(item);
      return item.record;
    });
  }
}

const binding = (kind: Kind, project: string, name: string, version: number): string =>
  `tvault-1 ${kind === 'file' ? 'file' : 'secret'} ${project} ${name} ${version}`;

/** Loaded late, so that libsodium starts up while Argon2 is at work. */
async function loadCipher(): Promise<typeof Cipher> {
  const cipher = await import('./cipher.js');
  await cipher.ready;
  return cipher;
}
