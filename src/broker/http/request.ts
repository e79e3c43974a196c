// A client's request, read and made ready to go on.
import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import type { SignedRequest } from '../aws/index.js';
import type { Handle } from '../handles.js';
import { type Destination, destinationOf, formatHost, isLoopback } from '../hosts.js';
import { MAX_MODEL_BYTES, tooLargeForModel } from '../model/limit.js';
import { Refusal } from '../refusal.js';
import { SIGNS } from '../rules.js';
import { decodableOf } from './codings.js';
import { endToEnd, type Header, listed, without } from './headers.js';
import type { Head, Swapper } from './swap.js';

/** A larger body streams through as it is. */
export const MAX_SWAPPED_BODY_BYTES = 1024 * 1024;
/** For a signed request that does not state its body's hash. Lambda takes 50 MB of code, in base64. */
const MAX_SIGNED_BODY_BYTES = 70 * 1024 * 1024;

export const ABOUT_THE_CONTENT = /^(?:content-(?:encoding|md5|digest)|(?:repr-)?digest)$/i;
export const RANGES = /^(?:if-|request-|x-ms-)?range$/i;

export interface Outgoing {
  readonly head: Head;
  readonly body?: Buffer | Readable;
}

/** Takes the values out of a body for a model. It returns the same buffer if there are none. */
export type BodyFilter = (body: Buffer) => Promise<Buffer>;

