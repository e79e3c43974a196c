// The rest of a value that was cut in two: by a frame, by the columns of a dump, or by output on the other stream.
// It is too short to be a piece by itself, so it is looked for only near a piece that it would complete.
import { FOLDS } from './encodings.js';
import type { Report } from './match.js';
import type { PieceIndex, Spelling } from './piece-index.js';
import type { Run } from './pieces.js';
import type { View } from './view.js';

/** Any remainder is taken within a line or two of its piece. Further off, it must be longer or start a line. */
export const NEAR = 200;
const FAR = 16 * 1024;
const TELLING_LENGTH = 4;
const MOST_EXPECTED = 16;

interface Expected {
  readonly spelling: Spelling;
  /** Where the remainder starts in the index's text. */
  readonly from: number;
  /** Where its piece ends in the view, and where to go on looking. */
  readonly after: number;
  next: number;
}

const isAlphanumeric = (byte = 0): boolean =>
  (byte >= 0x30 && byte <= 0x39) || ((byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a);

export class Remainders {
  /** By where each starts in the index's text. */
  private readonly expected = new Map<number, Expected>();

  constructor(
    private readonly index: PieceIndex,
    private readonly view: View,
    private readonly report: Report,
  ) {}

  expect(run: Run, spelling: Spelling): void {
    if (run.from > spelling.start) this.lookBehind(run, spelling);
    let from = run.to;
    while (from < spelling.end && this.index.text[from] === 0x20) from++;
    // A run that ends with the view may still grow, and is then found again.
    if (from === spelling.end || (run.end === this.view.end && !this.view.gaps.isGapAt(run.end))) return;
    const earlier = this.expected.get(from);
    if (earlier?.after === run.end) return;
    const replaced = earlier ?? (this.expected.size >= MOST_EXPECTED ? this.expected.values().next().value : undefined);
    if (replaced) {
      this.expected.delete(replaced.from);
      this.lookAhead(replaced, run.start, false);
    }
    this.expected.set(from, { spelling, from, after: run.end, next: run.end });
  }

  /** `isAtEnd` says that nothing follows, or nothing for now. */
  search(isAtEnd: boolean): void {
    for (const each of this.expected.values())
      if (this.lookAhead(each, this.view.end, isAtEnd)) this.expected.delete(each.from);
  }

  /** Returns whether the search is over. */
  private lookAhead(expected: Expected, until: number, isAtEnd: boolean): boolean {
    const { view } = this;
    const { text } = this.index;
    const { spelling, from, after } = expected;
    const fold = FOLDS[spelling.kind];
    const last = Math.min(until, after + FAR);
    for (let at = Math.max(expected.next, view.base + 1); at < last; at++) {
      if (fold[view.bytes[at - view.base]!] !== text[from] || !this.isEdge(at, at - 1)) continue;
      let length = 1;
      while (
        from + length < spelling.end &&
        at + length < view.end &&
        fold[view.bytes[at - view.base + length]!] === text[from + length]
      )
        length++;
      if (at + length === view.end && !isAtEnd && !view.gaps.isGapAt(view.end)) {
        expected.next = at;
        return false;
      }
      const isComplete = from + length === spelling.end;
      const isClosed = at + length === view.end || this.isEdge(at + length, at + length) || spelling.kind !== 'raw';
      const isTelling = length >= TELLING_LENGTH * (spelling.kind === 'hex' ? 2 : 1);
      if (
        isTelling
          ? !isComplete && !isClosed
          : !isComplete || !isClosed || (at - after > NEAR && !view.gaps.hasBreak(at))
      )
        continue;
      while (text[from + length - 1] === 0x20) length--;
      this.report(at, at + length, spelling.part.owner, 'piece');
      // A narrow frame cuts a value more than once.
      this.expect({ start: at, end: at + length, from: spelling.start, to: from + length }, spelling);
      return true;
    }
    expected.next = Math.max(expected.next, last);
    return last === after + FAR;
  }

  /** The start of the value, on the line before. It is hidden only if it has not gone out yet. */
  private lookBehind(run: Run, { start, kind, part, least }: Spelling): void {
    const { view } = this;
    const { text } = this.index;
    let to = run.from;
    while (to > start && text[to - 1] === 0x20) to--;
    const length = to - start;
    if (length < 2 || length >= 2 * least) return;
    for (let at = run.start - length - 1; at >= Math.max(view.base, run.start - NEAR); at--) {
      let same = 0;
      while (same < length && FOLDS[kind][view.bytes[at - view.base + same]!] === text[start + same]) same++;
      if (same < length || !this.isEdge(at + length, at + length)) continue;
      if (length >= TELLING_LENGTH || this.isEdge(at, at - 1)) return this.report(at, at + length, part.owner, 'piece');
    }
  }

  /** Whether a word can start or end at `at`, going by the byte that would be outside it. */
  private isEdge(at: number, outside: number): boolean {
    return !isAlphanumeric(this.view.bytes[outside - this.view.base]) || this.view.gaps.isGapAt(at);
  }
}
