// A stream is not read byte by byte. Every `stride` bytes, the next `gram` bytes are hashed and looked up in a table of
// bits. A text of `gram + stride - 1` bytes has `stride` grams, one of which is looked at wherever the text lies.
import { BYTES, WORDS } from './workspace.js';

export interface Sampling {
  readonly gram: number;
  readonly stride: number;
  /**
   * It is for values that were not given. Its hashes are keyed, and its grams are as long as can be, so that not even the
   * time that a search takes depends on a guess of a few bytes.
   */
  readonly isKeyed?: true;
}

/** From the longest texts to the shortest, so that one short secret does not slow the search for the rest. */
export const SAMPLINGS: readonly Sampling[] = [
  { gram: 8, stride: 5 },
  { gram: 4, stride: 5 },
  { gram: 4, stride: 3 },
  { gram: 3, stride: 2 },
  { gram: 16, stride: 4, isKeyed: true },
  { gram: 12, stride: 4, isKeyed: true },
  { gram: 8, stride: 1, isKeyed: true },
  { gram: 4, stride: 1, isKeyed: true },
  { gram: 24, stride: 5, isKeyed: true },
  { gram: 8, stride: 1 },
];
/** For hex with spaces, where 16 characters would be only five bytes of the value. */
export const SPACED_HEX = 8;
/** For a large value. The search is slower, but the table needs a fifth of the grams. */
export const EVERY_BYTE = 9;
/** The samplings that share a pass: those of given values, then the keyed ones. */
export const PAIRS: readonly (readonly [long: number, short: number])[] = [
  [0, 1],
  [4, 5],
];
export const LONGEST_STRIDE = 5;

/** The index of the fastest sampling that finds a text of this length. */
export const samplingFor = (length: number, isGiven: boolean): number =>
  SAMPLINGS.findIndex(({ gram, stride, isKeyed }) => !isKeyed === isGiven && gram + stride - 1 <= length);

/** Makes capitals and small letters alike, so that hex needs one set of grams for both. */
const FOLD = 0x20202020;
const MIX_FIRST = 0x9e3779b1 | 0;
const MIX_SECOND = 0x85ebca6b | 0;

/** What each of a gram's six words is multiplied by: 0 for those that it does not have, and by 256 to drop a byte. */
export function multipliersOf(sampling: number, seed: number): Int32Array {
  const { gram, isKeyed } = SAMPLINGS[sampling]!;
  if (!isKeyed) return Int32Array.of(gram === 3 ? MIX_FIRST << 8 : MIX_FIRST, gram === 8 ? MIX_SECOND : 0, 0, 0, 0, 0);
  return Int32Array.from([0, 1, 2, 3, 4, 5], (word) =>
    4 * word < gram ? scramble(scramble(seed + word) ^ Math.floor(seed / 2 ** 32)) | 1 : 0,
  );
}

export function scramble(number: number): number {
  const mixed = Math.imul(number ^ (number >>> 16), MIX_SECOND);
  return Math.imul(mixed ^ (mixed >>> 13), MIX_FIRST);
}

/** It reads whole words, so up to a byte past the gram. */
export function hashAt(words: DataView, at: number, by: Int32Array): number {
  let hash = 0;
  for (let word = 0; word < by.length && by[word] !== 0; word++)
    hash = (hash + Math.imul(words.getInt32(at + 4 * word, true) | FOLD, by[word]!)) | 0;
  return hash;
}

const BITS_PER_GRAM = 48;
/** The top of a hash picks a word of the table, and five bits from each of these places pick two bits in that word. */
const FIRST_BIT = 9;
const SECOND_BIT = 4;

/** One reading of a block, for tables that have the same stride. */
export interface Pass {
  readonly tables: readonly GramTable[];
  /** The first sample in the workspace, from `at` on, that may be in one of them. It is past `last` if there is none. */
  skip(at: number, last: number): number;
}

