import { isEverydayValue } from '../guess/hiding.js';
import { namesSecret } from '../guess/names.js';

const MIN_CREDENTIAL_LENGTH = 6;
const MIN_LINE_LENGTH = 8;
const MAX_NESTING = 16;

/** Fields that describe a credential and are not one, such as `token_type` and `auth_uri`. */
const DESCRIPTIVE_FIELD =
  /(?:type|ur[il]s?|endpoint|method|provider|algorithm|mode|file|path|name|user|email|host|region|scopes?|version|expiry|expiration|_at|_in)$/;

/** As in `kind: Config`, `port = 5432` and `region = eu-west-1`, which turn up in unrelated output. */
const ORDINARY_SETTING = /^(?:[A-Za-z][a-z]{0,11}|v?\d{1,5}|[a-z]{2}-[a-z]+-\d|\W*)$/;

/** PEM's armour and headers, `[section]`, and `heading:`. */
const STRUCTURE = /^-{4,}|^(?:Proc-Type|Version|Comment):|^\[[a-z _.-]*\]$|^[a-z _.-]*:$/i;

// Not `new URL`: it rejects host lists and passwords with a bare `/` or `#`, and respells the rest.
const URL_AFTER_USER = /:\/\/([^\s:/?#]{0,255}):((?:(?!:\/\/)\S){1,4096})/g;
const TOKEN_AS_USER = /:\/\/([\w-]{20,255})[:@]/g;

/** As in `Server=db;Password="a b"`, `host=db password='a b'` and `?token=…`. */
const SETTING = /(?:^|[;?&\s]|\/:)([\w-]{1,40}) ?= ?(?:"([^"]{1,4096})"|'([^']{1,4096})'|([^;&\s]+))/g;

const XML_ELEMENT = /<([\w-]{1,40})>([^<>]{1,4096})<\//g;

export interface Parts {
  /** Pieces that are secrets in their own right, and so are hidden in every encoding. */
  readonly credentials: string[];
  /** The distinctive lines of a multi-line value. */
  readonly lines: string[];
}

/** The pieces of a value that give it away when they are printed without the rest. */
export function partsOf(value: string): Parts {
  const parts: Parts = { credentials: [], lines: [] };
  if (!/^[\w+/-]*=*$/.test(value)) collect(value, parts, 0);
  return parts;
}

function collect(text: string, parts: Parts, nesting: number): void {
  const json = parseStructure(text);
  if (json !== undefined && nesting < MAX_NESTING) return collectFields(json, false, parts, nesting);
  if (text.includes('://')) collectUrls(text, parts);
  if (/[\r\n]/.test(text)) for (const line of text.split(/[\r\n]+/)) collectLine(line.trim(), parts);
  for (const [, key, content] of text.matchAll(XML_ELEMENT))
    if (isSecretField(key!)) addCredential(content!.trim(), parts);
  for (const [, key, double, single, bare] of text.matchAll(SETTING)) {
    if (isSecretField(key!)) addEncoded((double ?? single ?? bare)!, parts);
  }
}

function parseStructure(text: string): unknown {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const inWords = (key: string): string => key.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase();

const isSecretField = (key: string, insideSecret = false): boolean =>
  (insideSecret || namesSecret(key, 'word')) && !DESCRIPTIVE_FIELD.test(inWords(key));

const looksRandom = (text: string): boolean => /^[\w+/=-]{24,}$/.test(text) && /\d/.test(text) && /[A-Za-z]/.test(text);

function collectFields(node: unknown, isSecret: boolean, parts: Parts, nesting: number): void {
  if (typeof node === 'string' || typeof node === 'number') {
    const text = String(node);
    if (isSecret || looksRandom(text)) addCredential(text.trim(), parts);
    collect(text, parts, nesting + 1);
  } else if (typeof node === 'object' && node !== null && nesting < MAX_NESTING) {
    for (const [key, child] of Object.entries(node))
      collectFields(child, isSecretField(key, isSecret), parts, nesting + 1);
  }
}

function collectUrls(text: string, parts: Parts): void {
  for (const [, user = '', rest = ''] of text.matchAll(URL_AFTER_USER)) {
    // A password may hold a bare `@`, and so may what follows the host.
    const ends = [rest.indexOf('@'), rest.split(/[/?#]/, 1)[0]!.lastIndexOf('@'), rest.lastIndexOf('@')];
    for (const password of new Set(ends.filter((end) => end > 0).map((end) => rest.slice(0, end)))) {
      if (isEverydayValue(password)) continue;
      if (`${user}:${password}@`.length >= MIN_LINE_LENGTH) parts.lines.push(`${user}:${password}@`);
      if (password === user) continue;
      addEncoded(password, parts);
      // What HTTP's Basic scheme encodes.
      addCredential(unescape(`${user}:${password}`), parts);
    }
  }
  for (const [, token] of text.matchAll(TOKEN_AS_USER)) if (/\d/.test(token!)) addCredential(token!, parts);
}

function collectLine(line: string, parts: Parts): void {
  if (STRUCTURE.test(line) || isEverydayValue(line) || !/[A-Za-z0-9\x80-\uffff]/.test(line)) return;
  const [, key, setting] =
    /^(?:- |export )?"?([\w.-]{1,64})"?\s{0,40}[:=]\s{0,40}["']?([^=\s].*?)["']?,?$/.exec(line) ?? [];
  if (key !== undefined && setting !== undefined) {
    if (isSecretField(key) || looksRandom(setting)) addCredential(setting, parts);
    // Without a space or `=`, it is more likely `user:password` than a setting.
    else if (ORDINARY_SETTING.test(setting) && /[=\s]/.test(line)) return;
  }
  // As in .netrc and .pgpass.
  addCredential(/(?:^|\s)password\s+([^\s=:]\S*)|^(?:[^:\s]+:){4}(\S+)$/.exec(line)?.slice(1).join('') ?? '', parts);
  if (line.length >= MIN_LINE_LENGTH) parts.lines.push(line);
}

function addEncoded(text: string, parts: Parts): void {
  for (const spelling of new Set([text, unescape(text)])) addCredential(spelling, parts);
}

function addCredential(text: string, parts: Parts): void {
  if (text.length >= MIN_CREDENTIAL_LENGTH && !isEverydayValue(text)) parts.credentials.push(text);
}

/** Unlike decodeURIComponent, it leaves a stray `%` as it is. */
const unescape = (text: string): string =>
  text.includes('%') ? process.getBuiltinModule('node:querystring').unescape(text) : text;
