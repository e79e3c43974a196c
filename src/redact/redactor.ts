import { isUtf8 } from 'node:buffer';
import { markerFor } from './marker.js';
import { type Match, Matcher, type Patterns } from './matcher.js';
import { COLOUR_CODES } from './views.js';

/** Only colour codes or blank lines without end can stretch a match this far. */
const MAX_HELD_BYTES = 8 * 1024 * 1024;
const RECENT_BYTES = 256;
const RECENT_PIECES = 32;

/**
 * Replaces every match in a byte stream with a marker; all other bytes pass unchanged and in order.
 * The returned buffers may be slices of the chunk just given, but nothing of a chunk is kept, so it can be reused.
 */
export class Redactor {
  /** The secrets that it has hidden. */
  readonly hidden = new Set<string>();
  /** Whether the stream holds bytes that text would not. */
  binary = false;

  private readonly matcher: Matcher;
  private readonly markers = new Map<string, Buffer>();
  private matches: Match[] = [];
  /** The bytes from offset `done` on. */
  private held: Buffer[] = [];
  private done = 0;
  private lastHidden?: Match;
  /** The last bytes before `done`, which a match that is not yet complete may start in. */
  private recent: Buffer = Buffer.alloc(0);
  private readonly taken: Buffer[] = [];

  constructor(
    patterns: Patterns,
    private readonly markerOf: (name: string) => string = markerFor,
  ) {
    this.matcher = new Matcher(patterns, (match) => this.matches.push(match));
  }

  get isHolding(): boolean {
    return this.done < this.matcher.position;
  }

  /** With `until`, the caller decides up to which offset the stream goes out, and a match has no say in that. */
  write(chunk: Buffer, until?: number): Buffer[] {
    if (chunk.length === 0) return [];
    const waiting = this.matches.length;
    this.matcher.scan(chunk);
    this.binary ||= chunk.includes(0) || (this.matches.length > waiting && looksBinary(chunk));
    this.held.push(chunk);
    if (this.matcher.position - this.matcher.settledUntil > MAX_HELD_BYTES) this.matcher.abandonStretched();
    const output = this.advance(until ?? this.matcher.settledUntil);
    const rest = this.held.pop();
    if (rest) this.held.push(Buffer.from(rest));
    return output;
  }

  /** Lets out what may be shown after silence. The rest of a secret is still hidden when it follows. */
  release(): Buffer[] {
    this.matcher.acceptUndecided();
    const first = this.advance(this.matcher.allowedUntil(this.done));
    // Hiding a match can leave only a line end or a colour code, which need not wait.
    return first.concat(this.advance(this.matcher.allowedUntil(this.done)));
  }

  /** The stream is complete, so what is held is no secret. */
  end(): Buffer[] {
    this.matcher.end();
    return this.advance(this.matcher.position);
  }

  /** The stream is cut off while its writer goes on, so what is held may be half of a secret. */
  cutShort(): Buffer[] {
    const output = this.release();
    const { done, matcher } = this;
    this.hide({ start: done, end: matcher.position, name: '…', interrupted: false }, output);
    return output;
  }

  /** What another redactor needs to go on from here: give it `before` by `skip`, then `held` by `write`. */
  suspend(): { before: Buffer; held: Buffer } {
    return { before: this.recent, held: Buffer.concat(this.held) };
  }

  /** Takes in bytes that have been dealt with already. */
  skip(before: Buffer): void {
    this.matcher.scan(before);
    this.done += before.length;
  }

  private advance(until: number): Buffer[] {
    const output: Buffer[] = [];
    if (this.matches.some((match) => match.start < until)) {
      const sorted = this.matches.sort((a, b) => a.start - b.start || b.end - a.end);
      this.matches = [];
      for (const match of sorted) {
        if (match.start < until) this.hide(match, output);
        else this.matches.push(match);
      }
    }
    this.takeUntil(until, output);
    this.rememberTaken();
    return output;
  }

  private rememberTaken(): void {
    if (this.taken.length === 0) return;
    const last = this.taken
      .splice(0)
      .slice(-RECENT_PIECES)
      .map((piece) => piece.subarray(-RECENT_BYTES));
    this.recent = Buffer.concat(last.length < RECENT_PIECES ? [this.recent, ...last] : last).subarray(-RECENT_BYTES);
  }

  private hide(match: Match, output: Buffer[]): void {
    const last = this.lastHidden;
    if (match.end <= this.done) return;
    this.takeUntil(match.start, output);
    if (last?.name !== match.name || last.end <= match.start) output.push(this.marker(match.name));
    this.lastHidden = match;
    const covered: Buffer[] = [];
    this.takeUntil(match.end, covered);
    // Keep colour codes, or a colour that ended inside the secret would run on.
    const codes = match.interrupted && Buffer.concat(covered).toString('latin1').match(COLOUR_CODES);
    if (codes) output.push(Buffer.from(codes.join(''), 'latin1'));
  }

  private takeUntil(until: number, into: Buffer[]): void {
    let whole = 0;
    while (this.done < until) {
      const piece = this.held[whole]!;
      const length = Math.min(piece.length, until - this.done);
      into.push(piece.subarray(0, length));
      this.taken.push(into.at(-1)!);
      this.done += length;
      if (length === piece.length) whole++;
      else this.held[whole] = piece.subarray(length);
    }
    if (whole > 0) this.held = this.held.slice(whole);
  }

  private marker(name: string): Buffer {
    this.hidden.add(name);
    const marker = this.markers.get(name) ?? Buffer.from(this.markerOf(name));
    this.markers.set(name, marker);
    return marker;
  }
}

/** Binary data without a NUL: neither UTF-8 nor, given its control bytes, text in an older encoding. */
const looksBinary = (chunk: Buffer): boolean => !isUtf8(chunk) && chunk.some((byte) => byte < 0x07);
