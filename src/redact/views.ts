import { binaryPartOf } from './binary.js';
import { Gaps } from './gaps.js';
import { BUFFER, BYTES, COLOURLESS_REGION, type Span, UNWRAPPED_REGION, WORDS } from './workspace.js';

const ESCAPE = 0x1b;
const CODE_OPENINGS = [Buffer.from('\x1b['), Buffer.from('\x1b(')];
const MAX_CODE_BYTES = 64;
const UNFINISHED = -1;

/** The codes that `ColourlessView` leaves out. */
// eslint-disable-next-line no-control-regex
export const COLOUR_CODES = /\x1b(?:\[[0-9:;]{0,61}[mK]|\(B)/g;

/** Binary data is full of escape bytes, and hardly ever has a code. */
export function mayHaveColourCode({ start, end }: Span): boolean {
  const piece = BUFFER.subarray(start, end);
  if (!piece.includes(ESCAPE)) return false;
  for (const opening of CODE_OPENINGS) {
    for (let at = piece.indexOf(opening); at !== -1; at = piece.indexOf(opening, at + 1))
      if (colourCodeLength(start + at, end) !== 0) return true;
  }
  return piece.at(-1) === ESCAPE;
}

/** A stream without its colour codes. */
export class ColourlessView {
  readonly gaps = new Gaps();
  /** The start of what may be a colour code, which is not part of the view yet. */
  undecided = new Uint8Array(0);
  private position = 0;

  /** Returns the piece itself if there is nothing to leave out. */
  take(piece: Span, mayHaveCode: boolean, isLast: boolean): Span {
    if (!mayHaveCode && this.undecided.length === 0) {
      this.position += piece.end - piece.start;
      return piece;
    }
    const { gaps } = this;
    const { end } = piece;
    const origin = this.position - COLOURLESS_REGION;
    let at = piece.start - this.undecided.length;
    let to = COLOURLESS_REGION;
    BYTES.set(this.undecided, at);
    BYTES[end] = ESCAPE; // Ends the last copy.
    for (;;) {
      const copied = copyUntil(0x1b1b1b1b, -1, at, to);
      at += copied;
      to += copied;
      if (at === end) break;
      const length = colourCodeLength(at, end);
      if (length === UNFINISHED && !isLast) break;
      if (length > 0) gaps.add(origin + to, length);
      else to++;
      at += Math.max(length, 1);
    }
    this.undecided = BYTES.slice(at, end);
    this.position = origin + to;
    return { start: COLOURLESS_REGION, end: to };
  }
}

/** A stream without its line ends and the indentation after them. */
export class UnwrappedView {
  readonly gaps = new Gaps();
  private position = 0;
  private afterLineEnd = false;

  /** What this view makes of a whole text. */
  static of(text: string): string {
    return text.replace(/[\r\n][\r\n \t]*/g, '');
  }

  /** The view also leaves out binary data in which `shortestText` ASCII bytes never come in a row. */
  take(span: Span, shortestText: number): Span {
    const origin = this.position - UNWRAPPED_REGION;
    const binary = binaryPartOf(span, shortestText);
    let to = this.copy(span.start, binary?.start ?? span.end, UNWRAPPED_REGION, origin);
    if (binary) {
      this.gaps.add(origin + to, binary.end - binary.start);
      to = this.copy(binary.end, span.end, to, origin);
    }
    this.position = origin + to;
    return { start: UNWRAPPED_REGION, end: to };
  }

  private copy(at: number, end: number, to: number, origin: number): number {
    const { gaps } = this;
    let { afterLineEnd } = this;
    const next = BYTES[end]!;
    BYTES[end] = 0x0b; // Ends the last copy, and is not blank.
    for (;;) {
      if (afterLineEnd) {
        const from = at;
        while (isBlank(BYTES[at]!)) at++;
        gaps.add(origin + to, at - from);
        if (at === end) break;
      }
      // Stops at the bytes from 8 to 15, which one test can find.
      const copied = copyUntil(0x08080808, ~0x07070707, at, to);
      at += copied;
      to += copied;
      afterLineEnd = isLineEnd(BYTES[at]!);
      if (at === end) break;
      if (!afterLineEnd) {
        at++;
        to++;
      }
    }
    BYTES[end] = next;
    this.afterLineEnd = afterLineEnd;
    return to;
  }
}

const isLineEnd = (byte: number): boolean => byte === 0x0a || byte === 0x0d;

const isBlank = (byte: number): boolean => isLineEnd(byte) || byte === 0x20 || byte === 0x09;

/** Copies up to and with the first byte whose masked bits are those in `stop`, and returns how many came before it. */
function copyUntil(stop: number, mask: number, from: number, to: number): number {
  for (let at = from | 0; ; at = (at + 8) | 0, to = (to + 8) | 0) {
    const low = WORDS.getInt32(at, true);
    const high = WORDS.getInt32((at + 4) | 0, true);
    WORDS.setInt32(to, low, true);
    WORDS.setInt32((to + 4) | 0, high, true);
    const inLow = zeroBytes((low ^ stop) & mask);
    const inHigh = zeroBytes((high ^ stop) & mask);
    if ((inLow | inHigh) !== 0) return at - from + (inLow !== 0 ? firstByte(inLow) : 4 + firstByte(inHigh));
  }
}

/** Non-zero if a byte of the word is zero; the lowest bit set is in the first such byte. */
const zeroBytes = (word: number): number => (word - 0x01010101) & ~word & 0x80808080;

const firstByte = (bits: number): number => (31 - Math.clz32(bits & -bits)) >> 3;

/** The length of the colour code at an escape byte: 0 if there is none. */
function colourCodeLength(start: number, end: number): number {
  if (start + 1 === end) return UNFINISHED;
  const kind = BYTES[start + 1];
  if (kind === 0x28) return start + 2 === end ? UNFINISHED : BYTES[start + 2] === 0x42 ? 3 : 0;
  if (kind !== 0x5b) return 0;
  for (let at = start + 2; at < start + MAX_CODE_BYTES; at++) {
    if (at === end) return UNFINISHED;
    const byte = BYTES[at]!;
    if (byte < 0x30 || byte > 0x3b) return byte === 0x6d || byte === 0x4b ? at + 1 - start : 0;
  }
  return 0;
}
