import { Automaton, type Pattern, ROOT } from './automaton.js';
import { BYTES_AFTER, BYTES_BEFORE, endsToken, startsToken } from './boundaries.js';
import { buildFilters, type Filter, FILTER_REACH } from './filter.js';
import { BUFFER, BYTES, PIECE_BYTES, type Span } from './workspace.js';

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
  readonly longestToken: number;

  constructor(byBytes: ReadonlyMap<string, Pattern>) {
    // Sorting bare strings needs no comparator, and is the faster for it.
    this.patterns = [...byBytes.keys()].sort().map((bytes) => byBytes.get(bytes)!);
    this.current = new Automaton(this.patterns);
    this.longestToken = this.patterns.reduce(
      (most, { bytes, isToken }) => (isToken ? Math.max(most, bytes.length) : most),
      0,
    );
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
  /** Where the span that is being scanned starts, and the bytes that came before it. */
  private spanStart = 0;
  private earlier = '';
  /** Tokens at the very end of what has been scanned, which the next bytes may make part of a word. */
  private undecided: { pattern: Pattern; end: number; after: string }[] = [];

  /** `found` gets stream offsets. Overlapping matches of one secret may come as one. */
  constructor(
    private readonly set: PatternSet,
    private readonly found: (start: number, end: number, name: string) => void,
  ) {
    this.automaton = set.automaton;
  }

  /** How many of the latest bytes could still grow into a match. */
  get unfinished(): number {
    const tokens = this.undecided.map(({ pattern, end }) => this.position - end + pattern.bytes.length);
    return Math.max(this.automaton.unfinished(this.state), ...tokens);
  }

  /** How many of the latest bytes must be held back even after silence. */
  get pastAllowance(): number {
    return this.automaton.pastAllowance(this.state);
  }

  scan({ start, end }: Span): void {
    this.followAutomaton();
    this.spanStart = start;
    for (const token of this.undecided.splice(0))
      this.decide(token.pattern, token.end, token.after + textAfter(start, end));
    // From here on, the position at which the span ends.
    this.position += end - start;
    this.set.searched += end - start;
    // First finish what the last piece began.
    let at = this.run(start, start, end);
    if (end - start > FILTER_REACH && this.set.searched > UNFILTERED_BYTES) at = this.runCandidates(at, end);
    this.run(at, end, end);
    if (this.set.longestToken > 0) this.earlier = this.textBefore(end, this.set.longestToken + BYTES_BEFORE);
  }

  /** Nothing follows, or nothing for now, so a token at the very end stands alone. */
  acceptUndecided(): void {
    for (const { pattern, end } of this.undecided.splice(0)) this.found(end - pattern.bytes.length, end, pattern.name);
  }

  isInStepWith(other: Scanner): boolean {
    return this.unfinished === other.unfinished && this.earlier === other.earlier;
  }

  /** Takes the place of scanning `length` bytes that `other` has just scanned from the same state. */
  copy(other: Scanner, length: number): void {
    this.automaton = other.automaton;
    this.state = other.state;
    this.earlier = other.earlier;
    this.undecided = other.undecided.map((token) => ({
      ...token,
      end: token.end - other.position + this.position + length,
    }));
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
      let pattern = automaton.match(state);
      if (pattern?.isToken) pattern = this.checkTokens(automaton.matches(state), at, end);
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

  /** Reports those of the patterns ending at `at` that are whole tokens, and returns the longest of another kind. */
  private checkTokens(patterns: readonly Pattern[], at: number, end: number): Pattern | undefined {
    for (const pattern of patterns) {
      if (!pattern.isToken) return pattern;
      const { bytes } = pattern;
      const before = this.textBefore(at, bytes.length + BYTES_BEFORE).slice(0, -bytes.length);
      if (startsToken(before, bytes)) this.decide(pattern, this.position - end + at, textAfter(at, end));
    }
    return undefined;
  }

  private decide(pattern: Pattern, end: number, after: string): void {
    const isWhole = endsToken(pattern.bytes, after);
    if (isWhole === undefined) this.undecided.push({ pattern, end, after });
    else if (isWhole) this.found(end - pattern.bytes.length, end, pattern.name);
  }

  private textBefore(at: number, length: number): string {
    const inSpan = BUFFER.toString('latin1', Math.max(this.spanStart, at - length), at);
    return inSpan.length === length ? inSpan : (this.earlier + inSpan).slice(-length);
  }

  private followAutomaton(): void {
    const { automaton } = this.set;
    if (automaton === this.automaton) return;
    const prefix = Buffer.from(this.automaton.prefix(this.state), 'latin1');
    this.state = prefix.reduce((state, byte) => automaton.step(state, byte), ROOT);
    this.automaton = automaton;
  }
}

const textAfter = (at: number, end: number): string => BUFFER.toString('latin1', at, Math.min(end, at + BYTES_AFTER));
