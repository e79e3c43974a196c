import { isUtf8 } from 'node:buffer';
import { START_LENGTH } from './analysis/analysis.js';
import { markerFor } from './marker.js';
import type { Patterns } from './patterns.js';
import { BETWEEN_STRETCHES, markerOfWidth, Screen } from './screen.js';
import { byPrecedence, type Match } from './search/match.js';
import { Matcher, PIECE_LOOK_BACK } from './search/matcher.js';
import { BLOCK_BYTES } from './search/workspace.js';

/** Only terminal codes or blank lines without end can stretch a match by this much. */
const MAX_STRETCH = 8 * 1024 * 1024;
/** Nor do more matches than this wait for the end of a large value. */
const MOST_WAITING = 4000;
/** Of what has gone out, enough to find a match that started in it. */
const RECENT_BYTES = 1024;
const RECENT_PIECES = 32;
const MOST_PIECES = 64;
const JOINED_BYTES = 2048;
const MAX_ALLOWANCE = 8;

export interface RedactorOptions {
  readonly markerOf?: (name: string) => string;
  /** Called where one secret starts inside another, and ends after it. */
  readonly onOverlap?: () => void;
  readonly isTerminal?: boolean;
  /** Whether a program reads that terminal key by key, as a line editor does. */
  readonly isReadingKeys?: () => boolean;
}

/**
 * Replaces every match in a byte stream with a marker; all other bytes pass unchanged and in order.
 * It holds back as many bytes as a match can be long, whatever they are, unless the caller lets out more: see pace.ts.
 * The returned buffers may be slices of the chunk just given, but nothing of a chunk is kept, so it can be reused.
 */
export class Redactor {
  /** The secrets that it has hidden. */
  readonly hidden = new Set<string>();
  /** Whether the stream holds bytes that text would not. */
  binary = false;
  /** How much of the stream has gone out. */
  done = 0;

  private readonly matcher: Matcher;
  /** On a terminal, a second one reads the stream as vim means it. A given value needs none, since its pieces are found. */
  private readonly matchers: Matcher[];
  private readonly screen?: Screen;
  private matches: Match[] = [];
  private foundCount = 0;
  /** The bytes from offset `done` on, and those that went out last. */
  private held: Buffer[] = [];
  private recent: Buffer[] = [];
  private lastHidden?: { name: string; end: number };

  constructor(
    readonly patterns: Patterns,
    private readonly options: RedactorOptions = {},
  ) {
    const found = (match: Match): void => {
      this.matches.push(match);
      this.foundCount++;
    };
    this.matcher = new Matcher(patterns, found);
    this.matchers = [
      this.matcher,
      ...(options.isTerminal && patterns.hasNotGiven ? [new Matcher(patterns, found, true)] : []),
    ];
    if (options.isTerminal) this.screen = new Screen();
  }

  /** How many bytes it has been given. */
  get position(): number {
    return this.matcher.position;
  }

  /** The stream goes out up to `until`, and by default as far as no later byte can change anything. */
  write(chunk: Buffer, until = 0): Buffer[] {
    if (chunk.length === 0) return [];
    const output: Buffer[] = [];
    const foundBefore = this.foundCount;
    // A block at a time, so that a stream of nothing but secrets has few matches in memory at once.
    for (let at = 0; at < chunk.length; at += BLOCK_BYTES) {
      const block = chunk.subarray(at, at + BLOCK_BYTES);
      for (const each of this.matchers) each.scan(block);
      this.held.push(block);
      if (this.matches.length > MOST_WAITING) output.push(...this.releaseOlderMatches());
    }
    this.matcher.catchUp();
    this.binary ||= chunk.includes(0) || (this.foundCount > foundBefore && looksBinary(chunk));
    output.push(
      ...this.advance(Math.max(until, this.matcher.settledUntil, this.position - this.patterns.longest - MAX_STRETCH)),
    );
    this.keepHeld(chunk.length);
    return output;
  }

  /** Lets the stream out up to `until`, after a silence. If a match is completed later, its rest is still hidden. */
  release(until = this.position): Buffer[] {
    if (until === this.position) for (const each of this.matchers) each.acceptUndecided();
    return this.advance(until);
  }

  /** The stream is complete, so what is held is no secret. */
  end(): Buffer[] {
    for (const each of this.matchers) each.end();
    return this.advance(this.position);
  }

  /** The stream is cut off while its writer goes on, so the start of a given value at its end becomes a marker too. */
  cutShort(): Buffer[] {
    const output = this.release(this.safeUntil);
    this.hide({ start: this.done, end: this.position, kind: 'whole' }, '…', output);
    return output;
  }

  /** If the stream so far ends in the start of a given value, where its first quarter, or 8 bytes, ends. */
  get safeUntil(): number {
    const { view } = this.matcher;
    if (view.gaps.hasBreak(view.end)) return this.position;
    const tail = view.text(view.end - START_LENGTH, view.end);
    let excess = 0;
    for (const start of this.patterns.starts) {
      const allowance = Math.min(MAX_ALLOWANCE, start.length >> 2);
      for (
        let at = tail.indexOf(start[0]!);
        at !== -1 && tail.length - at > allowance + excess;
        at = tail.indexOf(start[0]!, at + 1)
      )
        if (tail.length - at < start.length && start.startsWith(tail.slice(at))) excess = tail.length - at - allowance;
    }
    return excess === 0 ? this.position : this.matcher.offsetOfLast(excess);
  }

