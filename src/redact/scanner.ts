import { Automaton, type Pattern, ROOT } from './automaton.js';
import { buildFilters, type Filter, FILTER_REACH } from './filter.js';

/** Past this the automaton starts afresh, so that its memory stays bounded however many secrets go by. */
const MAX_STATES = 1 << 19;

/** Patterns made ready for searching. Any number of scanners can share one. */
export class PatternSet {
  private readonly patterns: Pattern[];
  private current: Automaton;
  private builtFilters?: Filter[];

  constructor(patterns: Iterable<Pattern>) {
    this.patterns = [...patterns].sort((a, b) => (a.bytes < b.bytes ? -1 : 1));
    this.current = new Automaton(this.patterns);
  }

  get filters(): Filter[] {
    return (this.builtFilters ??= buildFilters(this.patterns));
  }

  get automaton(): Automaton {
    if (this.current.size > MAX_STATES) this.current = new Automaton(this.patterns);
    return this.current;
  }
}

/** Building the filters costs more than they save on a short output. */
const UNFILTERED_BYTES = 4096;

/** Finds patterns in one stream: the filters say where to look, and the automaton reads each byte at most once. */
export class Scanner {
  /** How many bytes of the stream have been scanned. */
  position = 0;
  private state = ROOT;
  private automaton: Automaton;

  /** `found` gets stream offsets. Overlapping matches of one secret may come as one. */
  constructor(
    private readonly set: PatternSet,
    private readonly found: (start: number, end: number, name: string) => void,
  ) {
    this.automaton = set.automaton;
  }

  /** How many of the latest bytes could still grow into a match. */
  get unfinished(): number {
    return this.automaton.unfinished(this.state);
  }

  /** How many of the latest bytes must be held back even after silence. */
  get pastAllowance(): number {
    return this.automaton.pastAllowance(this.state);
  }

  scan(bytes: Uint8Array): void {
    this.followAutomaton();
    // First finish what the last chunk began.
    let at = this.run(bytes, 0, 0);
    const tail = bytes.length - FILTER_REACH;
    if (tail > 0 && this.position + tail > UNFILTERED_BYTES) at = this.runCandidates(bytes, at, tail);
    this.run(bytes, at, bytes.length);
    this.position += bytes.length;
  }

  /** Takes the place of scanning `length` bytes that `other` has just scanned from the same state. */
  copy(other: Scanner, length: number): void {
    this.automaton = other.automaton;
    this.state = other.state;
    this.position += length;
  }

  /** Gives up the match in progress. */
  reset(): void {
    this.state = ROOT;
  }

  /** Covers every start before `tail` that a filter cannot rule out, and returns where to go on. */
  private runCandidates(bytes: Uint8Array, at: number, tail: number): number {
    const { filters } = this.set;
    const text = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const candidates = filters.map(() => -FILTER_REACH);
    while (at < bytes.length) {
      const undecided = at - this.automaton.depth(this.state);
      let from = tail;
      let until = tail;
      for (let index = 0; index < filters.length; index++) {
        const filter = filters[index]!;
        if (candidates[index]! + filter.stride <= undecided) candidates[index] = filter.next(text, undecided);
        if (candidates[index]! < from) {
          from = candidates[index]!;
          until = from + filter.stride;
        }
      }
      if (from > at) {
        at = from;
        this.state = ROOT;
      }
      if (from === tail) break;
      at = this.run(bytes, at, until);
    }
    return at;
  }

  /** Steps from `at` until every match that starts before `until` is decided or the chunk ends. */
  private run(bytes: Uint8Array, at: number, until: number): number {
    const { automaton } = this;
    let { state } = this;
    let name: string | undefined;
    let start = 0;
    let end = 0;
    while (at < bytes.length && at - automaton.depth(state) < until) {
      state = automaton.step(state, bytes[at++]!);
      const pattern = automaton.match(state);
      if (pattern === undefined) continue;
      const matchStart = at - pattern.bytes.length;
      if (pattern.name === name && matchStart < end) {
        start = Math.min(start, matchStart);
      } else {
        if (name !== undefined) this.found(this.position + start, this.position + end, name);
        name = pattern.name;
        start = matchStart;
      }
      end = at;
    }
    if (name !== undefined) this.found(this.position + start, this.position + end, name);
    this.state = state;
    return at;
  }

  private followAutomaton(): void {
    const { automaton } = this.set;
    if (automaton === this.automaton) return;
    const prefix = Buffer.from(this.automaton.prefix(this.state), 'latin1');
    this.state = prefix.reduce((state, byte) => automaton.step(state, byte), ROOT);
    this.automaton = automaton;
  }
}