/** Numbers by the hash of a gram. The one that was added last comes first. */
export class GramTable implements Pass {
  readonly tables = [this];
  readonly gram: number;
  readonly stride: number;
  readonly isKeyed: boolean;
  readonly multipliers: Int32Array;
  readonly values: Int32Array;
  /** For each entry, the next with a similar hash. Entries count from 1. */
  readonly next: Int32Array;
  private readonly heads: Int32Array;
  readonly bits: Int32Array;
  readonly shift: number;
  private readonly headShift: number;
  private size = 0;

  constructor(sampling: number, seed: number, capacity: number) {
    ({ gram: this.gram, stride: this.stride } = SAMPLINGS[sampling]!);
    this.isKeyed = SAMPLINGS[sampling]!.isKeyed ?? false;
    this.multipliers = multipliersOf(sampling, seed);
    // From 8 KiB to 1 MiB: a larger table loses more to the processor's cache than it gains.
    this.shift = 5 + Math.max(9, Math.min(16, Math.clz32(Math.min(capacity, 1 << 20) * BITS_PER_GRAM)));
    this.bits = new Int32Array(1 << (32 - this.shift));
    this.headShift = Math.min(24, Math.clz32(capacity) + 1);
    this.heads = new Int32Array(1 << (32 - this.headShift));
    [this.values, this.next] = [new Int32Array(capacity + 1), new Int32Array(capacity + 1)];
  }

  add(hash: number, value: number): void {
    const bucket = hash >>> this.headShift;
    this.bits[hash >>> this.shift]! |= (1 << (hash >> FIRST_BIT)) | (1 << (hash >> SECOND_BIT));
    this.values[++this.size] = value;
    this.next[this.size] = this.heads[bucket]!;
    this.heads[bucket] = this.size;
  }

  /** Adds every `step`th gram of a text under its offset. These grams have at most two words. */
  addText(words: DataView, from: number, to: number, step: number): void {
    const first = this.multipliers[0]!;
    const second = this.multipliers[1]!;
    for (let at = from; at < to; at += step)
      this.add(
        (Math.imul(words.getInt32(at, true) | FOLD, first) + Math.imul(words.getInt32(at + 4, true) | FOLD, second)) |
          0,
        at,
      );
  }

  /** The first entry that may have this hash, or 0. */
  first(hash: number): number {
    return isSet(this.bits, this.shift, hash) & 1 ? this.heads[hash >>> this.headShift]! : 0;
  }

  skip(at: number, last: number): number {
    const { bits, shift, stride, multipliers: by } = this;
    if (by[1] === 0) return skipOneWord(bits, shift, stride, at, last, by[0]!);
    if (by[2] === 0) return skipTwoWords(bits, shift, stride, at, last, by[0]!, by[1]!);
    return skipToSpacedHex(at, last);
  }
}

const LEAD_SHIFT = 11;

/**
 * The first two samplings, which have nearly all of the given values, in one pass. One bit for a sample's first word rules
 * out most. That would tell a guesser about four bytes, so it is not done for other values.
 */
export class PairPass implements Pass {
  private readonly leads = new Int32Array(1 << (27 - LEAD_SHIFT));

  constructor(readonly tables: readonly [long: GramTable, short: GramTable]) {}

  /** Must be called for every gram in the tables. */
  addLeads(words: DataView, from: number, to: number, step: number): void {
    const { leads } = this;
    for (let at = from; at < to; at += step) {
      const bit = Math.imul(words.getInt32(at, true) | FOLD, MIX_FIRST) >>> LEAD_SHIFT;
      leads[bit >>> 5]! |= 1 << bit;
    }
  }

  skip(at: number, last: number): number {
    const { 0: long, 1: short } = this.tables;
    return skipPair(this.leads, long.bits, long.shift, short.bits, short.shift, at, last);
  }
}

/** The two longest samplings for values that were not given, in one pass. */
export class KeyedPairPass implements Pass {
  constructor(readonly tables: readonly [long: GramTable, short: GramTable]) {}

  skip(at: number, last: number): number {
    const { 0: long, 1: short } = this.tables;
    return skipFourWords(long.bits, long.shift, short.bits, short.shift, at, last, long.multipliers);
  }
}