  /** What another redactor needs to go on from here: give it `before` by `skip`, then `held` by `write`. */
  suspend(): { before: Buffer; held: Buffer } {
    return { before: Buffer.concat(this.recent), held: Buffer.concat(this.held) };
  }

  /** Takes in bytes that have been dealt with already. */
  skip(before: Buffer): void {
    for (const each of this.matchers) each.scan(before);
    this.matcher.catchUp();
    this.done += before.length;
  }

  private releaseOlderMatches(): Buffer[] {
    this.matcher.catchUp();
    const firstKept = this.matches.sort(byPrecedence).at(-MOST_WAITING / 2)!;
    return this.advance(Math.min(this.matcher.offsetOfLast(PIECE_LOOK_BACK), firstKept.start));
  }

  /** Copies what is still held of the last `count` bytes. Small writes are joined, so that the list stays short. */
  private keepHeld(count: number): void {
    const rest: Buffer[] = [];
    for (
      let left = count;
      this.held.length > 0 && (left > 0 || (left === 0 && this.held.at(-1)!.length < JOINED_BYTES));
      left -= rest[0]!.length
    )
      rest.unshift(this.held.pop()!);
    if (rest.length > 0) this.held.push(Buffer.concat(rest));
  }

  private advance(until: number): Buffer[] {
    const output: Buffer[] = [];
    const from = this.done;
    if (this.matches.length > 0) {
      const sorted = this.matches.sort(byPrecedence);
      this.matches = [];
      for (const match of sorted) {
        if (match.start < Math.max(until, this.done)) this.hide(match, this.patterns.names[match.owner]!, output);
        else if (match.end > (this.matches.at(-1)?.end ?? 0)) this.matches.push(match);
      }
    }
    this.pass(until, output);
    // Many small buffers cost far more memory than their bytes, for as long as a write takes.
    if (output.length > MOST_PIECES) output.splice(0, Infinity, Buffer.concat(output));
    if (this.done > from)
      this.recent = [
        Buffer.concat(this.recent.slice(-RECENT_PIECES).map((piece) => piece.subarray(-RECENT_BYTES))).subarray(
          -RECENT_BYTES,
        ),
      ];
    return output;
  }

  private hide({ start, end, kind }: Omit<Match, 'owner'>, name: string, output: Buffer[]): void {
    if (end <= this.done) return;
    this.pass(start, output);
    const last = this.lastHidden;
    const overlaps = last?.end === this.done && start < this.done;
    if (overlaps && last.name !== name) this.options.onOverlap?.();
    let isMarked = overlaps && last.name === name;
    this.lastHidden = { name, end };
    this.hidden.add(name);
    // The even stretches are visible, and the odd ones are the line ends and terminal codes between them.
    const stretches = this.take(end)
      .map((piece) => piece.toString('latin1'))
      .join('')
      .split(BETWEEN_STRETCHES);
    // A REPL lays out the line that is being edited, and not the finished lines of its results.
    const isLaidOut =
      this.screen?.isLaidOut || (this.options.isReadingKeys?.() && !this.held.some((piece) => piece.includes(0x0a)));
    for (const [index, stretch] of stretches.entries()) {
      if (index % 2 === 1) {
        // A whole value becomes one marker. Codes stay, or a colour that ended inside the secret would run on.
        const kept = isLaidOut || kind === 'piece' ? stretch : stretch.replace(/[\r\n][\r\n \t]*/g, '');
        const bytes = Buffer.from(kept, 'latin1');
        output.push(this.screen?.pass(bytes) ?? bytes);
        isMarked &&= !(isLaidOut ? /[\r\n\b]|[A-JL-Z]/ : /[\r\n]/).test(kept.replaceAll('(B', ''));
      } else if (stretch !== '') {
        if (isLaidOut) {
          const width = stretch.replace(/[\x80-\xbf]/g, '').length;
          const shown = isMarked ? ' '.repeat(width) : markerOfWidth(name, width);
          this.screen?.cover(Buffer.from(stretch, 'latin1'), shown);
          output.push(Buffer.from(shown));
        } else if (!isMarked) output.push(Buffer.from((this.options.markerOf ?? markerFor)(name)));
        isMarked = true;
      }
    }
  }

  private pass(until: number, output: Buffer[]): void {
    for (const piece of this.take(until)) output.push(this.screen?.pass(piece) ?? piece);
  }

  private take(until: number): Buffer[] {
    const taken: Buffer[] = [];
    let whole = 0;
    while (this.done < until) {
      const piece = this.held[whole]!;
      const length = Math.min(piece.length, until - this.done);
      taken.push(piece.subarray(0, length));
      this.recent.push(taken.at(-1)!);
      this.done += length;
      if (length === piece.length) whole++;
      else this.held[whole] = piece.subarray(length);
    }
    if (whole > 0) this.held.splice(0, whole);
    return taken;
  }
}

/** Binary data without a NUL: neither UTF-8 nor, given its control bytes, text in an older encoding. */
const looksBinary = (chunk: Buffer): boolean => !isUtf8(chunk) && chunk.some((byte) => byte < 0x07);
