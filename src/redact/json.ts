// Hides secrets in JSON, so that it stays valid and means the same otherwise. Each string is redacted by itself, as the text
// that it stands for, so the same string gives the same result wherever it is.
import type { Patterns } from './patterns.js';
import { Redactor } from './redactor.js';
import type { Match } from './search/match.js';
import { Matcher } from './search/matcher.js';

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
/** The words in these fields are an API's own, even if one is somebody's password too. */
const STRUCTURAL = new Set(['type', 'role', 'status', 'object']);
const WORD = /^[a-z_]+$/i;
const BASE64 = /^(data:[^,]{0,100};base64,)?([A-Za-z0-9+/]{16,}={0,2})$/;
const SHORTEST = 4;

export interface Redacted {
  /** The same buffer if it holds no value. */
  readonly bytes: Buffer;
  readonly hidden: ReadonlySet<string>;
}

/** What is not JSON has its values overwritten with stars, which keeps any lengths that it states. */
export function redactJson(bytes: Buffer, patterns: Patterns): Redacted {
  const hidden = new Set<string>();
  const text = bytes.toString();
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch {
    return { bytes: starred(bytes, patterns, hidden), hidden };
  }
  const { strings, files } = stringsIn(document);
  const changes = new Map<string, string>();
  for (const string of suspectsAmong(strings, patterns)) {
    const clean = files.has(string) ? inFile(string, patterns, hidden) : inText(string, patterns, hidden);
    if (clean !== string) changes.set(string, clean);
  }
  return { bytes: changes.size > 0 ? Buffer.from(withChanges(text, changes)) : bytes, hidden };
}

/** `files` are those among them that hold a file in base64, such as an image. */
function stringsIn(document: unknown): { strings: string[]; files: Set<string> } {
  const [strings, files, keys] = [[] as string[], new Set<string>(), new Set<string>()];
  for (const pending = [document]; pending.length > 0;) {
    const node = pending.pop();
    if (typeof node === 'string') strings.push(node);
    else if (Array.isArray(node)) for (const item of node) pending.push(item);
    // A model's reasoning is signed, and refused if it comes back changed. The model has seen it anyway.
    else if (typeof node === 'object' && node !== null && !('thinking' in node && 'signature' in node)) {
      for (const [key, value] of Object.entries(node)) {
        keys.add(key);
        if (typeof value === 'string' && STRUCTURAL.has(key) && WORD.test(value)) continue;
        if (typeof value === 'string' && (key === 'data' || value.startsWith('data:'))) files.add(value);
        pending.push(value);
      }
    }
  }
  return { strings: [...strings, ...keys.values().filter((key) => !WORD.test(key))], files };
}

/** Making a matcher costs more than searching a short string, so one pass finds those that need their own. */
function suspectsAmong(all: readonly string[], patterns: Patterns): Set<string> {
  const strings = all.filter(({ length }) => length >= SHORTEST);
  const joined = Buffer.allocUnsafe(strings.reduce((sum, { length }) => sum + 3 * length + 1, 0));
  let size = 0;
  const ends = strings.map((string) => {
    size += joined.write(string, size);
    joined[size] = 0;
    return ++size;
  });
  const suspects = new Set<string>();
  let at = 0;
  for (const { start, end } of matchesIn(joined.subarray(0, size), patterns).sort((a, b) => a.start - b.start)) {
    while (ends[at]! <= start) at++;
    for (let each = at; each < ends.length && (ends[each - 1] ?? 0) < end; each++) suspects.add(strings[each]!);
  }
  return suspects;
}

function matchesIn(bytes: Buffer, patterns: Patterns): Match[] {
  const matches: Match[] = [];
  const matcher = new Matcher(patterns, (match) => matches.push(match));
  matcher.scan(bytes);
  matcher.end();
  return matches;
}

function inText(string: string, patterns: Patterns, hidden: Set<string>): string {
  const redactor = new Redactor(patterns);
  const clean = Buffer.concat([...redactor.write(Buffer.from(string)), ...redactor.end()]);
  for (const name of redactor.hidden) hidden.add(name);
  return redactor.hidden.size > 0 ? clean.toString() : string;
}

/** A marker would make it no base64 at all, and every later request with it would be refused. */
function inFile(string: string, patterns: Patterns, hidden: Set<string>): string {
  const [, prefix = '', base64] = BASE64.exec(string) ?? [];
  const bytes = Buffer.from(base64 ?? '', 'base64');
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

/** Every other byte stays, so large numbers and the order of keys survive. */
function withChanges(text: string, changes: ReadonlyMap<string, string>): string {
  const lengths = [...changes.keys()].map(({ length }) => length);
  const shortest = lengths.reduce((a, b) => Math.min(a, b));
  return text.replace(STRING, (literal, at: number) => {
    if (literal.length < shortest) return literal;
    const string = JSON.parse(literal) as string;
    const clean = changes.get(string);
    if (clean === undefined) return literal;
    const isStructural =
      WORD.test(string) &&
      (/^\s*:/.test(text.slice(at + literal.length, at + literal.length + 8)) ||
        STRUCTURAL.has(/"(\w+)"\s*:\s*$/.exec(text.slice(Math.max(0, at - 24), at))?.[1] ?? ''));
    return isStructural ? literal : JSON.stringify(clean);
  });
}