// The loops where the time goes. Each may read past `last`, which the workspace has room for.
// The `| 0`s spare V8 its overflow checks.

const wordAt = (at: number, by: number): number => Math.imul(WORDS.getInt32(at | 0, true) | FOLD, by);

/** The answer is the result's lowest bit. */
function isSet(bits: Int32Array, shift: number, hash: number): number {
  const word = bits[hash >>> shift]!;
  return (word >> (hash >> FIRST_BIT)) & (word >> (hash >> SECOND_BIT));
}

function skipPair(
  leads: Int32Array,
  long: Int32Array,
  longShift: number,
  short: Int32Array,
  shortShift: number,
  at: number,
  last: number,
): number {
  for (at |= 0, last |= 0; at <= last; at = (at + 5) | 0) {
    const lead = wordAt(at, MIX_FIRST);
    if (((leads[lead >>> (LEAD_SHIFT + 5)]! >> (lead >>> LEAD_SHIFT)) & 1) === 0) continue;
    if ((isSet(short, shortShift, lead) | isSet(long, longShift, (lead + wordAt(at + 4, MIX_SECOND)) | 0)) & 1) break;
  }
  return at;
}

function skipOneWord(bits: Int32Array, shift: number, stride: number, at: number, last: number, a: number): number {
  for (shift |= 0, stride |= 0, at |= 0, last |= 0; at <= last; at = (at + stride + stride) | 0) {
    const first = isSet(bits, shift, wordAt(at, a));
    const second = isSet(bits, shift, wordAt(at + stride, a));
    if ((first | second) & 1) return at + (~first & 1) * stride;
  }
  return at;
}

function skipTwoWords(
  bits: Int32Array,
  shift: number,
  stride: number,
  at: number,
  last: number,
  a: number,
  b: number,
): number {
  for (shift |= 0, stride |= 0, at |= 0, last |= 0; at <= last; at = (at + stride + stride) | 0) {
    const next = (at + stride) | 0;
    const first = isSet(bits, shift, (wordAt(at, a) + wordAt(at + 4, b)) | 0);
    const second = isSet(bits, shift, (wordAt(next, a) + wordAt(next + 4, b)) | 0);
    if ((first | second) & 1) return at + (~first & 1) * stride;
  }
  return at;
}

/** Its stride is one word, so each sample needs only one more. The short gram is the long one's first three words. */
function skipFourWords(
  long: Int32Array,
  longShift: number,
  short: Int32Array,
  shortShift: number,
  at: number,
  last: number,
  by: Int32Array,
): number {
  const { 0: a = 0, 1: b = 0, 2: c = 0, 3: d = 0 } = by;
  let first = WORDS.getInt32(at, true) | FOLD;
  let second = WORDS.getInt32(at + 4, true) | FOLD;
  let third = WORDS.getInt32(at + 8, true) | FOLD;
  for (longShift |= 0, shortShift |= 0, at |= 0, last |= 0; at <= last; at = (at + 4) | 0) {
    const fourth = WORDS.getInt32((at + 12) | 0, true) | FOLD;
    const hash = (Math.imul(first, a) + Math.imul(second, b) + Math.imul(third, c)) | 0;
    if ((isSet(short, shortShift, hash) | isSet(long, longShift, (hash + Math.imul(fourth, d)) | 0)) & 1) break;
    first = second;
    second = third;
    third = fourth;
  }
  return at;
}

/** This goes by the spaces alone. Four samples in a row cover the nine bytes that it looks at. */
function skipToSpacedHex(at: number, last: number): number {
  for (at |= 0, last |= 0; at <= last; at = (at + 20) | 0)
    if (unlikeSpaces(at + 15) === 0 || unlikeSpaces(at + 16) === 0 || unlikeSpaces(at + 17) === 0) break;
  return at;
}

const unlikeSpaces = (at: number): number => (BYTES[at]! ^ 0x20) | (BYTES[at + 3]! ^ 0x20) | (BYTES[at + 6]! ^ 0x20);
