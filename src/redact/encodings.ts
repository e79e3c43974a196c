// The spellings in which a piece is hidden. All parts are laid end to end and encoded at once, so an encoding is one text
// and a way to convert offsets.

export interface Encoding {
  readonly text: Buffer;
  /** The first character that no byte before this one affects. */
  readonly startOf: (byte: number) => number;
  /** The end of the characters that no byte from this one on affects. */
  readonly endOf: (byte: number) => number;
  /** The byte that a character belongs to. */
  readonly byteOf: (character: number) => number;
  /** The fewest characters that so many bytes have to themselves. */
  readonly lengthOf: (bytes: number) => number;
  /** The fewest of those that come in a row, where a dump has two spaces between its halves. Each half has one. */
  readonly unbrokenOf?: (bytes: number) => number;
  readonly kind: 'raw' | 'base64' | 'hex' | 'columns';
}

const same = (offset: number): number => offset;

export const raw = (text: Buffer): Encoding => ({
  text,
  startOf: same,
  endOf: same,
  byteOf: same,
  lengthOf: same,
  kind: 'raw',
});

/** Three bytes make four characters, so a piece has three spellings, by where it falls. */
export const base64Of = (inner: Encoding): Encoding[] =>
  [0, 1, 2].map((shift) => ({
    text: Buffer.from(Buffer.concat([Buffer.alloc(shift), inner.text]).toString('base64'), 'latin1'),
    startOf: (byte) => Math.ceil(((inner.startOf(byte) + shift) * 4) / 3),
    endOf: (byte) => Math.floor(((inner.endOf(byte) + shift) * 4) / 3),
    byteOf: (character) => inner.byteOf(Math.floor((character * 3) / 4) - shift),
    lengthOf: (bytes) => Math.floor((inner.lengthOf(bytes) * 4 - 2) / 3),
    kind: 'base64',
  }));

/** As `od -c` prints them: each in a column of four. */
export function inColumns(bytes: Buffer): Encoding {
  const text = spread(bytes, 1, '   ');
  const lengthOf = (count: number): number => 4 * count - 3;
  return {
    text,
    startOf: (byte) => 4 * byte,
    endOf: lengthOf,
    byteOf: (character) => character >> 2,
    lengthOf,
    kind: 'columns',
  };
}

interface HexLayout {
  /** How many bytes come between two separators, and where in such a group the first byte falls. */
  readonly group: number;
  readonly phase?: number;
  readonly separator?: string;
  /** As `od -x` and `hexdump` print 16-bit words. */
  readonly isSwapped?: boolean;
}

export const PLAIN_HEX: HexLayout = { group: 1 };
export const DUMP_LAYOUTS: readonly HexLayout[] = [
  ...[' ', '  ', ':', '\\x', ', 0x'].map((separator) => ({ group: 1, separator })),
  ...[0, 1].flatMap((phase) => [false, true].map((isSwapped) => ({ group: 2, phase, separator: ' ', isSwapped }))),
];

export function hexOf(bytes: Buffer, { group, phase = 0, separator = '', isSwapped }: HexLayout): Encoding {
  const padded = Buffer.concat([Buffer.alloc(phase), bytes, Buffer.alloc((phase + bytes.length) % 2)]);
  const digits = Buffer.from((isSwapped ? padded.swap16() : padded).toString('hex'), 'latin1');
  const width = 2 * group + separator.length;
  const text = separator ? spread(digits, 2 * group, separator) : digits;
  const offsetOf = (byte: number): number => 2 * byte + Math.floor(byte / group) * separator.length;
  // A swapped word is a piece's own only if both its bytes are.
  const lengthOf = (count: number): number =>
    isSwapped ? width * ((count - 1) >> 1) - 1 : 2 * count + Math.floor((count - 1) / group) * separator.length;
  return {
    text,
    startOf: (byte) => offsetOf(isSwapped ? (byte + phase + 1) & ~1 : byte + phase),
    endOf: (byte) => offsetOf((isSwapped ? (byte + phase) & ~1 : byte + phase) - 1) + 2,
    byteOf: (character) =>
      Math.floor(character / width) * group + Math.min(group - 1, (character % width) >> 1) - phase,
    lengthOf,
    unbrokenOf: separator === ' ' && group === 1 ? (count) => lengthOf(Math.ceil(count / 2)) + 1 : undefined,
    kind: 'hex',
  };
}

/** The bytes with a separator after each group of them. */
function spread(bytes: Buffer, group: number, separator: string): Buffer {
  const width = group + separator.length;
  const text = Buffer.alloc((bytes.length / group) * width, separator.padStart(width));
  for (let column = 0; column < group; column++) copyEvery(bytes, text, column, group, width);
  return text;
}

function copyEvery(source: Buffer, target: Buffer, first: number, sourceStep: number, targetStep: number): void {
  for (let from = first, to = first; from < source.length; from += sourceStep, to += targetStep)
    target[to] = source[from]!;
}

function foldOf(change: (character: string) => string): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) =>
    byte < 0x80 ? change(String.fromCharCode(byte)).charCodeAt(0) : byte,
  );
}

/** What a byte of the stream counts as. */
export const FOLDS: Record<Encoding['kind'], Uint8Array> = {
  raw: foldOf((character) => character),
  columns: foldOf((character) => character),
  base64: foldOf((character) => (character === '-' ? '+' : character === '_' ? '/' : character)),
  hex: foldOf((character) => character.toLowerCase()),
};
