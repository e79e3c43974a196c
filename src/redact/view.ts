import { BYTES_AFTER, BYTES_BEFORE, endsToken, startsToken } from './boundaries.js';
import { Gaps } from './gaps.js';
import { BYTES, MARGIN, RAW_START, VIEW_START, WORDS } from './workspace.js';

const ESCAPE = 0x1b;
const BACKSPACE = 0x08;
/** The last byte of the code with which a line editor makes room for what it pushes over the margin. */
const INSERT = 0x40;
const MAX_CODE_BYTES = 64;
const UNFINISHED = -1;

/** The terminal codes that a view leaves out, and the space and backspace with which less goes round the margin. */
// eslint-disable-next-line no-control-regex
export const TERMINAL_CODE = /(?:\x1b(?:\[[0-9:;?]{0,61}[@A-Za-z]|\(B)| \x08)/g;
const LEFT_OUT = new RegExp(`(?:[\\r\\n](?:[\\r\\n \\t]|${TERMINAL_CODE.source})*|${TERMINAL_CODE.source})`, 'g');

/**
 * A stream without its line ends, the indentation after them, and its terminal codes. Secrets are looked for here,
 * so that neither wrapping nor colouring hides one from the search. Offsets count from the start of the view.
 */
export class View {
  readonly gaps = new Gaps();
  /** The latest bytes, the first of which has the offset `base`. */
  bytes: Buffer = Buffer.allocUnsafe(1024);
  base = 0;
  end = 0;
  /** The start of what may be a terminal code, which is not part of the view yet. */
  undecided = new Uint8Array(0);
  private isAfterLineEnd = false;

  /**
   * No match starts more than `reach` bytes before the latest block. vim writes the character at the margin twice, and then moves
   * the cursor to the next row. With `dropsDoubled`, whatever looks like that is taken for it.
   */
  constructor(
    private readonly reach: number,
    private readonly dropsDoubled = false,
  ) {}

  /** What a view makes of a whole text. */
  static of(text: string): string {
    return text.replace(LEFT_OUT, '');
  }

  /** Adds a block. What that adds to the view is then also in the workspace at VIEW_START, after MARGIN older bytes. */
  take(block: Uint8Array, isLast: boolean): void {
    BYTES.set(this.undecided, RAW_START - this.undecided.length);
    BYTES.set(block, RAW_START);
    const older = this.bytes.subarray(Math.max(0, this.end - this.base - MARGIN), this.end - this.base);
    BYTES.set(older, VIEW_START - older.length);
    const length = this.strip(RAW_START - this.undecided.length, RAW_START + block.length, isLast) - VIEW_START;
    this.makeRoom(length);
    this.bytes.set(BYTES.subarray(VIEW_START, VIEW_START + length), this.end - this.base);
    this.end += length;
  }

  text(from: number, to: number): string {
    return this.bytes.toString('latin1', Math.max(0, from - this.base), Math.min(to, this.end) - this.base);
  }

  /** Whether these bytes are not part of a longer word or number. Undefined until enough of what follows is known. */
  isToken(start: number, end: number): boolean | undefined {
    const { gaps } = this;
    const token = this.text(start, end);
    let from = start;
    while (from > start - BYTES_BEFORE && from > this.base && !gaps.isGapAt(from)) from--;
    if (!startsToken(this.text(from, start), token)) return false;
    let to = end;
    while (to < end + BYTES_AFTER && to < this.end && !gaps.isGapAt(to)) to++;
    return endsToken(token, this.text(end, to) + (gaps.isGapAt(to) ? ' ' : ''));
  }

  /** Copies raw bytes of the workspace to VIEW_START, without what the view leaves out, and returns where they end. */
  private strip(at: number, end: number, isLast: boolean): number {
    const { gaps } = this;
    const origin = this.end - VIEW_START;
    let { isAfterLineEnd } = this;
    let to = VIEW_START;
    BYTES[end] = ESCAPE; // Ends the last copy.
    while (at < end) {
      const byte = BYTES[at]!;
      let length = 0;
      if (byte === ESCAPE) {
        length = codeLength(at, end);
        if (length === UNFINISHED && !isLast) break;
        if (this.dropsDoubled && to > VIEW_START && isAfterDoubled(at, length) && !gaps.isGapAt(origin + to))
          gaps.add(origin + --to, 1, 1);
        if (length > 0) gaps.add(origin + to, length, leavesCursor(at, length) ? 0 : 1);
      } else if (byte === BACKSPACE && BYTES[at - 1] === 0x20 && to > VIEW_START && !isAfterLineEnd) {
        gaps.add(origin + --to, 2, 1);
        length = 1;
      } else if (isAfterLineEnd || byte === 0x0a || byte === 0x0d) {
        while (isBlank(BYTES[at + length]!)) length++;
        if (length > 0) gaps.add(origin + to, length, 1);
        isAfterLineEnd = true;
      }
      if (length > 0) {
        at += length;
        continue;
      }
      isAfterLineEnd = false;
      BYTES[to++] = byte;
      const copied = copyText(++at, to);
      at += copied;
      to += copied;
    }
    this.undecided = BYTES.slice(at, end);
    this.isAfterLineEnd = isAfterLineEnd;
    return to;
  }

  private makeRoom(length: number): void {
    const used = this.end - this.base;
    const kept = Math.min(used, 2 * this.reach);
    this.gaps.forgetBefore(this.end - this.reach - MARGIN);
    if (used + length <= this.bytes.length) return;
    const old = this.bytes;
    if (2 * (kept + length) > old.length) this.bytes = Buffer.allocUnsafe(2 * (kept + length));
    old.copy(this.bytes, 0, used - kept, used);
    this.base = this.end - kept;
  }
}

const isBlank = (byte: number): boolean => byte === 0x0a || byte === 0x0d || byte === 0x20 || byte === 0x09;

/** Copies eight bytes at a time, up to an escape byte or one from 8 to 15, and returns how many came before that. */
function copyText(from: number, to: number): number {
  for (let at = from | 0; ; at = (at + 8) | 0, to = (to + 8) | 0) {
    const low = WORDS.getInt32(at, true);
    const high = WORDS.getInt32((at + 4) | 0, true);
    WORDS.setInt32(to, low, true);
    WORDS.setInt32((to + 4) | 0, high, true);
    // Most words hold no control byte at all, which takes less work to see.
    if ((((low - 0x20202020) & ~low) | ((high - 0x20202020) & ~high)) & 0x80808080) {
      const inLow = stopsIn(low);
      const inHigh = stopsIn(high);
      if ((inLow | inHigh) !== 0) return at - from + (inLow !== 0 ? firstByte(inLow) : 4 + firstByte(inHigh));
    }
  }
}

const stopsIn = (word: number): number => zeroBytes((word ^ 0x08080808) & ~0x07070707) | zeroBytes(word ^ 0x1b1b1b1b);

/** Non-zero if a byte of the word is zero; the lowest bit set is in the first such byte. */
const zeroBytes = (word: number): number => (word - 0x01010101) & ~word & 0x80808080;

const firstByte = (bits: number): number => (31 - Math.clz32(bits & -bits)) >> 3;

/** The length of the terminal code at an escape byte: 0 if there is none. */
function codeLength(start: number, end: number): number {
  if (start + 1 === end) return UNFINISHED;
  const kind = BYTES[start + 1];
  if (kind === 0x28) return start + 2 === end ? UNFINISHED : BYTES[start + 2] === 0x42 ? 3 : 0;
  if (kind !== 0x5b) return 0;
  for (let at = start + 2; at < start + MAX_CODE_BYTES; at++) {
    if (at === end) return UNFINISHED;
    const byte = BYTES[at]!;
    if ((byte < 0x30 || byte > 0x3b) && byte !== 0x3f)
      return byte === INSERT || ((byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a) ? at + 1 - start : 0;
  }
  return 0;
}

/** `m` sets a colour, grep follows that with `K`, and `(B` goes with it too. */
function leavesCursor(start: number, length: number): boolean {
  const last = BYTES[start + length - 1];
  return last === 0x6d || last === 0x4b || last === INSERT || BYTES[start + 1] === 0x28;
}

const isAfterDoubled = (start: number, length: number): boolean =>
  length > 0 && BYTES[start + length - 1] === 0x48 && BYTES[start - 1] === BYTES[start - 2];
