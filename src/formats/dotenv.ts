import { parse } from 'dotenv';
import { TvaultError } from '../errors.js';
import { lineAt } from './text.js';

export interface Assignment {
  readonly name: string;
  readonly value: string;
  /** Such as `.env:3`. */
  readonly place: string;
  /** Whether some readers would expand variables in it. */
  readonly expandable: boolean;
  /** The variables that were expanded into it, directly or not. */
  readonly uses?: readonly string[];
  /** Whether it has an escape that `dotenv` keeps as typed and other readers do not. */
  readonly keepsBackslash?: boolean;
}

/** Room for the largest value with every character escaped. */
const MAX_ENTRY_LENGTH = 256 * 1024;

const BLANKS_AND_COMMENT = /[^\S\n]*(?:#[^\n]*)?(?:\n|$)/y;
const NAME_AND_SIGN = /[^\S\n]*(?:export[^\S\n]+)?([\w.-]+)(?:[^\S\n]*=|:(?=\s))([^\S\n]*)/y;
const NAME_ALONE = /[^\S\n]*(?:export[^\S\n]+)?([A-Za-z_]\w*)[^\S\n]*(?:#[^\n]*)?(?:\n|$)/y;

/** An error that gives the place and never the text, which may be a secret. */
export const errorAt = (place: string, problem: string, hint: string): TvaultError =>
  new TvaultError('invalid_input', `${place}: ${problem}.`, hint);

/**
 * Finds each assignment and has `dotenv` read its value. What `dotenv` would silently drop or cut is an error.
 * A template, such as .env.example, is read for its names, so it may have bare names and loosely written values.
 */
export function parseDotenv(source: string, file: string, { isTemplate = false } = {}): Assignment[] {
  const text = source.replace(/\r\n?/g, '\n');
  const nul = text.indexOf('\0');
  if (nul !== -1) throw errorAt(`${file}:${lineAt(text, nul)}`, 'this is not text', 'Save the file as UTF-8.');

  const assignments: Assignment[] = [];
  for (let at = 0, line = 1; at < text.length;) {
    const start = at;
    const place = `${file}:${line}`;
    const blank = matchAt(BLANKS_AND_COMMENT, text, at);
    const head = !blank && matchAt(NAME_AND_SIGN, text, at);
    const alone = !blank && isTemplate && matchAt(NAME_ALONE, text, at);
    if (blank) {
      at += blank[0].length;
    } else if (head) {
      const [{ length }, name = '', gap] = head;
      const from = at + length;
      const problem = (what: string, hint: string): TvaultError => errorAt(place, `the value of ${name} ${what}`, hint);
      const quoted = `'"\``.includes(text[from] ?? '?');
      at = quoted ? endOfQuoted(text, from, problem) : endOfLine(text, from);
      if (at - from > MAX_ENTRY_LENGTH) throw problem('is too large', 'A value can have up to 64 KiB.');
      const written = text.slice(from, at);
      if (at - from <= 2 && isBase64Tail(text.slice(start, at), assignments.at(-1))) throw strayLine(place);
      if (!quoted && !isTemplate) checkUnquoted(head[0], gap + written, problem);
      // Under a fixed name, since `dotenv` drops `__proto__`.
      assignments.push({
        name,
        value: parse(`V=${written}`).V ?? '',
        place,
        expandable: text[from] !== "'",
        keepsBackslash: text[from] === '"' && /\\["\\]./.test(written),
      });
    } else if (alone) {
      assignments.push({ name: alone[1]!, value: '', place, expandable: false });
      at += alone[0].length;
    } else {
      throw strayLine(place);
    }
    for (let next = start; next < at; next = endOfLine(text, next)) line++;
  }
  return assignments;
}

type Problem = (what: string, hint: string) => TvaultError;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

const endOfLine = (text: string, from: number): number => text.indexOf('\n', from) + 1 || text.length;

/** As in `dotenv`, the first unescaped quote closes the value or, failing that, an escaped one that ends a line. */
function endOfQuoted(text: string, from: number, problem: Problem): number {
  const quote = text[from]!;
  let close: number | undefined;
  let at = from;
  do {
    at = text.indexOf(quote, at + 1);
    if (at !== -1 && matchAt(BLANKS_AND_COMMENT, text, at + 1)) close = at;
  } while (at !== -1 && text[at - 1] === '\\' && at - from <= MAX_ENTRY_LENGTH);
  if (close !== undefined) return endOfLine(text, close);
  if (at !== -1 && at < endOfLine(text, from)) {
    throw problem(
      'has text after its closing quote',
      'Put the whole value in a kind of quote that it does not contain.',
    );
  }
  throw problem('has an unclosed quote', 'Close the quote.');
}

const strayLine = (place: string): TvaultError =>
  errorAt(
    place,
    'this line is not NAME=value',
    'Remove it, start it with #, or quote the multi-line value that it is part of.',
  );

/** The last line of wrapped base64 ends in `=`, and would pass for a name, which anybody can read. */
const isBase64Tail = (line: string, previous?: Assignment): boolean =>
  /^(?=.*[a-z])(?=.*[A-Z0-9])(?:[A-Za-z0-9]{4})*[A-Za-z0-9]{2}[A-Za-z0-9=]=\n?$/.test(line) &&
  /^(?:[A-Za-z0-9+/]{4}){6,}$/.test(previous?.value ?? '');

function checkUnquoted(head: string, written: string, problem: Problem): void {
  const hash = written.indexOf('#');
  if (hash !== -1 && /\S/.test(written[hash - 1] ?? '=')) {
    throw problem('has a # that some readers take for a comment', 'Quote the value, or put a space before a comment.');
  }
  if (/^\s*-----BEGIN /.test(written) && !written.includes('-----END ')) {
    throw problem('is a multi-line key without quotes', 'Quote it, from -----BEGIN to the end of the -----END line.');
  }
  if (/^\s*export\s/.test(head) && /\s[A-Za-z_]\w{0,255}=/.test(written.split('#')[0]!.trim())) {
    throw problem('runs into another assignment', 'Put each on a line of its own, or quote the value.');
  }
  if (/^\s*[“‘„]/.test(written)) throw problem('starts with a typographic quote', 'Quote it with straight quotes.');
}
