// What the client gets of a destination's response.
import type { IncomingMessage } from 'node:http';
import type { TokenSwap } from '../oauth/exchange.js';
import { Refusal, REFUSAL_HEADER } from '../refusal.js';
import { canDecode, type Chunks, decoded, only, takeUpTo } from './codings.js';
import type { Echoes } from './echoes.js';
import { endToEnd, type Header, listed, without } from './headers.js';

/** A response up to this size is searched whole, so that it keeps a Content-Length. */
const WHOLE_BYTES = 1024 * 1024;

const LENGTH = /^content-length$/i;
const OWN = new RegExp(`^(?:${REFUSAL_HEADER}|alt-svc)$`, 'i');
const ABOUT_THE_BYTES = /^(?:content-(?:length|encoding|md5|digest)|(?:repr-)?digest)$/i;

export interface Reply {
  readonly reason: string;
  readonly headers: readonly Header[];
  readonly body: Buffer | AsyncIterable<Buffer[]>;
}

export interface Asked {
  readonly method: string;
  readonly acceptEncoding?: string;
}

/** From a host that no secret may go to, and that so has none to echo. */
export const untouched = (response: IncomingMessage): Reply => ({
  reason: response.statusMessage ?? '',
  headers: without(endToEnd(response.rawHeaders), new RegExp(`^${REFUSAL_HEADER}$`, 'i')),
  body: (async function* () {
    for await (const chunk of response) yield [chunk as Buffer];
  })(),
});

/** `swapTokens` is given where the response may be that of an OAuth exchange. */
export async function replyOf(
  response: IncomingMessage,
  asked: Asked,
  newEchoes: () => Echoes,
  swapTokens?: TokenSwap,
): Promise<Reply> {
  const cleanHead = (): ReturnType<Echoes['inHead']> =>
    newEchoes().inHead(response.statusMessage ?? '', without(endToEnd(response.rawHeaders), OWN));
  let [reason, headers] = cleanHead();
  if (asked.method === 'HEAD' || response.statusCode === 204 || response.statusCode === 304) {
    response.resume();
    return { reason, headers, body: Buffer.alloc(0) };
  }
  const codings = codingsOf(response);
  const decode = (chunks: Chunks): Chunks => codings.reduceRight(decoded, chunks);
  const length = Number(response.headers['content-length']);
  const isEventStream = response.headers['content-type']?.startsWith('text/event-stream') ?? false;
  // A client that did not ask for the coding wants a stored file, such as a .tar.gz, byte for byte.
  const isStoredFile = codings.length === 1 && !asked.acceptEncoding?.includes(codings[0]!) && !isEventStream;
  const isSmall = !isEventStream && (length <= WHOLE_BYTES || ((isStoredFile || !!swapTokens) && Number.isNaN(length)));
  const { whole, all } = isSmall ? await smallBodyOf(response) : { whole: undefined, all: response as Chunks };

  const plain = whole && codings.length > 0 ? (await takeUpTo(decode(only(whole)), 8 * WHOLE_BYTES)).whole : whole;
  if (whole && plain) {
    const swapped = swapTokens ? await swapTokens(plain) : plain;
    // A header may repeat a token.
    if (swapped !== plain) [reason, headers] = cleanHead();
    const echoes = newEchoes();
    const body = echoes.inWhole(swapped);
    // gzip has room for a file name, and for anything after its end.
    return body === plain && (plain === whole || echoes.inWhole(whole) === whole)
      ? { reason, headers: withLength(without(headers, LENGTH), whole), body: whole }
      : { reason, headers: withLength(without(headers, ABOUT_THE_BYTES), body), body };
  }
  if (isStoredFile) return { reason, headers, body: newEchoes().inStoredFile(all, codings[0]!) };
  return {
    reason,
    headers: without(headers, codings.length > 0 ? ABOUT_THE_BYTES : LENGTH),
    body: newEchoes().inStream(decode(all), isEventStream || Number.isNaN(length)),
  };
}

/** Most have arrived along with their head, and then need no iterator. */
async function smallBodyOf(response: IncomingMessage): ReturnType<typeof takeUpTo> {
  if (!response.complete) return takeUpTo(response, WHOLE_BYTES);
  const pieces: Buffer[] = [];
  for (let piece; (piece = response.read() as Buffer | null);) pieces.push(piece);
  const whole = Buffer.concat(pieces);
  return { whole, all: only(whole) };
}

function codingsOf({ headers, statusCode }: IncomingMessage): string[] {
  const codings = listed(headers['content-encoding']).filter((coding) => coding !== 'identity');
  const isReadable =
    codings.every(canDecode) &&
    codings.length <= 2 &&
    // A slice of compressed data cannot be decoded.
    (statusCode !== 206 || codings.length === 0) &&
    listed(headers['transfer-encoding']).every((coding) => coding === 'chunked');
  if (isReadable) return codings;
  const message = 'The response is in a coding that cannot be searched for an echoed secret.';
  throw new Refusal(502, message, 'Ask for gzip, deflate or br.');
}

const withLength = (headers: readonly Header[], body: Buffer): Header[] => [
  ...headers,
  ['Content-Length', String(body.length)],
];
