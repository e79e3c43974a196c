// The places in a request where a handle can stand, each with its own escaping.
import { randomUUID } from 'node:crypto';
import { unescape } from 'node:querystring';
import { HANDLES } from './handle-shape.js';
import type { Header } from './http/headers.js';

/** Returns the value to put in a handle's place, or nothing to leave it. */
export interface Swap {
  (handle: string, place: string): string | undefined;
  /** Finds the handles, if some have a service's form. */
  readonly pattern?: RegExp;
}

/** A list and no pattern: `X-Amz-Meta-Api-Key`, for one, is stored and shown to others. */
const CREDENTIAL_HEADERS = new Set(
  `authorization x-api-key api-key apikey x-apikey x-api-token api-token x-auth-token x-auth-key x-access-token
  private-token job-token x-goog-api-key ocp-apim-subscription-key x-subscription-token x-functions-key x-vault-token
  dd-api-key dd-application-key xi-api-key x-shopify-access-token x-postmark-server-token x-rapidapi-key circle-token
  fastly-key x-figma-token x-algolia-api-key x-nuget-apikey`
    .split(/\s+/)
    .map((name) => `header:${name}`),
);

export const isCredentialHeader = (place: string): boolean => CREDENTIAL_HEADERS.has(place);

function swapIn(text: string, place: string, swap: Swap, escape: (value: string) => string): string {
  return text.replace(swap.pattern ?? HANDLES, (handle) => {
    const value = swap(handle, place);
    return value === undefined ? handle : escape(value);
  });
}

/** Node writes a header's characters as single bytes. */
const asBytes = (value: string): string => Buffer.from(value).toString('latin1');

/** `:` and `@` are ordinary in a path, and some APIs do not decode them. */
const inPath = (value: string): string => encodeURIComponent(value).replace(/%3A|%40/g, decodeURIComponent);

const inJson = (value: string): string => JSON.stringify(value).slice(1, -1);

/** Each way in which a value may reach a server, which can encode it once more in an echo. */
export const spellingsOf = (value: string): string[] => [
  ...new Set([value, ...[asBytes, inPath, encodeURIComponent, inJson].map((spell) => spell(value))]),
];

export function swapInHeader([name, value]: Header, swap: Swap): Header {
  const place = `header:${name.toLowerCase()}`;
  const [, scheme, encoded] = /^(Basic +)([\w+/-]+=*)$/i.exec(value) ?? [];
  const credentials = Buffer.from(encoded ?? '', 'base64').toString('latin1');
  // OAuth has a client encode its secret first, and a strict one does that to a handle's punctuation too.
  const decoded = credentials.replace(/%(?:2d|2e|5f)/gi, decodeURIComponent);
  if (decoded.search(HANDLES) === -1) return [name, swapIn(value, place, swap, asBytes)];
  const isEncoded = decoded.match(swap.pattern ?? HANDLES)!.some((handle) => !credentials.includes(handle));
  const swapped = isEncoded
    ? swapIn(decoded, place, swap, encodeURIComponent)
    : swapIn(credentials, place, swap, asBytes);
  return [name, swapped === credentials ? value : scheme + Buffer.from(swapped, 'latin1').toString('base64')];
}

export const swapInPath = (path: string, swap: Swap): string => swapIn(path, 'path', swap, inPath);

export const swapInQuery = (query: string, swap: Swap, kind = 'query'): string =>
  // A few servers part fields at `;` too, so what follows one is not this field's.
  query.replace(/([^&;=]*)(=?)([^&;]*)/g, (_, name: string, equals: string, value: string) => {
    const place = `${kind}:${unescape(name.replaceAll('+', ' '))}`;
    return swapIn(name, 'the name of a field', swap, String) + equals + swapIn(value, place, swap, encodeURIComponent);
  });

export const swapInForm = (body: string, swap: Swap): string => swapInQuery(body, swap, 'body');

/** Every other byte stays, so large numbers and signed spellings survive. A nested field is `outer.inner`. */
export function swapInJson(body: string, swap: Swap, fields: readonly string[], kind = 'body'): string {
  // Each handle gives way to a tag that the client cannot know, so that parsing says where it stands.
  const nonce = randomUUID();
  const tagAt = (at: number): string => `s${nonce}:${at}:`;
  let document: unknown;
  try {
    const tagged = body.replace(swap.pattern ?? HANDLES, (_, at: number) => tagAt(at));
    document = JSON.parse(Buffer.from(tagged, 'latin1').toString());
  } catch {
    return body;
  }
  const fieldAt = new Map<number, string>();
  for (const field of fields.toReversed()) {
    const text = fieldOf(document, [field]) ?? fieldOf(document, field.split('.')) ?? '';
    for (const [, at] of text.matchAll(new RegExp(`s${nonce}:(\\d+):`, 'g'))) fieldAt.set(Number(at), field);
  }
  return body.replace(swap.pattern ?? HANDLES, (handle, at: number) => {
    const field = fieldAt.get(at);
    const value = field === undefined ? undefined : swap(handle, `${kind}:${field}`);
    return value === undefined ? handle : asBytes(inJson(value));
  });
}

function fieldOf(document: unknown, path: readonly string[]): string | undefined {
  const found = path.reduce((node, key) => (node as Record<string, unknown> | null | undefined)?.[key], document);
  return typeof found === 'string' ? found : undefined;
}
