import { unescape } from 'node:querystring';

const MIN_CREDENTIAL_LENGTH = 6;
const MIN_LINE_LENGTH = 8;
const MIN_SETTING_LENGTH = 16;
const MAX_NESTING = 16;

const SECRET_WORDS = /PASS|PWD|KEY|TOKEN|SECRET|CREDENTIAL|PRIVATE|AUTH|SIGNATURE|SALT|SEED|COOKIE|SESSION|DSN/i;
/** Too short to look for inside other words: PING and MAPPING hold no PIN. */
const SHORT_SECRET_WORDS = /(?<![A-Z])(?:PINS?|PINCODE|PW|OTP|TOTP|CVV|CVC|SIG|PSK|CODE)(?![A-Z])/i;

export const isSecretLikeName = (name: string): boolean =>
  SECRET_WORDS.test(name) || SHORT_SECRET_WORDS.test(name.replace(/([a-z])([A-Z])/g, '$1_$2'));

/** Fields that describe a credential and are not one, such as `token_type` and `auth_uri`. */
const DESCRIPTIVE_FIELD = /(?:type|ur[il]|endpoint|method|provider|algorithm|mode|file|path|name|expiry|_at)$/i;

/** Stand-in passwords that are also everyday words in output. */
const EVERYDAY_WORDS = new Set(['password', 'postgres', 'secret', 'default', 'example', 'localhost', 'development']);

export interface Parts {
  /** Pieces that are secrets in their own right, and so are hidden in every encoding. */
  readonly credentials: string[];
  /** The distinctive lines of a multi-line value. */
  readonly lines: string[];
}

/** The pieces of a value that give it away when they are printed without the rest. */
export function partsOf(value: string): Parts {
  const parts: Parts = { credentials: [], lines: [] };
  collect(value, parts, 0);
  return parts;
}

function collect(text: string, parts: Parts, nesting: number): void {
  const json = parseStructure(text);
  if (json !== undefined && nesting < MAX_NESTING) {
    collectFields(json, false, parts, nesting);
    return;
  }
  if (text.includes('://')) collectUrls(text, parts);
  if (/[\r\n]/.test(text)) for (const line of text.split(/[\r\n]+/)) collectLine(line.trim(), parts);
  // Connection strings: `Server=db;Password=…` and `host=db password=…`.
  for (const [, key, setting] of text.matchAll(/[;?& ] *([\w-]{1,40})=([^;&\s]+)/g)) {
    if (isSecretField(key!)) addCredential(setting!, parts);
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

const isSecretField = (key: string): boolean => isSecretLikeName(key) && !DESCRIPTIVE_FIELD.test(key);

const looksRandom = (text: string): boolean => /^[\w+/=-]{24,}$/.test(text) && /\d/.test(text) && /[A-Za-z]/.test(text);

function collectFields(node: unknown, isSecret: boolean, parts: Parts, nesting: number): void {
  if (typeof node === 'string' || typeof node === 'number') {
    const text = String(node);
    if (isSecret || looksRandom(text)) addCredential(text.trim(), parts);
    collect(text, parts, nesting + 1);
  } else if (typeof node === 'object' && node !== null && nesting < MAX_NESTING) {
    for (const [key, child] of Object.entries(node)) {
      const inherits = isSecret && (Array.isArray(node) || /^(?:value|data)$/i.test(key));
      collectFields(child, inherits || isSecretField(key), parts, nesting + 1);
    }
  }
}

// Not `new URL`: it rejects host lists and passwords with a bare `/` or `#`, and respells the rest.
const URL_CREDENTIALS = /:\/\/([^\s:/?#]{0,255}):([^\s/?#]{1,4096}|(?!\d+[/?])[^\s@]{1,1024})@/g;

function collectUrls(text: string, parts: Parts): void {
  for (const [, user, password] of text.matchAll(URL_CREDENTIALS)) {
    const decoded = unescape(password!);
    parts.credentials.push(...[`${user}:${password}@`].filter(({ length }) => length >= MIN_LINE_LENGTH));
    if (decoded === user) continue;
    addCredential(password!, parts);
    addCredential(decoded, parts);
    addCredential(`${unescape(user!)}:${decoded}`, parts);
  }
  // A token in the user's place, as git and Sentry have it.
  for (const [, user] of text.matchAll(/:\/\/([\w-]{20,255})[:@]/g)) if (/\d/.test(user!)) addCredential(user!, parts);
}

function collectLine(line: string, parts: Parts): void {
  if (/^-{4,}|^\[.*\]$|:$|^(?:Proc-Type|Version|Comment):/.test(line) || !/[\p{L}\p{N}]/u.test(line)) return;
  const [, key, setting] = /^(?:- |export )?"?([\w.-]{1,64})"?\s?[:=]\s*["']?([^=\s].*?)["']?,?$/.exec(line) ?? [];
  if (key !== undefined && setting !== undefined) {
    const isSecret = isSecretField(key) || looksRandom(setting);
    if (isSecret) addCredential(setting, parts);
    // Lines such as `kind: Config` and `region = eu-west-1` turn up in unrelated output.
    else if (setting.length < MIN_SETTING_LENGTH && !(/\d/.test(setting) && /^\w{8,}$/.test(setting))) return;
  }
  if (line.length >= MIN_LINE_LENGTH) parts.lines.push(line);
}

function addCredential(text: string, parts: Parts): void {
  if (text.length >= MIN_CREDENTIAL_LENGTH && !EVERYDAY_WORDS.has(text.toLowerCase())) parts.credentials.push(text);
}
