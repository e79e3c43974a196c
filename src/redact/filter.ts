import type { Pattern } from './automaton.js';
import { WORDS } from './workspace.js';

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
    // From 8 KiB to 512 KiB: a larger table loses more to the processor's cache than it gains.
    this.shift = Math.max(10, Math.min(16, Math.clz32(patterns.length * this.stride * BITS_PER_GRAM)));
    this.bits = new Int32Array(1 << (27 - this.shift));
    const start = Buffer.alloc(FILTER_REACH);
    const words = new DataView(start.buffer, start.byteOffset);
    for (const { bytes } of patterns) {
      start.write(bytes, 'latin1');
      for (let at = 0; at < this.stride; at++) {
        const first = words.getInt32(at, true);
        const hash = gram === 8 ? wideHash(first, words.getInt32(at + 4, true)) : narrowHash(first, this.mask);
        this.set(hash >>> this.shift);
        this.set(rehash(hash) >>> this.shift);
      }
    }
  }

  /** The first position in the workspace, from `from` on, within `stride` bytes of which a pattern may start. */
  next(from: number, end: number): number {
    const { bits, shift, stride, mask, gram } = this;
    const last = end - Math.max(4, gram);
    for (let at = from + stride - 1; at <= last; at += stride) {
      at = gram === 8 ? skipWide(bits, shift, stride, at, last) : skipNarrow(bits, shift, stride, mask, at, last);
      if (at > last) break;
      const hash = gram === 8 ? wideHashAt(at) : narrowHash(WORDS.getInt32(at, true), mask);
      if (bitOf(bits, hash >>> shift) & bitOf(bits, rehash(hash) >>> shift) & 1) return at - stride + 1;
    }
    return end;
  }

  private set(bit: number): void {
    this.bits[bit >>> 5]! |= 1 << bit;
  }
}

const narrowHash = (word: number, mask: number): number => Math.imul(word & mask, MIX_FIRST);

const wideHash = (first: number, second: number): number => Math.imul(first, MIX_FIRST) ^ Math.imul(second, MIX_SECOND);

const rehash = (hash: number): number => Math.imul(hash ^ (hash >>> 15), MIX_SECOND);

const wideHashAt = (at: number): number => wideHash(WORDS.getInt32(at, true), WORDS.getInt32((at + 4) | 0, true));

/** The bit is the result's lowest. */
const bitOf = (bits: Int32Array, bit: number): number => bits[bit >>> 5]! >> bit;

// The two loops where the time goes. Each passes samples, several to a branch, until one of them sets the first of its
// two bits. They may read past `last`, which the workspace has room for. The `| 0`s spare V8 its overflow checks.

function skipWide(bits: Int32Array, shift: number, stride: number, at: number, last: number): number {
  for (shift |= 0, stride |= 0, at |= 0, last |= 0; at <= last; at = (at + stride + stride) | 0) {
    const first = bitOf(bits, wideHashAt(at) >>> shift);
    const second = bitOf(bits, wideHashAt((at + stride) | 0) >>> shift);
    if ((first | second) & 1) return at + (~first & 1) * stride;
  }
  return at;
}

function skipNarrow(bits: Int32Array, shift: number, stride: number, mask: number, at: number, last: number): number {
  for (shift |= 0, stride |= 0, mask |= 0, at |= 0, last |= 0; at <= last; at = (at + stride + stride) | 0) {
    const first = bitOf(bits, narrowHash(WORDS.getInt32(at, true), mask) >>> shift);
    const second = bitOf(bits, narrowHash(WORDS.getInt32((at + stride) | 0, true), mask) >>> shift);
    if ((first | second) & 1) return at + (~first & 1) * stride;
  }
  return at;
}
