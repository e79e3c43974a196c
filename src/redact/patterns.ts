import { FIELDS, GRAMS, LENGTH, OWNER, SAMPLING } from './fingerprints.js';
import { GramTable, KeyedPairPass, LONGEST_STRIDE, PairPass, PAIRS, type Pass, SAMPLINGS } from './grams.js';
import { PieceIndex } from './piece-index.js';
import { finish, prepare, type Work } from './prepare.js';
import type { Hidden, Prepared } from './secret.js';

const SLICE_MS = 4;
const RECORDS_PER_SLICE = 4000;

/** Secrets made ready for searching. Any number of streams can share them. */
export interface Patterns {
  readonly seed: number;
  readonly names: readonly string[];
  readonly fingerprints: Int32Array;
  readonly pieces: PieceIndex;
  /** A value in a table is an offset in the pieces' text or, if negative, the complement of a gram's offset in `fingerprints`. */
  readonly passes: readonly Pass[];
  /** The length of the longest form of a whole value. */
  readonly longest: number;
  /** Whether a value that was not given is among them. */
  readonly hasNotGiven: boolean;
  readonly spansLines: boolean;
  readonly starts: readonly string[];
}

export const compilePatterns = (hidden: Hidden): Patterns => finish(compile(hidden));

/** The same in slices of a few milliseconds, so that no signal waits behind it. */
export async function compileInSlices(hidden: Hidden): Promise<Patterns> {
  const work = compile(hidden);
  for (let since = Date.now(); ;) {
    const step = work.next();
    if (step.done) return step.value;
    if (Date.now() - since < SLICE_MS) continue;
    await new Promise(setImmediate);
    since = Date.now();
  }
}

function* compile({ prepared, secrets, shown }: Hidden): Work<Patterns> {
  const own = secrets.length > 0 || !prepared ? [yield* prepare(secrets, shown, prepared?.seed)] : [];
  const all: Prepared[] = prepared ? [prepared, ...own] : own;
  yield;
  const { seed } = all[0]!;
  const firstOwners = [0, all[0]!.names.length];
  const fingerprints = recordsOf(all, firstOwners);
  yield;
  const pieces = new PieceIndex();
  yield* pieces.build(
    all.flatMap(({ parts }, index) =>
      index === 0 ? parts : parts.map((part) => ({ ...part, owner: part.owner + firstOwners[index]! })),
    ),
  );

  const counts = SAMPLINGS.map(() => 0);
  let longest = 0;
  for (let at = 0; at < fingerprints.length; at += FIELDS) {
    counts[fingerprints[at + SAMPLING]!]! += LONGEST_STRIDE;
    longest = Math.max(longest, fingerprints[at + LENGTH]!);
  }
  const capacities = counts.map((count, sampling) => count + pieces.countFor(sampling));
  // A table that shares its pass with another is made if either is needed.
  const tables = capacities.map((capacity, sampling) =>
    (PAIRS.find((pair) => pair.includes(sampling)) ?? [sampling]).some((each) => capacities[each]! > 0)
      ? new GramTable(sampling, seed, capacity)
      : undefined,
  );
  const [given, keyed] = PAIRS.map(([long, short]) => tables[long] && ([tables[long], tables[short]!] as const));
  const pair = given && new PairPass(given);
  for (const [sampling, table] of tables.entries())
    if (table) yield* pieces.fill(sampling, table, given?.includes(table) ? pair : undefined);
  const leads = Buffer.from(all.map((each) => each.leads).join(''), 'latin1');
  pair?.addLeads(new DataView(leads.buffer, leads.byteOffset), 0, leads.length - 3, 1);
  // These go in last, so that they come first in a lookup, however many pieces share a gram.
  for (let at = 0; at < fingerprints.length; at += RECORDS_PER_SLICE * FIELDS) {
    addFingerprints(tables, fingerprints, at, Math.min(fingerprints.length, at + RECORDS_PER_SLICE * FIELDS));
    yield;
  }
  return {
    seed,
    names: all.flatMap(({ names }) => names),
    fingerprints,
    pieces,
    passes: [
      pair,
      keyed && new KeyedPairPass(keyed),
      ...tables.filter((_, sampling) => !PAIRS.flat().includes(sampling)),
    ].filter((pass) => pass !== undefined),
    longest,
    hasNotGiven: tables.some((table) => table?.isKeyed),
    spansLines: all.some(({ spansLines }) => spansLines),
    starts: all.flatMap(({ starts }) => starts),
  };
}

function recordsOf(all: readonly Prepared[], firstOwners: readonly number[]): Int32Array {
  const sizes = all.map(({ fingerprints }) => Buffer.byteLength(fingerprints, 'base64') / 4);
  const records = new Int32Array(sizes.reduce((sum, size) => sum + size));
  for (const [index, { fingerprints }] of all.entries()) {
    const start = index === 0 ? 0 : sizes[0]!;
    Buffer.from(records.buffer, 4 * start).write(fingerprints, 'base64');
    for (let at = start; index > 0 && at < records.length; at += FIELDS) records[at + OWNER]! += firstOwners[index]!;
  }
  return records;
}

function addFingerprints(
  tables: readonly (GramTable | undefined)[],
  records: Int32Array,
  from: number,
  to: number,
): void {
  for (let at = from; at < to; at += FIELDS) {
    const table = tables[records[at + SAMPLING]!]!;
    for (let gram = at + GRAMS; gram < at + GRAMS + table.stride; gram++) table.add(records[gram]!, ~gram);
  }
}
