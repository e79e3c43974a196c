import { isEverydayValue, isHiddenOnlyAsToken, MIN_HIDDEN_LENGTH } from '../guess/hiding.js';
import type { Pattern } from './automaton.js';
import { escapedForms } from './escapes.js';
import type { Patterns } from './matcher.js';
import { partsOf } from './parts.js';
import { PatternSet } from './scanner.js';
import { UnwrappedView } from './views.js';

export interface Secret {
  readonly name: string;
  readonly value: string;
  /** Even a short one is hidden inside other words. */
  readonly everywhere?: boolean;
}

// Shorter encoded forms would turn up by chance in unrelated base64 and hashes.
const MIN_BASE64_LENGTH = 7;
const MIN_HEX_LENGTH = 10;
const MIN_UNWRAPPED_LENGTH = 8;
const MAX_ALLOWANCE = 8;

/** Makes the secrets ready for a redactor. Where two share a form, the earlier one names it. */
export function compilePatterns(secrets: readonly Secret[]): Patterns {
  const { exact, wrapping } = formsOf(secrets);
  return { exact: new PatternSet(exact), wrapping: new PatternSet(wrapping) };
}

/** Every byte string to hide, by its bytes. */
export function formsOf(secrets: readonly Secret[]): Record<keyof Patterns, Map<string, Pattern>> {
  const exact = new Map<string, Pattern>();
  const wrapping = new Map<string, Pattern>();

  function add(into: Map<string, Pattern>, forms: readonly string[], { name, value }: Secret, asToken = false): void {
    // A quarter of an encoded form is a quarter of the value; escapes can make the start of a form denser than that.
    const valueLength = into === wrapping ? Infinity : Buffer.byteLength(value);
    const isAscii = Buffer.byteLength(value) === value.length;
    for (const form of forms) {
      const bytes = isAscii ? form : Buffer.from(form).toString('latin1');
      if (bytes.length < MIN_HIDDEN_LENGTH) continue;
      const known = into.get(bytes);
      const allowance = Math.min(known?.allowance ?? MAX_ALLOWANCE, Math.min(valueLength, bytes.length) >> 2);
      const isToken = asToken && (known?.isToken ?? true);
      into.set(bytes, { bytes, name: known?.name ?? name, allowance, isToken });
    }
  }

  function addEncodings(secret: Secret): void {
    const { value, everywhere } = secret;
    if (isEverydayValue(value)) return;
    add(
      exact,
      [value, ...escapedForms(value), ...whitespaceForms(value)],
      secret,
      !everywhere && isHiddenOnlyAsToken(value),
    );
    add(exact, bufferForms(value), secret);
    add(wrapping, wrappingForms(secret.value), secret);
  }

  const hideable = secrets.filter(({ value }) => Buffer.byteLength(value) >= MIN_HIDDEN_LENGTH);
  hideable.forEach(addEncodings);
  for (const secret of hideable) {
    const trimmed = secret.value.trim();
    const { credentials, lines } = partsOf(secret.value);
    if (trimmed !== secret.value) credentials.push(trimmed);
    for (const value of new Set(credentials)) addEncodings({ ...secret, value });
    for (const line of lines) add(exact, [line, ...escapedForms(line)], secret);
  }
  return { exact, wrapping };
}

/** As a terminal, Windows, and an unquoted `echo $KEY` print it. */
function whitespaceForms(value: string): string[] {
  if (!/\s/.test(value)) return [];
  const crlf = value.replace(/\r?\n/g, '\r\n');
  const words = value.split(/[ \t\n]+/).filter((word) => word !== '');
  return [crlf, ...escapedForms(crlf), value.replaceAll('\n', '\r\n'), words.join(' ')];
}

/** As Node logs a Buffer, which it cuts after 50 bytes. */
function bufferForms(value: string): string[] {
  const hex = Buffer.from(value).toString('hex', 0, 50);
  return hex.length < MIN_HEX_LENGTH ? [] : [hex.replace(/..(?!$)/g, '$& ')];
}

function wrappingForms(value: string): string[] {
  const bytes = Buffer.from(value);
  const forms = base64Forms(bytes);
  const hex = bytes.toString('hex');
  if (hex.length >= MIN_HEX_LENGTH) forms.push(hex, hex.toUpperCase());
  const unwrapped = /[\r\n]/.test(value.trim()) ? UnwrappedView.of(value.trim()) : '';
  if (unwrapped.length >= MIN_UNWRAPPED_LENGTH) forms.push(unwrapped);
  return forms;
}

function base64Forms(bytes: Buffer): string[] {
  // Two bytes of room to shift the alignment, and the line end that `echo` adds.
  const padded = Buffer.concat([Buffer.alloc(2), bytes, Buffer.from('\n')]);
  const forms = [padded.toString('base64', 2), padded.toString('base64', 2, 2 + bytes.length)];
  for (let shift = 0; shift < 3; shift++) {
    // Only the characters that the bytes around the value do not affect.
    const encoded = padded.toString('base64', 2 - shift);
    forms.push(encoded.slice(Math.ceil((shift * 8) / 6), Math.floor(((shift + bytes.length) * 8) / 6)));
  }
  const longEnough = forms.filter((form) => form.length >= MIN_BASE64_LENGTH);
  const respelled = longEnough.filter((form) => /[+/]/.test(form));
  return [
    ...longEnough,
    ...respelled.map((form) => form.replaceAll('+', '-').replaceAll('/', '_')),
    // In a URL, and in PHP's JSON.
    ...respelled.flatMap((form) => [
      encodeURIComponent(form),
      form.replaceAll('+', '%2B'),
      form.replaceAll('/', '\\/'),
    ]),
  ];
}
