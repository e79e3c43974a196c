/** A byte string to look for. */
export interface Pattern {
  /** One character per byte (latin1). */
  readonly bytes: string;
  /** The secret that it is a form of. */
  readonly name: string;
  /** How many of its first bytes may be shown when the output falls silent. */
  readonly allowance: number;
  /** It counts only where it is not part of a longer word or number. */
  readonly isToken: boolean;
}

export const ROOT = 0;
const NONE = -1;

// A state is the offset of these fields in one flat array.
const LOW = 0;
const HIGH = 1;
const DEPTH = 2;
const FAIL = 3;
const MATCH = 4;
const CHILD = 5;
const SIBLING = 6;
const BYTE = 7;
const FIELDS = 8;

const CACHE_BITS = 16;

/**
 * An Aho-Corasick automaton, so matching is linear whatever the input. A state stands for the run of sorted patterns
 * that share a prefix, and is built when the input first reaches it: a large vault costs nothing up front.
 */
export class Automaton {
  private states = new Int32Array(1024 * FIELDS);
  private used = FIELDS;
  /** Pairs of (state, next state). The slot and the state together determine the byte. */
  private readonly cache = new Int32Array(2 << CACHE_BITS).fill(NONE);

  /** `patterns` must be distinct, non-empty and sorted by their bytes. */
  constructor(private readonly patterns: readonly Pattern[]) {
    this.states.set([0, patterns.length, 0, ROOT, NONE, NONE, NONE, 0]);
  }

  get size(): number {
    return this.used / FIELDS;
  }

  step(state: number, byte: number): number {
    const slot = ((Math.imul(state, 0x9e3779b1) >>> (32 - CACHE_BITS)) ^ byte) << 1;
    if (this.cache[slot] === state) return this.cache[slot + 1]!;
    const next = this.resolve(state, byte);
    this.cache[slot] = state;
    return (this.cache[slot + 1] = next);
  }

  /** How many of the latest bytes are the start of a pattern. */
  depth(state: number): number {
    return this.states[state + DEPTH]!;
  }

  /** The longest pattern that ends here. */
  match(state: number): Pattern | undefined {
    const index = this.states[state + MATCH]!;
    return index === NONE ? undefined : this.patterns[index];
  }

  /** Every pattern that ends here, longest first. */
  matches(state: number): Pattern[] {
    const found = new Set<Pattern>();
    for (; this.match(state); state = this.states[state + FAIL]!) found.add(this.match(state)!);
    return [...found];
  }

  /** The bytes that lead to this state. */
  prefix(state: number): string {
    return state === ROOT ? '' : this.patterns[this.states[state + LOW]!]!.bytes.slice(0, this.depth(state));
  }

  /** How many of the latest bytes could still grow into a match. */
  unfinished(state: number): number {
    while (state !== ROOT && this.firstLonger(state) === this.states[state + HIGH]) state = this.states[state + FAIL]!;
    return this.depth(state);
  }

  /** How many of the latest bytes lie past the allowance of some pattern that they could grow into. */
  pastAllowance(state: number): number {
    let count = 0;
    for (; state !== ROOT; state = this.states[state + FAIL]!) {
      for (let index = this.firstLonger(state); index < this.states[state + HIGH]!; index++) {
        count = Math.max(count, this.depth(state) - this.patterns[index]!.allowance);
      }
    }
    return count;
  }

  private resolve(from: number, byte: number): number {
    // A new state needs its failure state first, so gather what is missing down the chain, then build upward.
    const missing: [parent: number, low: number, high: number][] = [];
    let target = ROOT;
    for (let state = from; ; state = this.states[state + FAIL]!) {
      let child = this.states[state + CHILD]!;
      while (child !== NONE && this.states[child + BYTE] !== byte) child = this.states[child + SIBLING]!;
      if (child !== NONE) {
        target = child;
        break;
      }
      const low = this.firstAtLeast(state, byte);
      const high = this.firstAtLeast(state, byte + 1);
      if (low < high) missing.push([state, low, high]);
      if (state === ROOT) break;
    }
    for (const [parent, low, high] of missing.reverse()) target = this.addState(parent, byte, low, high, target);
    return target;
  }

  private addState(parent: number, byte: number, low: number, high: number, fail: number): number {
    if (this.used === this.states.length) {
      const larger = new Int32Array(this.used * 2);
      larger.set(this.states);
      this.states = larger;
    }
    const { states, used: state } = this;
    const depth = this.depth(parent) + 1;
    states[state + LOW] = low;
    states[state + HIGH] = high;
    states[state + DEPTH] = depth;
    states[state + FAIL] = fail;
    states[state + MATCH] = this.patterns[low]!.bytes.length === depth ? low : states[fail + MATCH]!;
    states[state + CHILD] = NONE;
    states[state + SIBLING] = states[parent + CHILD]!;
    states[state + BYTE] = byte;
    states[parent + CHILD] = state;
    this.used += FIELDS;
    return state;
  }

  /** The first of the state's patterns that does not end at it. */
  private firstLonger(state: number): number {
    const low = this.states[state + LOW]!;
    return this.patterns[low]?.bytes.length === this.depth(state) ? low + 1 : low;
  }

  /** The first of the state's patterns whose next byte is at least `byte`. */
  private firstAtLeast(state: number, byte: number): number {
    const depth = this.depth(state);
    let low = this.firstLonger(state);
    let high = this.states[state + HIGH]!;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.patterns[middle]!.bytes.charCodeAt(depth) < byte) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
