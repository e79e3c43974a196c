import type { Gaps } from './gaps.js';
import { type PatternSet, Scanner } from './scanner.js';
import { ColourlessView, mayHaveColourCode, UnwrappedView } from './views.js';
import { loadPiece, PIECE_BYTES } from './workspace.js';

export interface Patterns {
  /** Found as they are, and with colour codes inside. */
  readonly exact: PatternSet;
  /** Found with colour codes, line ends and indentation inside. */
  readonly wrapping: PatternSet;
}

/** A range of stream offsets that holds a form of a secret. */
export interface Match {
  readonly start: number;
  readonly end: number;
  readonly name: string;
  /** Whether bytes that are not the secret's own, such as colour codes, lie within. */
  readonly interrupted: boolean;
}

/** A scanner over one view of the stream, speaking in the stream's own offsets. */
class Lane {
  readonly scanner: Scanner;

  constructor(
    set: PatternSet,
    private readonly gaps: readonly Gaps[],
    found: (match: Match) => void,
  ) {
    this.scanner = new Scanner(set, (from, to, name) => {
      const start = this.toSource(from);
      const end = this.toSource(to - 1) + 1;
      found({ start, end, name, interrupted: end - start > to - from });
    });
  }

  /** Where the last `count` bytes of the view start. */
  startOfLast(count: number): number {
    return count === 0 ? Infinity : this.toSource(this.scanner.position - count);
  }

  get unfinishedFrom(): number {
    return this.startOfLast(this.scanner.unfinished);
  }

  private toSource(offset: number): number {
    for (const gaps of this.gaps) offset = gaps.toSource(offset);
    return offset;
  }
}

/** Finds the byte ranges of a stream that hold a pattern, however the stream is cut into chunks. */
export class Matcher {
  /** How many bytes it has been given. */
  position = 0;
  private readonly colourless = new ColourlessView();
  private readonly unwrapped = new UnwrappedView();
  private readonly lanes: [raw: Lane, plain: Lane, joined: Lane];

  /** `found` gets matches in no particular order, and may get one twice. */
  constructor(
    private readonly patterns: Patterns,
    found: (match: Match) => void,
  ) {
    this.lanes = [
      // The raw bytes are searched too, since a secret can overlap what looks like a colour code.
      new Lane(patterns.exact, [], found),
      new Lane(patterns.exact, [this.colourless.gaps], found),
      new Lane(patterns.wrapping, [this.unwrapped.gaps, this.colourless.gaps], found),
    ];
  }

  scan(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) this.scanPiece(chunk.subarray(at, at + PIECE_BYTES), false);
  }

  end(): void {
    this.scanPiece(Buffer.alloc(0), true);
    this.acceptUndecided();
  }

  /** Takes a token at the very end of the stream so far for a whole one. */
  acceptUndecided(): void {
    for (const lane of this.lanes) lane.scanner.acceptUndecided();
  }

  /** Every match that starts before this offset has been reported. */
  get settledUntil(): number {
    return Math.min(this.position - this.colourless.undecided.length, ...this.lanes.map((lane) => lane.unfinishedFrom));
  }

  /** How far the stream can be shown, from `shown` on, without showing more than any pattern's allowance. */
  allowedUntil(shown: number): number {
    const limits = this.lanes.map((lane) =>
      lane.startOfLast(1) < shown ? Infinity : lane.startOfLast(lane.scanner.pastAllowance),
    );
    return Math.min(this.position, ...limits);
  }

  /** Gives up the matches in progress that colour codes or blank lines have stretched. */
  abandonStretched(): void {
    for (const lane of this.lanes.slice(1)) lane.scanner.reset();
  }

  private scanPiece(piece: Buffer, isLast: boolean): void {
    const [raw, plain, joined] = this.lanes;
    const inStep = raw.unfinishedFrom === plain.unfinishedFrom && raw.scanner.isInStepWith(plain.scanner);
    const span = loadPiece(piece);
    const colourless = this.colourless.take(span, mayHaveColourCode(span), isLast);
    raw.scanner.scan(span);
    if (inStep && colourless === span) plain.scanner.copy(raw.scanner, piece.length);
    else plain.scanner.scan(colourless);
    joined.scanner.scan(this.unwrapped.take(colourless, this.patterns.wrapping.shortestAscii));
    this.position += piece.length;

    const joinedFrom = joined.scanner.position - Math.max(1, joined.scanner.unfinished);
    const plainFrom = plain.scanner.position - Math.max(1, plain.scanner.unfinished);
    this.unwrapped.gaps.forgetBefore(joinedFrom);
    const joinedNeeds = joined.scanner.unfinished > 0 ? this.unwrapped.gaps.toSource(joinedFrom) : plainFrom;
    this.colourless.gaps.forgetBefore(Math.min(plainFrom, joinedNeeds));
  }
}
