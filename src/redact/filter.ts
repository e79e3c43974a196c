import type { Pattern } from './automaton.js';

const MAX_STRIDE = 24;
const BITS_PER_GRAM = 64;
const MIX_FIRST = 0x9e3779b1 | 0;
const MIX_SECOND = 0x85ebca6b | 0;

/** A filter can miss a pattern that starts in the last this many bytes of a chunk. */
export const FILTER_REACH = MAX_STRIDE + 8;

/** Patterns are filtered in classes by length, so that one short secret does not slow the search for the rest. */
const CLASSES = [
  { from: 4, below: 7, gram: 3 },
  { from: 7, below: 14, gram: 4 },
  { from: 14, below: Infinity, gram: 8 },
];

export function buildFilters(patterns: readonly Pattern[]): Filter[] {
  return CLASSES.flatMap(({ from, below, gram }) => {
    const members = patterns.filter(({ bytes }) => bytes.length >= from && bytes.length < below);
    return members.length > 0 ? [new Filter(members, gram)] : [];
  });
}

/**
 * Skips text in which no pattern can start. It looks at one gram of bytes every `stride` bytes, in a Bloom filter of
 * the grams at each pattern's first `stride` offsets: wherever a pattern lies, one of those is looked at.
 */
export class Filter {
  readonly stride: number;
  private readonly bits: Int32Array;
  private readonly shift: number;
  private readonly mask: number;

  constructor(
    patterns: readonly Pattern[],
    private readonly gram: number,
  ) {
    this.stride = patterns.reduce((stride, { bytes }) => Math.min(stride, bytes.length - gram + 1), MAX_STRIDE);
    this.mask = gram === 3 ? 0xffffff : -1;
    this.shift = Math.max(8, Math.min(16, Math.clz32(patterns.length * this.stride * BITS_PER_GRAM)));
    this.bits = new Int32Array(1 << (27 - this.shift));
    const start = Buffer.alloc(FILTER_REACH);
    const view = new DataView(start.buffer, start.byteOffset);
    for (const { bytes } of patterns) {
      start.write(bytes, 'latin1');
      for (let at = 0; at < this.stride; at++) {
        const hash = gram === 8 ? wideHash(view, at) : narrowHash(view, at, this.mask);
        for (const bit of [hash >>> this.shift, rehash(hash) >>> this.shift]) this.bits[bit >>> 5]! |= 1 << bit;
      }
    }
  }

  /** The first position from `from` on such that a pattern may start within `stride` bytes of it, or the text's end. */
  next(text: DataView, from: number): number {
    const { stride, bits, shift, mask } = this;
    const end = text.byteLength;
    // One loop per gram width: a test inside the loop costs a fifth of the speed.
    if (this.gram === 8) {
      for (let at = from + stride - 1; at <= end - 8; at += stride) {
        if (contains(bits, shift, wideHash(text, at))) return at - stride + 1;
      }
    } else {
      for (let at = from + stride - 1; at <= end - 4; at += stride) {
        if (contains(bits, shift, narrowHash(text, at, mask))) return at - stride + 1;
      }
    }
    return end;
  }
}

const narrowHash = (text: DataView, at: number, mask: number): number =>
  Math.imul(text.getInt32(at, true) & mask, MIX_FIRST);

const wideHash = (text: DataView, at: number): number =>
  Math.imul(text.getInt32(at, true), MIX_FIRST) ^ Math.imul(text.getInt32(at + 4, true), MIX_SECOND);

const rehash = (hash: number): number => Math.imul(hash ^ (hash >>> 15), MIX_SECOND);

const isSet = (bits: Int32Array, bit: number): boolean => (bits[bit >>> 5]! & (1 << bit)) !== 0;

const contains = (bits: Int32Array, shift: number, hash: number): boolean =>
  isSet(bits, hash >>> shift) && isSet(bits, rehash(hash) >>> shift);
