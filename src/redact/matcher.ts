import { type GramTable, hashAt, type Pass } from './grams.js';
import type { Match, Report } from './match.js';
import type { Patterns } from './patterns.js';
import { LONGEST_SHORTEST_PIECE, PieceFinder } from './pieces.js';
import { View } from './view.js';
import { WholeFinder } from './wholes.js';
import { BLOCK_BYTES, VIEW_START, WORDS } from './workspace.js';

/** How far a piece, with what comes before it, can reach back from the end of what has been scanned. */
export const PIECE_REACH = 1024;
/** No more places in the given values are tried for one gram, which keeps a repetitive file from slowing the search. */
const MOST_PIECES_TRIED = 256;

/**
 * Finds the byte ranges of a stream that hold a secret, however the stream is cut into chunks. For each block:
 * 1. The view drops line ends, indentation and terminal codes.
 * 2. Each table's samples are hashed, and nearly all are ruled out by one bit.
 * 3. A sample that remains leads to a fingerprint, which is checked by its hash, or to a part, which is compared.
 * 4. What would complete a piece is looked for near it.
 */
export class Matcher {
  /** How many bytes it has been given. */
  position = 0;
  readonly view: View;
  private readonly reach: number;
  private readonly wholes: WholeFinder;
  private readonly pieces: PieceFinder;
  /** The last match, in the view, which the next may only extend. */
  private last?: Match;

  /** `found` gets matches in no particular order, and may get the same bytes more than once. */
  constructor(
    private readonly patterns: Patterns,
    private readonly found: (match: Match) => void,
    dropsDoubled = false,
  ) {
    this.reach = Math.max(patterns.longest, PIECE_REACH);
    this.view = new View(this.reach, dropsDoubled);
    const report: Report = (start, end, owner, kind) => {
      const { last } = this;
      if (last?.owner === owner && last.kind === kind && start >= last.start && start < last.end)
        return void (last.end = Math.max(last.end, end));
      this.flush();
      this.last = { start, end, owner, kind };
    };
    this.wholes = new WholeFinder(patterns, this.view, report);
    this.pieces = new PieceFinder(patterns.pieces, this.view, report);
  }

  scan(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length; at += BLOCK_BYTES) this.scanBlock(chunk.subarray(at, at + BLOCK_BYTES), false);
  }

  end(): void {
    this.scanBlock(new Uint8Array(0), true);
    this.acceptUndecided();
  }

  /** Takes the end of the stream so far for the end of a word. */
  acceptUndecided(): void {
    this.wholes.retry(true);
    this.pieces.acceptUndecided();
    this.pieces.remainders.search(true);
    this.flush();
  }

  /** Every match that starts before this offset has been reported. It depends on no secret but by their greatest length. */
  get settledUntil(): number {
    return this.offsetOfLast(this.reach);
  }

  /** Where the last `count` bytes of the view start in the stream. */
  offsetOfLast(count: number): number {
    return count >= this.view.end ? 0 : this.view.gaps.toSource(this.view.end - count);
  }

  private scanBlock(block: Uint8Array, isLast: boolean): void {
    const { view } = this;
    const before = view.end;
    view.take(block, isLast);
    this.position += block.length;
    this.wholes.retry(false);
    this.pieces.forgetEnd();
    for (const pass of this.patterns.passes) this.sample(pass, before);
    this.pieces.remainders.search(false);
    this.flush();
  }

  /** Samples lie at multiples of the stride. Those near the last block's end are taken again, for pieces that went on. */
  private sample(pass: Pass, before: number): void {
    const { tables } = pass;
    const { gram, stride, isKeyed } = tables.at(-1)!;
    const toView = before - VIEW_START;
    const earliest = Math.max(0, before - (isKeyed ? tables[0]!.gram - 1 : LONGEST_SHORTEST_PIECE));
    const last = this.view.end - toView - gram;
    for (
      let at = pass.skip(Math.ceil(earliest / stride) * stride - toView, last);
      at <= last;
      at = pass.skip(at + stride, last)
    )
      for (const table of tables) if (at + table.gram <= last + gram) this.lookUp(table, at, toView);
  }

  private lookUp(table: GramTable, at: number, toView: number): void {
    const { gram, stride, values, next } = table;
    const hash = hashAt(WORDS, at, table.multipliers);
    for (let entry = table.first(hash), tries = MOST_PIECES_TRIED; entry !== 0 && tries > 0; entry = next[entry]!) {
      const value = values[entry]!;
      if (value >= 0) {
        this.pieces.consider(value, at + toView, gram + stride - 1);
        tries--;
      } else if (at + gram > VIEW_START) this.wholes.consider(~value, hash, at + toView);
    }
  }

  private flush(): void {
    if (!this.last) return;
    const { gaps } = this.view;
    const { start, end, owner, kind } = this.last;
    this.found({ start: gaps.toSource(start), end: gaps.toSource(end - 1) + 1, owner, kind });
    this.last = undefined;
  }
}
