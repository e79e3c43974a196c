// Whether a secret can be hidden without wrecking ordinary output. It is decided at each use, and never stored.
import { hasRandomPart } from './randomness.js';

/** A shorter value turns up everywhere. */
export const MIN_HIDDEN_LENGTH = 4;

const LITERAL = /^(?:true|false|null|none|nil|undefined|yes|no|on|off|enabled?|disabled?|\(null\))$/i;

/** What templates and development set-ups put where a credential belongs, and the names of what it would open. */
const STOCK_WORD = new RegExp(
  `^(?:${String.raw`
    pass passwd password passphrase secret token api[-_]?key change[-_ ]?(?:me|this|it) replace[-_]?me todo fixme
    placeholder example sample dummy demo test testing default empty unset unused required optional string value
    x{4,} \*{4,} \.{4,} <?your[-_ ](?:[a-z]+[-_ ]){0,2}(?:key|token|secret|password)(?:[-_ ]here)?>?
    root admin user username guest public private local localhost 127\.0\.0\.1 0\.0\.0\.0
    development production staging preview prod main master latest stable debug info warn warning error fatal trace
    verbose silent auto json text utf-?8 https? file stack single sync array smtp database cache session cookie
    postgres postgresql pgsql mysql mariadb sqlite mongo mongodb redis rabbitmq elastic minio minioadmin docker laravel`
    .trim()
    .split(/\s+(?![^[]*\])/)
    .join('|')})$`,
  'i',
);

const LONGEST_STOCK_WORD = 40;
const SHORT = 8;
const LONGEST_TOKEN = 20;
const WORD_OR_NUMBER = /^(?:[\d.]{1,12}|[\p{L}_. -]+\d{0,2})$/u;

export const isLiteral = (value: string): boolean => LITERAL.test(value);

export const isTooShortToHide = (value: string): boolean =>
  value.length < 2 * MIN_HIDDEN_LENGTH && [...value].length < MIN_HIDDEN_LENGTH;

/** A literal or a stock placeholder. Hiding it would alter ordinary output, and protect nothing. */
export const isEverydayValue = (value: string): boolean =>
  value.length <= LONGEST_STOCK_WORD && (LITERAL.test(value.trim()) || STOCK_WORD.test(value.trim()));

/** The same, or a word that is also one of the project's settings, as when a database's password is its name. */
export const isTooCommonToHide = (value: string, plainValues: () => ReadonlySet<string>): boolean =>
  isEverydayValue(value) || (isHiddenOnlyAsToken(value) && plainValues().has(value));

export const tooCommonNotice = (name: string): string =>
  `The value of ${name} is too common a word to hide, so it shows in output.`;

/** A short or word-like secret is hidden where it stands alone, and not inside another word or number. */
export const isHiddenOnlyAsToken = (value: string): boolean =>
  value.length < SHORT || (value.length <= LONGEST_TOKEN && WORD_OR_NUMBER.test(value) && !hasRandomWord(value));

const hasRandomWord = (value: string): boolean => hasRandomPart(value.replace(/\d/g, ''));
