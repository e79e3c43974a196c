import { once } from 'node:events';
import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  constants,
  type Http2Stream,
  type IncomingHttpHeaders,
  type OutgoingHttpHeaders,
  type ServerHttp2Stream,
} from 'node:http2';
import { closingOf, type Parts, permit, requireListed } from '../core.js';
import { formatHost } from '../hosts.js';
import { type Chunks, only, takeUpTo } from '../http/codings.js';
import { type Header, pairsOf, without } from '../http/headers.js';
import { Ledger } from '../http/ledger.js';
import { ABOUT_THE_CONTENT, checkHost, RANGES } from '../http/request.js';
import { type Head, Swapper } from '../http/swap.js';
import type { Upstream } from '../http/upstream.js';
import { Lasting } from '../lasting.js';
import { MAX_MODEL_BYTES, tooLargeForModel } from '../model/limit.js';
import { MAX_ANSWER_BYTES, tokenSwapFor } from '../oauth/exchange.js';
import { asRefusal, Refusal, REFUSAL_HEADER, renderRefusal } from '../refusal.js';
import { isGrpc, messagesWithoutEchoes, statusOf } from './grpc.js';

/** A compressed body could not be searched. */
const CODINGS = /^(?:grpc-)?accept-encoding$/;
const NOT_PASSED_BACK = new RegExp(`^(?::status|content-length|alt-svc|${REFUSAL_HEADER})$`);

const asObject = (headers: readonly Header[]): OutgoingHttpHeaders =>
  Object.fromEntries(
    [...Map.groupBy(headers, ([name]) => name.toLowerCase())].map(([name, all]) => [
      name,
      all.length > 1 ? all.map(([, value]) => value) : all[0]![1],
    ]),
  );

const brokenOff = (): Refusal => new Refusal(502, 'The server broke off its answer.');

/** The client is not told the length, which a swap may change, so it could not notice a short body itself. */
async function* ofLength(chunks: AsyncIterable<Buffer>, stated?: string): AsyncIterable<Buffer> {
  let length = 0;
  for await (const chunk of chunks) {
    length += chunk.length;
    yield chunk;
  }
  if (stated !== undefined && length !== Number(stated)) throw brokenOff();
}

/** Node throws for some fields, and this is called from an event. */
function sendTrailers(stream: Http2Stream, trailers: OutgoingHttpHeaders): void {
  try {
    stream.sendTrailers(trailers);
  } catch (error) {
    stream.destroy(error as Error);
  }
}

/** One stream, and the one that stands for it upstream. */
export class Call {
  private readonly swapper: Swapper;
  private readonly ledger: Ledger;
  private trailers: OutgoingHttpHeaders = {};

  constructor(
    private readonly parts: Parts,
    private readonly stream: ServerHttp2Stream,
    head: Head,
    private readonly isGrpc: boolean,
  ) {
    this.swapper = new Swapper(parts.handles, head, parts.otherUpstream !== parts.upstream);
    this.ledger = new Ledger(parts, this.swapper);
  }

  async run(sessionOf: (upstream: Upstream) => Promise<ClientHttp2Session>): Promise<void> {
    const { parts, stream, swapper } = this;
    const lasting = new Lasting(
      () => parts.keeper.refresh(),
      () => stream.close(constants.NGHTTP2_CANCEL),
    );
    let sent: ClientHttp2Stream | undefined;
    let trailers: readonly Header[] = [];
    stream.on('trailers', (_: unknown, __: unknown, raw: string[]) => (trailers = pairsOf(raw)));
    stream.once('close', () => sent?.close(constants.NGHTTP2_CANCEL));
    try {
      const { headers, body } = await this.forModel(await this.prepare());
      lasting.add(swapper.swapped);
      const session = await sessionOf(swapper.swapped.size > 0 ? parts.upstream : parts.otherUpstream);
      if (stream.destroyed) return;
      const hasBody = !stream.endAfterHeaders;
      const request = (sent = session.request(headers, { endStream: !hasBody, waitForTrailers: hasBody }));
      request.on('error', () => undefined).on('wantTrailers', () => sendTrailers(request, asObject(trailers)));
      if (body) request.end(body);
      else if (hasBody) stream.pipe(request);
      await this.reply(request);
    } catch (error) {
      sent?.close(constants.NGHTTP2_CANCEL);
      this.refuse(asRefusal(error, formatHost(swapper.head.destination)));
    } finally {
      lasting.close();
    }
  }

  private async prepare(): Promise<OutgoingHttpHeaders> {
    const { parts, stream, swapper } = this;
    const { destination, method, path: asked } = swapper.head;
    if (!asked.startsWith('/')) throw new Refusal(400, 'The request names no path.');
    await parts.keeper.refresh(destination);
    swapper.noteBody(stream.endAfterHeaders ? Buffer.alloc(0) : undefined, !stream.endAfterHeaders);
    const head = swapper.swapHead();
    checkHost(head, true);
    await requireListed(parts, swapper.head);
    await permit(parts, swapper, false, () => closingOf(stream));
    const headers = without(without(head.headers, CODINGS), swapper.swapped.size > 0 ? RANGES : /^$/);
    return {
      ':method': method,
      ':path': head.path + head.query,
      ':authority': headers.find(([name]) => name === 'host')?.[1],
      ...asObject(without(headers, /^host$/)),
      [this.isGrpc ? 'grpc-accept-encoding' : 'accept-encoding']: 'identity',
    };
  }

