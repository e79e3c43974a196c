import { Automaton, type Pattern, ROOT } from './automaton.js';
import { buildFilters, type Filter, FILTER_REACH } from './filter.js';
import { BYTES, PIECE_BYTES, type Span } from './workspace.js';

/** Past this the automaton starts afresh, so that its memory stays bounded however many secrets go by. */
const MAX_STATES = 1 << 19;

/** Patterns made ready for searching. Any number of scanners can share one. */
export class PatternSet {
  private readonly patterns: Pattern[];
  private current: Automaton;
  private builtFilters?: Filter[];
  /** How many bytes have been searched for it, in all streams. */
  searched = 0;
  /** The length of the shortest pattern, or 0 unless all are ASCII. */
  readonly shortestAscii: number;

  constructor(byBytes: ReadonlyMap<string, Pattern>) {
    // Sorting bare strings needs no comparator, and is the faster for it.
    this.patterns = [...byBytes.keys()].sort().map((bytes) => byBytes.get(bytes)!);
    this.current = new Automaton(this.patterns);
    this.shortestAscii = this.patterns.reduce(
      (least, { bytes }) => (/[\x80-\xff]/.test(bytes) ? 0 : Math.min(least, bytes.length)),
      PIECE_BYTES,
    );
  }

  get longest(): number {
    return this.patterns.reduce((most, { bytes }) => Math.max(most, bytes.length), 0);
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

  scan({ start, end }: Span): void {
    this.followAutomaton();
    // From here on, the position at which the span ends.
    this.position += end - start;
    this.set.searched += end - start;
    // First finish what the last piece began.
    let at = this.run(start, start, end);
    if (end - start > FILTER_REACH && this.set.searched > UNFILTERED_BYTES) at = this.runCandidates(at, end);
    this.run(at, end, end);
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

  /** Covers every start within the filters' reach that they cannot rule out, and returns where to go on. */
  private runCandidates(at: number, end: number): number {
    const { filters } = this.set;
    const tail = end - FILTER_REACH;
    const candidates = filters.map(() => 0);
    while (at < end) {
      const undecided = at - this.automaton.depth(this.state);
      let from = tail;
      let until = tail;
      for (let index = 0; index < filters.length; index++) {
        const filter = filters[index]!;
        if (candidates[index]! + filter.stride <= undecided) candidates[index] = filter.next(undecided, end);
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
      at = this.run(at, until, end);
    }
    return at;
  }

  /** Steps from `at` until every match that starts before `until` is decided, or to `end`. */
  private run(at: number, until: number, end: number): number {
    const { automaton } = this;
    const origin = this.position - end;
    let { state } = this;
    let name: string | undefined;
    let from = 0;
    let to = 0;
    while (at < end && at - automaton.depth(state) < until) {
      state = automaton.step(state, BYTES[at++]!);
      const pattern = automaton.match(state);
      if (pattern === undefined) continue;
      const start = at - pattern.bytes.length;
      if (pattern.name === name && start < to) {
        from = Math.min(from, start);
      } else {
        if (name !== undefined) this.found(origin + from, origin + to, name);
        name = pattern.name;
        from = start;
      }
      to = at;
    }
    if (name !== undefined) this.found(origin + from, origin + to, name);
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