/** `tunnel` is the target of the CONNECT that it came through. Without one, it must give a whole URL. */
export function headOf(request: IncomingMessage, tunnel?: Destination): Head {
  const [, origin, path, query = ''] = /^(https?:\/\/[^/?#]*)?(\/[^?#]*|)(\?[^#]*)?$/i.exec(request.url!) ?? [];
  const url = origin === undefined ? null : URL.parse(origin);
  const destination = tunnel ?? (url && destinationOf(url));
  if (!destination || path === undefined)
    throw new Refusal(400, 'This is a proxy, and the request names no destination.', 'tvault docs broker');

  const headers = endToEnd(request.rawHeaders);
  if (url && !isNamedBy(destination, url.host)) throw mismatch(destination);
  if (request.headers.host === undefined) headers.unshift(['Host', formatHost(destination).replace('http://', '')]);
  return { destination, method: request.method!, path: path || '/', query, headers };
}

function isNamedBy(destination: Destination, authority: string): boolean {
  const url = /^[^\s/\\@?#]+$/.test(authority) && URL.parse(`http${destination.secure ? 's' : ''}://${authority}`);
  return !!url && formatHost(destinationOf(url)) === formatHost(destination);
}

const mismatch = (destination: Destination): Refusal =>
  new Refusal(
    403,
    `The request names another host than its destination, ${formatHost(destination)}.`,
    'Check the Host header.',
  );

/** On a shared front end, another Host leads to somebody else's server. */
export function checkHost({ destination, headers }: Head, hasHandle: boolean): void {
  // A development server's own proxy keeps the browser's Host.
  if (!hasHandle && !destination.secure && isLoopback(destination.host)) return;
  if (headers.some(([name, value]) => /^host$/i.test(name) && !isNamedBy(destination, value)))
    throw mismatch(destination);
}

export const hasBodyOf = ({ headers }: IncomingMessage): boolean =>
  headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0;

/** The same for a request that the command has signed for AWS. One that no handle signed goes on as it is. */
export async function signedOutgoingOf(
  request: IncomingMessage,
  swapper: Swapper,
  signed: SignedRequest,
  filter?: BodyFilter,
): Promise<Outgoing> {
  const isRuled = swapper.hasRuleFor(signed.servicePath);
  const isRead = (filter ?? signed.needsBody(isRuled)) && hasBodyOf(request);
  const sent = isRead ? await smallBodyOf(request, MAX_SIGNED_BODY_BYTES) : undefined;
  if (isRead && !sent) throw new Refusal(403, 'This request is too large to sign.', 'Upload it to S3 first.');
  swapper.otherPaths = signed.take(sent, isRuled);
  swapper.keepsPath = signed.isForS3;
  const signer = await signed.signerAmong(swapper.signers);
  const key = signer && swapper.keyOf(signer);
  const whole = sent && filter ? await filter(sent) : sent;
  if (whole !== sent && key === undefined) throw signatureBroken();
  const { head: unsigned, body } = await outgoingOf(request, swapper, true, { whole, isSigned: true });
  const head = whole === sent ? unsigned : signed.withBody(asChanged(unsigned), whole!);
  if (key === undefined) return { head, body };
  const authorization = await signed.authorization(head, key);
  const headers = head.headers.map(([name, value]): Header => [
    name,
    /^authorization$/i.test(name) ? authorization : value,
  ]);
  if (!signed.hasSignedChunks) return { head: { ...head, headers }, body };
  const { withChunksSigned } = await import('../aws/chunks.js');
  const chunks = withChunksSigned(
    body instanceof Buffer ? Readable.from(body, { objectMode: false }) : request,
    signed.chunkSigner(key, authorization.slice(-64)),
  );
  return { head: { ...head, headers }, body: Readable.from(chunks, { objectMode: false }) };
}

/** The same for a request to a model. */
export async function filteredOutgoingOf(
  request: IncomingMessage,
  swapper: Swapper,
  isSearched: boolean,
  filter: BodyFilter,
): Promise<Outgoing> {
  if (!hasBodyOf(request)) return outgoingOf(request, swapper, isSearched);
  const sent = await smallBodyOf(request, MAX_MODEL_BYTES);
  if (!sent) throw tooLargeForModel();
  const whole = await filter(sent);
  if (whole !== sent && request.headers.authorization?.startsWith('AWS4-')) throw signatureBroken();
  const { head, body } = await outgoingOf(request, swapper, isSearched, { whole });
  return { head: whole === sent ? head : asChanged(head), body };
}

const signatureBroken = (): Refusal =>
  new Refusal(
    403,
    'This request to a model holds a secret, and taking it out would break the signature. Use a Bedrock API key, or run `tvault protect AWS_SECRET_ACCESS_KEY` so that the broker can sign.',
  );

const asChanged = (head: Head): Head => ({ ...head, headers: without(head.headers, ABOUT_THE_CONTENT) });

/**
 * A body that is longer or shorter than it says would put a request inside another, with the next one's value as its data.
 * Node's parser vouches for the client's own, and this for what the broker puts in its place.
 */
export function withCheckedLength({ head, body }: Outgoing, request: IncomingMessage): Outgoing {
  const stated = Number(head.headers.find(([name]) => /^content-length$/i.test(name))?.[1] ?? NaN);
  const wrong = (): Refusal => new Refusal(400, 'The body is not as long as its header says.');
  if (body === request || Number.isNaN(stated)) return { head, body };
  if (!(body instanceof Readable) && stated !== (body?.length ?? 0)) throw wrong();
  async function* counted(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    let left = stated;
    for await (const chunk of chunks) {
      if ((left -= chunk.length) < 0) break;
      yield chunk;
    }
    if (left !== 0) throw wrong();
  }
  return { head, body: body instanceof Readable ? Readable.from(counted(body), { objectMode: false }) : body };
}

/** `read` has the body if that has been read already. */
export async function outgoingOf(
  request: IncomingMessage,
  swapper: Swapper,
  isSearched: boolean,
  read: { whole?: Buffer; isSigned?: true } = {},
): Promise<Outgoing> {
  const isChunked = request.headers['transfer-encoding'] !== undefined;
  const hasBody = hasBodyOf(request);
  let body: Outgoing['body'] = hasBody ? request : undefined;

  const type = hasBody && typeOf(request);
  const [isSwappable, { isSingledOut }] = [type && swapper.fieldsOf('body').length > 0, swapper];
  const whole = read.whole ?? (hasBody && (isSwappable || isSingledOut) ? await smallBodyOf(request) : undefined);
  if (isSingledOut) swapper.noteBody(hasBody ? whole : Buffer.alloc(0), hasBody && mayHideFields(request, whole));
  if (whole) body = type && isSwappable ? swapper.swapBody(whole, type) : whole;
  const head = swapper.swapHead();
  checkHost(head, swapper.seen.size > 0 || (isSearched && swapper.fieldsOf('frame').length > 0));
  let headers = head.headers.map(([name, value]): Header => [
    name,
    isSearched && name.toLowerCase() === 'accept-encoding' ? decodableOf(value) : value,
  ]);
  if (body instanceof Buffer)
    headers = [...without(headers, /^content-length$/i), ['Content-Length', String(body.length)]];
  else if (isChunked) headers.push(['Transfer-Encoding', request.headers['transfer-encoding']!]);
  // Without either, Node would announce a chunked body, which some servers refuse.
  else if (!('content-length' in request.headers) && /^(?:POST|PUT|PATCH)$/.test(head.method))
    headers.push(['Content-Length', '0']);
  // A server that ignores such a body would take it for the next request.
  if (hasBody && /^(?:GET|HEAD|OPTIONS|TRACE)$/.test(head.method)) headers.push(['Connection', 'close']);
  if (listed(request.headers.te as string | undefined).includes('trailers'))
    headers.push(['TE', 'trailers'], ['Connection', 'TE']);
  // A slice of a response could hold a slice of the value.
  // AWS's clients need ranges for any large download, and its signing key is never sent.
  if ([...swapper.swapped].some((handle) => !read.isSigned || !isForAws(handle))) headers = without(headers, RANGES);
  return { head: { ...head, headers }, body };
}

const isForAws = ({ held }: Handle): boolean =>
  !!held.lease.rules.places?.some((place) => place === SIGNS || place === 'header:x-amz-security-token');

/** Frameworks read a body without a type as a form. A large multipart body is an upload, and is let be. */
function mayHideFields({ headers }: IncomingMessage, whole?: Buffer): boolean {
  const hasFields = /^$|json|x-www-form-urlencoded/i.test(headers['content-type'] ?? '');
  return hasFields && (!whole || headers['content-encoding'] !== undefined);
}

/** A larger one is put back, to be streamed. */
function smallBodyOf(request: IncomingMessage, limit = MAX_SWAPPED_BODY_BYTES): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const onEnd = (): void => resolve(Buffer.concat(chunks));
    function onData(chunk: Buffer): void {
      chunks.push(chunk);
      if ((size += chunk.length) <= limit) return;
      request.pause().off('data', onData).off('end', onEnd).unshift(Buffer.concat(chunks));
      resolve(undefined);
    }
    request.on('data', onData).on('end', onEnd).on('error', reject);
  });
}

function typeOf({ headers }: IncomingMessage): 'json' | 'form' | undefined {
  if (headers['content-encoding'] !== undefined) return undefined;
  const type = headers['content-type']?.split(';')[0]!.trim().toLowerCase() ?? '';
  return /[/+]json$/.test(type) ? 'json' : type === 'application/x-www-form-urlencoded' ? 'form' : undefined;
}
