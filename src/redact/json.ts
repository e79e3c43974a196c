// Hides secrets in JSON, so that it stays valid and means the same otherwise. Each string is redacted by itself, as the text
// that it stands for, so the same string gives the same result wherever it is.
import { type JsonText, textOfJson } from './json-text.js';
import { markerFor } from './marker.js';
import type { Patterns } from './patterns.js';
import { Redactor } from './redactor.js';
import type { Match } from './search/match.js';
import { Matcher } from './search/matcher.js';

/** The words in these fields are an API's own, even if one is somebody's password too. */
const STRUCTURAL = new Set(['type', 'role', 'status', 'object']);
const WORD = /^[a-z_]{1,15}$/i;
const DATA_URL = /^data:[^,]{0,100};base64,/;
/** What `cat -n`, grep, a diff and an agent's reading tool put before each line. The arrow is in UTF-8. */
const MARGIN = /(?<=\n)(?: *L?\d+(?:[\t:|-]|\xe2\x86\x92)|[\w./-]{1,200}?[:-]\d+[:-]|[+>-])/g;

export interface Redacted {
  /** The same buffer if it holds no value. */
  readonly bytes: Buffer;
  readonly hidden: ReadonlySet<string>;
  /** For a later call with the same patterns. */
  readonly searched?: Searched;
}

/** One string's replacement, by offsets in the JSON. */
interface Change {
  readonly start: number;
  readonly end: number;
  readonly replacement: Buffer;
  readonly hidden: ReadonlySet<string>;
}

export interface Searched {
  readonly json: Buffer;
  readonly quotes: readonly number[];
  readonly changes: readonly Change[];
}

/** What becomes of a string depends on no more quote marks than this, before it and after it. */
const CONTEXT = 8;
const COMPARED_BYTES = 4096;

/**
 * What is not JSON has its values overwritten with stars, which keeps any lengths that it states.
 * A conversation is sent again with each turn, so the start that it shares with an `earlier` one is not searched again.
 */
export function redactJson(bytes: Buffer, patterns: Patterns, earlier: readonly Searched[] = []): Redacted {
  const [best] = earlier
    .map((each) => ({ each, shared: sharedStart(each.json, bytes) }))
    .sort((a, b) => b.shared - a.shared);
  const searched = (best && resumed(bytes, patterns, best.each, best.shared)) ?? search(bytes, patterns);
  if (!searched) {
    const hidden = new Set<string>();
    return { bytes: starred(bytes, patterns, hidden), hidden };
  }
  const { changes } = searched;
  // Every other byte stays, so large numbers and the order of keys survive.
  const pieces = changes.flatMap(({ start, replacement }, at) => [
    bytes.subarray(changes[at - 1]?.end, start),
    replacement,
  ]);
  return {
    bytes: changes.length > 0 ? Buffer.concat([...pieces, bytes.subarray(changes.at(-1)!.end)]) : bytes,
    hidden: new Set(changes.flatMap(({ hidden }) => [...hidden])),
    searched,
  };
}

/** Rounded down. */
function sharedStart(a: Buffer, b: Buffer): number {
  let size = 0;
  for (
    let end;
    (end = size + COMPARED_BYTES) <= Math.min(a.length, b.length) && a.compare(b, size, end, size, end) === 0;
  )
    size = end;
  return size;
}

function resumed(
  json: Buffer,
  patterns: Patterns,
  { quotes, changes }: Searched,
  shared: number,
): Searched | undefined {
  const settled = (quotes.findLastIndex((at) => at < shared) & ~1) - CONTEXT;
  if (settled < CONTEXT) return undefined;
  const [offset, boundary] = [quotes[settled - CONTEXT]!, quotes[settled]!];
  const rest = search(json.subarray(offset), patterns);
  if (!rest) return undefined;
  const moved = rest.changes.map((each) => ({ ...each, start: each.start + offset, end: each.end + offset }));
  return {
    json,
    quotes: quotes.slice(0, settled - CONTEXT).concat(rest.quotes.map((at) => at + offset)),
    changes: [...changes.filter(({ start }) => start < boundary), ...moved.filter(({ start }) => start >= boundary)],
  };
}

