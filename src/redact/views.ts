import { Gaps } from './gaps.js';

/** The most that a view takes at once; small enough to stay in the processor's cache between passes. */
export const VIEW_BYTES = 64 * 1024;

const ESCAPE = 0x1b;
const MAX_CODE_BYTES = 64;
const UNFINISHED = -1;

/** The codes that `ColourlessView` leaves out. */
// eslint-disable-next-line no-control-regex
export const COLOUR_CODES = /\x1b(?:\[[0-9:;]{0,61}[mK]|\(B)/g;

/** A stream with some bytes left out. What `take` returns is valid until the next call. */
abstract class View {
  readonly gaps = new Gaps();
  protected position = 0;
  protected readonly output = Buffer.allocUnsafeSlow(VIEW_BYTES + MAX_CODE_BYTES + 8);
  protected readonly outputWords = wordsOf(this.output);

  abstract take(bytes: Buffer): Buffer;
}

/** The stream without its colour codes. */
export class ColourlessView extends View {
  /** The start of what may be a colour code, which is not part of the view yet. */
  undecided: Buffer = Buffer.alloc(0);

  take(chunk: Buffer, isLast = false): Buffer {
    if (this.undecided.length === 0 && !chunk.includes(ESCAPE)) {
      this.position += chunk.length;
      return chunk;
    }
    const bytes = this.undecided.length === 0 ? chunk : Buffer.concat([this.undecided, chunk]);
    const { output, outputWords, gaps, position } = this;
    const words = wordsOf(bytes);
    const end = bytes.length;
    let at = 0;
    let size = 0;
    while (at < end) {
      const copied = copyUntilBelow(words, at, outputWords, size, 0x1c1c1c1c);
      at += copied;
      size += copied;
      if (at === end) break;
      const length = bytes[at] === ESCAPE ? colourCodeLength(bytes, at) : 0;
      if (length === UNFINISHED && !isLast) break;
      if (length > 0) {
        gaps.add(position + size, length);
        at += length;
      } else {
        output[size++] = bytes[at++]!;
      }
    }
    this.undecided = Buffer.from(bytes.subarray(at));
    this.position += size;
    return output.subarray(0, size);
  }
}

/** The stream without its line ends and the indentation after them. */
export class UnwrappedView extends View {
  private afterLineEnd = false;

  /** What this view makes of a whole text. */
  static of(text: string): string {
    return text.replace(/[\r\n][\r\n \t]*/g, '');
  }

  take(bytes: Buffer): Buffer {
    const { output, outputWords, gaps, position } = this;
    const words = wordsOf(bytes);
    const end = bytes.length;
    let { afterLineEnd } = this;
    let at = 0;
    let size = 0;
    while (at < end) {
      if (afterLineEnd) {
        const from = at;
        while (at < end && isBlank(bytes[at]!)) at++;
        gaps.add(position + size, at - from);
        if (at === end) break;
      }
      const copied = copyUntilBelow(words, at, outputWords, size, 0x0e0e0e0e);
      at += copied;
      size += copied;
      afterLineEnd = at < end && isLineEnd(bytes[at]!);
      if (at < end && !afterLineEnd) output[size++] = bytes[at++]!;
    }
    this.afterLineEnd = afterLineEnd;
    this.position += size;
    return output.subarray(0, size);
  }
}

const wordsOf = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

const isLineEnd = (byte: number): boolean => byte === 0x0a || byte === 0x0d;

const isBlank = (byte: number): boolean => isLineEnd(byte) || byte === 0x20 || byte === 0x09;

/** Copies four bytes at a time up to a byte below the one repeated in `limits`, or nearly to the end. Returns how many. */
function copyUntilBelow(source: DataView, from: number, target: DataView, to: number, limits: number): number {
  const last = source.byteLength - 4;
  let at = from;
  for (; at <= last; at += 4, to += 4) {
    const word = source.getInt32(at, true);
    target.setInt32(to, word, true);
    const below = (word - limits) & ~word & 0x80808080;
    if (below !== 0) return at - from + ((31 - Math.clz32(below & -below)) >> 3);
  }
  return at - from;
}

/** The length of the colour code at an escape byte: 0 if there is none. */
function colourCodeLength(bytes: Buffer, start: number): number {
  const end = bytes.length;
  if (start + 1 === end) return UNFINISHED;
  const kind = bytes[start + 1];
  if (kind === 0x28) return start + 2 === end ? UNFINISHED : bytes[start + 2] === 0x42 ? 3 : 0;
  if (kind !== 0x5b) return 0;
  for (let at = start + 2; at < start + MAX_CODE_BYTES; at++) {
    if (at === end) return UNFINISHED;
    const byte = bytes[at]!;
    if (byte < 0x30 || byte > 0x3b) return byte === 0x6d || byte === 0x4b ? at + 1 - start : 0;
  }
  return 0;
}