  /** A model's request is read whole, to take the values out. */
  private async forModel(headers: OutgoingHttpHeaders): Promise<{ headers: OutgoingHttpHeaders; body?: Buffer }> {
    const [{ model }, { destination, path }] = [this.parts, this.swapper.head];
    if (this.stream.endAfterHeaders || !model?.covers(destination, path)) return { headers };
    if (this.isGrpc)
      throw new Refusal(403, 'Secrets cannot be taken out of a gRPC call to a model.', 'Use its HTTP API.');
    const { whole } = await takeUpTo(this.stream.iterator({ destroyOnReturn: false }), MAX_MODEL_BYTES);
    if (!whole) throw tooLargeForModel();
    const body = await model.withoutValues(whole, destination, headers['content-encoding']);
    if (body === whole) return { headers, body };
    const kept = Object.entries(headers).filter(([name]) => !ABOUT_THE_CONTENT.test(name));
    return { headers: { ...Object.fromEntries(kept), 'content-length': body.length }, body };
  }

  private async reply(sent: ClientHttp2Stream): Promise<void> {
    const { stream } = this;
    const clean = (raw: string[]): OutgoingHttpHeaders =>
      asObject(this.ledger.echoes().inHead('', without(pairsOf(raw), NOT_PASSED_BACK))[1]);
    let trailers: string[] = [];
    sent.on('trailers', (_: unknown, __: unknown, raw: string[]) => (trailers = raw));
    const [named, flags, raw] = (await once(sent, 'response', { signal: closingOf(sent) })) as [
      IncomingHttpHeaders,
      number,
      string[],
    ];
    if ((named['content-encoding'] ?? 'identity') !== 'identity')
      throw new Refusal(502, 'The response is compressed, and cannot be searched for an echoed secret.');
    const endStream = (flags & constants.NGHTTP2_FLAG_END_STREAM) !== 0;
    const isAboutBody = this.swapper.head.method === 'HEAD' || Number(named[':status']) === 304;
    const length = isAboutBody ? { 'content-length': named['content-length'] } : {};
    const all = ofLength(sent, isAboutBody ? undefined : named['content-length']);
    const chunks = endStream ? all : await this.withoutTokens(all, named);
    stream.respond(
      { ':status': Number(named[':status']), ...length, ...clean(raw) },
      { endStream, waitForTrailers: !endStream },
    );
    stream.on('wantTrailers', () => sendTrailers(stream, this.trailers));
    this.ledger.report('ok', Number(named[':status']));
    this.ledger.explainUnswapped(Number(named[':status']));
    if (endStream) return void stream.unpipe().resume();
    const body = isGrpc(named['content-type'])
      ? messagesWithoutEchoes(sent, this.ledger.echoes)
      : this.ledger.echoes().inStream(chunks, true);
    const clientGone = closingOf(stream);
    for await (const pieces of body) {
      const bytes = Buffer.concat(pieces);
      if (bytes.length > 0 && !stream.write(bytes)) await once(stream, 'drain', { signal: clientGone });
    }
    // A stream that was reset must not pass for a whole one.
    if (!sent.readableEnded || sent.rstCode) throw brokenOff();
    this.trailers = clean(trailers);
    stream.end();
    stream.unpipe().resume();
  }

  private async withoutTokens(chunks: Chunks, named: IncomingHttpHeaders): Promise<Chunks> {
    const swapTokens = tokenSwapFor(this.parts, this.swapper, Number(named[':status']), named['content-type']);
    const { whole, all } = swapTokens ? await takeUpTo(chunks, MAX_ANSWER_BYTES) : { all: chunks };
    return whole ? only(await swapTokens!(whole)) : all;
  }

  private refuse(refusal: Refusal): void {
    const { stream } = this;
    this.ledger.report(refusal.code, refusal.status, refusal.approval);
    if (stream.destroyed || stream.closed) return;
    if (stream.headersSent) this.ledger.reportBreak();
    stream.unpipe().resume();
    if (this.isGrpc && stream.headersSent) {
      this.trailers = statusOf(refusal);
      stream.end();
    } else if (this.isGrpc)
      stream.respond({ ':status': 200, 'content-type': 'application/grpc', ...statusOf(refusal) }, { endStream: true });
    else if (stream.headersSent) stream.destroy(refusal);
    else {
      const { headers, body } = renderRefusal(refusal);
      stream.respond({ ':status': refusal.status, ...asObject(pairsOf(headers)) });
      stream.end(body);
    }
  }
}