/** Nothing if it is not JSON. */
function search(json: Buffer, patterns: Patterns): Searched | undefined {
  const ends = json.toString('latin1', 0, 100) + json.subarray(-100).toString('latin1');
  if (!/^\s*[[{"][^]*[\]}"]\s*$/.test(ends)) return undefined;
  const found = textOfJson(json);
  if (found.quotes.length % 2 !== 0) return undefined;
  const suspects = suspectsIn(found, patterns);
  // The odd stretches lie between strings. In JSON, a match there is in a number, which a marker would spoil.
  if (suspects.some((index) => index % 2 !== 0) && parsed(json) === undefined) return undefined;
  const changes: Change[] = [];
  for (const index of suspects.filter((each) => each % 2 === 0)) {
    const [start, end, hidden] = [
      found.quotes[index]!,
      (found.quotes[index + 1] ?? json.length) + 1,
      new Set<string>(),
    ];
    const string = parsed(json.subarray(start, end));
    if (typeof string !== 'string') return undefined;
    const clean = cleanerFor(string, index, found)?.(string, patterns, hidden) ?? string;
    if (clean !== string) changes.push({ start, end, replacement: Buffer.from(JSON.stringify(clean)), hidden });
  }
  return { json, quotes: found.quotes, changes };
}

function parsed(json: Buffer): unknown {
  try {
    return JSON.parse(json.toString());
  } catch {
    return undefined;
  }
}

/** The stretches that a match touches, in order, each by the quote mark before it. One pass is far quicker than one for each. */
function suspectsIn({ text, zeros }: JsonText, patterns: Patterns): number[] {
  const suspects = new Set<number>();
  let index = -1;
  const matches = [...matchesIn(text, patterns), ...matchesAcrossMargins(text, patterns)];
  for (const { start, end } of matches.sort((a, b) => a.start - b.start)) {
    while (zeros[index + 1]! <= start) index++;
    for (let each = index; each === index || zeros[each]! < end; each++) suspects.add(each);
  }
  return [...suspects].sort((a, b) => a - b);
}

/** Nothing for a string that must stay as it is. */
function cleanerFor(string: string, index: number, { text, zeros }: JsonText): typeof inText | undefined {
  const stretch = (at: number): string => (at < 0 ? '' : text.toString('latin1', zeros[at]! + 1, zeros[at + 1]).trim());
  const key = stretch(index - 1) === ':' ? stretch(index - 2) : '';
  if (WORD.test(string) && (STRUCTURAL.has(key) || stretch(index + 1).startsWith(':'))) return undefined;
  // A model's reasoning is signed, and refused if it comes back changed. The model has seen it anyway.
  if (key === 'thinking' && [index - 6, index + 2].some((at) => stretch(at) === 'signature')) return undefined;
  return key === 'data' || string.startsWith('data:') ? inFile : inText;
}

function matchesIn(bytes: Buffer, patterns: Patterns): Match[] {
  const matches: Match[] = [];
  const matcher = new Matcher(patterns, (match) => matches.push(match));
  matcher.scan(bytes);
  matcher.end();
  return matches;
}

/** A value of several lines that the agent was not given is found only whole, and a margin would cut it up. */
function matchesAcrossMargins(bytes: Buffer, patterns: Patterns): Match[] {
  if (!patterns.spansLines) return [];
  const text = bytes.toString('latin1');
  const blanked = text.replace(MARGIN, (margin) => ' '.repeat(margin.length));
  if (blanked === text) return [];
  const matches = matchesIn(Buffer.from(blanked, 'latin1'), patterns);
  return matches.filter(({ start, end }) => blanked.slice(start, end) !== text.slice(start, end));
}

function inText(string: string, patterns: Patterns, hidden: Set<string>): string {
  const [bytes, pieces] = [Buffer.from(string), [] as Buffer[]];
  let done = 0;
  for (const { start, end, owner } of matchesAcrossMargins(bytes, patterns).sort((a, b) => a.start - b.start)) {
    if (start >= done) pieces.push(bytes.subarray(done, start), Buffer.from(markerFor(patterns.names[owner]!)));
    hidden.add(patterns.names[owner]!);
    done = Math.max(done, end);
  }
  const redactor = new Redactor(patterns);
  const clean = [...redactor.write(Buffer.concat([...pieces, bytes.subarray(done)])), ...redactor.end()];
  for (const name of redactor.hidden) hidden.add(name);
  return redactor.hidden.size + done > 0 ? Buffer.concat(clean).toString() : string;
}

/** A marker would make it no base64 at all, and every later request with it would be refused. */
function inFile(string: string, patterns: Patterns, hidden: Set<string>): string {
  const prefix = DATA_URL.exec(string)?.[0] ?? '';
  const base64 = string.slice(prefix.length);
  const bytes = Buffer.from(/[^A-Za-z0-9+/=]|=[^=]/.test(base64) ? '' : base64, 'base64');
  const clean = starred(bytes, patterns, hidden);
  return inText(clean === bytes ? string : prefix + clean.toString('base64'), patterns, hidden);
}

function starred(bytes: Buffer, patterns: Patterns, hidden: Set<string>): Buffer {
  const matches = matchesIn(bytes, patterns);
  const clean = matches.length > 0 ? Buffer.from(bytes) : bytes;
  for (const { start, end, owner } of matches) {
    clean.fill('*', start, end);
    hidden.add(patterns.names[owner]!);
  }
  return clean;
}
