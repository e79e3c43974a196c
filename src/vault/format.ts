// The layout of the vault file, as docs/format.md describes it.
import { errors, tvault, type TvaultError } from '../errors.js';

/** Loaded late: that takes 4 ms, and a command that goes through the unlock agent never needs it. */
export const crc32 = (bytes: Buffer | string, start?: number): number =>
  process.getBuiltinModule('node:zlib').crc32(bytes, start);

/** Format 2 adds rules that an older tvault must not ignore. Its layout is that of format 1. */
const FORMAT_VERSION = 2;
const MAGIC = 'tvault-vault';
const NEWLINE = Buffer.from('\n');
const MAC_LINE_BYTES = 'mac \n'.length + 64;
const CRC_LINE_BYTES = 'crc \n'.length + 8;

export const MAX_VAULT_BYTES = 256 * 1024 * 1024;

export interface KdfCost {
  readonly memory_kib: number;
  readonly passes: number;
  readonly lanes: number;
}

export const DEFAULT_COST: KdfCost = { memory_kib: 64 * 1024, passes: 3, lanes: 4 };

/** The cost is read before anything can be authenticated, so a hostile file must not be able to ask for any amount. */
const MAX_COST: KdfCost = { memory_kib: 1024 * 1024, passes: 10, lanes: 16 };

export interface Header {
  readonly kdf: KdfCost & { readonly algorithm: 'argon2id'; readonly salt: string };
  /** The vault key, encrypted with the key derived from the passphrase. */
  readonly key: string;
}

/** A file whose checksum is right. Nothing in it is authenticated until its MAC has been checked. */
export interface VaultFile {
  readonly path: string;
  readonly bytes: Buffer;
  readonly header: Header;
  /** Each section's JSON, unparsed, so that a command pays only for what it reads. */
  readonly sections: ReadonlyMap<string, Buffer>;
  readonly authenticated: Buffer;
  readonly mac: Buffer;
}

export const damaged = (path: string, cause: string): TvaultError =>
  errors.damaged(`The vault file ${path} is damaged: ${cause}.`, tvault`restore BACKUP_FILE`);

export const newerFormat = (path: string, detail: string): TvaultError =>
  errors.newer_format(
    `The vault file ${path} is in a newer format than this tvault reads: ${detail}.`,
    'Upgrade tvault. The file has not been changed.',
  );

export function parseVault(path: string, bytes: Buffer): VaultFile {
  const [firstLine, version] = new RegExp(`^${MAGIC} ([1-9]\\d*)\n`).exec(bytes.toString('latin1', 0, 32)) ?? [];
  if (firstLine === undefined) throw damaged(path, 'it does not start as a vault does');
  if (Number(version) > FORMAT_VERSION) throw newerFormat(path, `version ${version}, not ${FORMAT_VERSION}`);

  const crcAt = bytes.length - CRC_LINE_BYTES;
  const macAt = crcAt - MAC_LINE_BYTES;
  if (macAt < firstLine.length || bytes.toString('latin1', crcAt) !== crcLine(bytes.subarray(0, crcAt))) {
    throw damaged(path, 'its checksum is wrong, so it was changed or cut short');
  }
  const mac = /^\nmac ([0-9a-f]{64})\n$/.exec(bytes.toString('latin1', macAt - 1, crcAt))?.[1];
  if (mac === undefined) throw damaged(path, 'it has no MAC');

  const authenticated = bytes.subarray(0, macAt);
  const sections = new Map<string, Buffer>();
  for (let at = firstLine.length; at < macAt;) {
    const end = authenticated.indexOf(0x0a, at);
    const space = authenticated.indexOf(0x20, at);
    if (space === -1 || space > end) throw damaged(path, 'a line has no section name');
    sections.set(bytes.toString('latin1', at, space), bytes.subarray(space + 1, end));
    at = end + 1;
  }
  const header = checkHeader(path, parseSection(path, sections.get('header')));
  sections.delete('header');
  return { path, bytes, header, sections, authenticated, mac: Buffer.from(mac, 'hex') };
}

export function serializeVault(
  header: Header,
  sections: Iterable<[string, Buffer]>,
  macOf: (authenticated: Buffer) => Buffer,
): Buffer {
  const pieces: Buffer[] = [Buffer.from(`${MAGIC} ${FORMAT_VERSION}\nheader ${JSON.stringify(header)}\n`)];
  for (const [name, json] of sections) pieces.push(Buffer.from(`${name} `), json, NEWLINE);
  const bytes = Buffer.concat([...pieces, Buffer.alloc(MAC_LINE_BYTES + CRC_LINE_BYTES)]);
  const crcAt = bytes.length - CRC_LINE_BYTES;
  const macAt = crcAt - MAC_LINE_BYTES;
  bytes.write(`mac ${macOf(bytes.subarray(0, macAt)).toString('hex')}\n`, macAt);
  bytes.write(crcLine(bytes.subarray(0, crcAt)), crcAt);
  return bytes;
}

export function parseSection(path: string, json: Buffer | undefined): unknown {
  try {
    return JSON.parse(json?.toString() ?? '');
  } catch {
    throw damaged(path, 'a section is missing or is not JSON');
  }
}

/** The checksum tells damage from a wrong passphrase, and lets a locked read notice it. The MAC is the defence. */
const crcLine = (bytes: Buffer): string => `crc ${crc32(bytes).toString(16).padStart(8, '0')}\n`;

function checkHeader(path: string, parsed: unknown): Header {
  const { kdf, key } = (parsed ?? {}) as Partial<Header>;
  const hasSalt = typeof kdf?.salt === 'string' && /^[\w+/]{22}==$/.test(kdf.salt);
  if (kdf?.algorithm !== 'argon2id' || typeof key !== 'string' || !hasSalt) {
    throw damaged(path, 'its header is incomplete');
  }
  const within = (field: keyof KdfCost, least: number): boolean =>
    Number.isInteger(kdf[field]) && kdf[field] >= least && kdf[field] <= MAX_COST[field];
  if (!within('passes', 1) || !within('lanes', 1) || !within('memory_kib', 8 * kdf.lanes)) {
    throw damaged(path, 'its key derivation cost is out of range');
  }
  return { kdf, key };
}
