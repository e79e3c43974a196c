import type { ClientRequest, IncomingMessage, ServerResponse } from 'node:http';
import { type Duplex, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { closingOf, type Parts, permit, requireListed } from '../core.js';
import { type Destination, formatHost } from '../hosts.js';
import { asRefusal, Refusal, renderRefusal } from '../refusal.js';
import { tokenSwapFor } from '../oauth/exchange.js';
import { drained } from '../streams.js';
import { endToEnd, type Header, pairsOf, responseHead, without } from './headers.js';
import { Ledger } from './ledger.js';
import {
  filteredOutgoingOf,
  hasBodyOf,
  headOf,
  type Outgoing,
  outgoingOf,
  signedOutgoingOf,
  withCheckedLength,
} from './request.js';
import { type Reply, replyOf, untouched } from './response.js';
import { splice } from './splice.js';
import { type Head, Swapper } from './swap.js';

const MAX_PIECES = 4;
/** Enough that the next chunk is read while the last is written. */
const QUEUED_BYTES = 256 * 1024;
const UPLOAD_PATIENCE_MS = 10_000;
const UNREACHED = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(?:HOST|NET)UNREACH|ETIMEDOUT|time-out)$/;
const IDEMPOTENT = /^(?:GET|HEAD|OPTIONS)$/;

const codeOf = (error: unknown): string => String((error as NodeJS.ErrnoException).code);

/** One request and its response. */
export class Exchange {
  private head?: Head;
  private swapper?: Swapper;
  private sent?: ClientRequest;
  private ledger?: Ledger;
  /** Whether a secret may go to this host, which could then echo it. */
  private isSearched = false;
  private isForModel = false;

  constructor(
    private readonly parts: Parts,
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
    /** Ends the client's connection so that it cannot take the response for complete. */
    private readonly reset: () => void,
    /** Set for a WebSocket, with what the client sent after its request. */
    private readonly early?: Buffer,
  ) {}

  async run(tunnel?: Destination): Promise<void> {
    const { response } = this;
    response.on('close', () => void (response.writableFinished || this.abandon()));
    try {
      const outgoing = await this.prepare(tunnel);
      const answer = await this.send(outgoing);
      if (answer) await this.reply(answer);
    } catch (error) {
      const refusal = asRefusal(error, this.head ? formatHost(this.head.destination) : 'the destination');
      if (!this.breaksOff(error)) return this.refuse(refusal);
      this.ledger?.report('failed');
      // A coding agent tells of that itself, and a line here would spoil its screen.
      if (this.isSearched || !this.isForModel || !UNREACHED.test(codeOf(error))) this.parts.notify(refusal.message);
      this.reset();
    }
  }

  /** What would fail without the broker must not look like an answer. */
  private breaksOff(error: unknown): boolean {
    if (this.parts.explainsFailures || error instanceof Refusal || !this.sent || this.response.headersSent)
      return false;
    return !this.isSearched || UNREACHED.test(codeOf(error));
  }

  /** The client or the broker has gone. */
  abandon(): void {
    if (this.sent) this.ledger?.report('failed');
    this.sent?.destroy();
  }

  private async prepare(tunnel?: Destination): Promise<Outgoing> {
    const { handles, egress, keeper } = this.parts;
    const head = (this.head = headOf(this.request, tunnel));
    const swapper = (this.swapper = new Swapper(handles, head, this.parts.otherUpstream !== this.parts.upstream));
    this.ledger = new Ledger(this.parts, swapper);
    if (this.early && hasBodyOf(this.request)) throw new Refusal(400, "A WebSocket's handshake has no body.");
    await keeper.refresh(head.destination);
    this.isSearched = egress.hasSecretFor(head.destination);
    const signed = swapper.signers.length > 0 && (await import('../aws/index.js')).SignedRequest.of(head);
    const { model } = this.parts;
    this.isForModel = model?.covers(head.destination, head.path) ?? false;
    const filter = (body: Buffer): Promise<Buffer> =>
      model!.withoutValues(body, head.destination, this.request.headers['content-encoding']);
    const outgoing = await (signed
      ? signedOutgoingOf(this.request, swapper, signed, this.isForModel ? filter : undefined)
      : this.isForModel
        ? filteredOutgoingOf(this.request, swapper, this.isSearched, filter)
        : outgoingOf(this.request, swapper, this.isSearched));
    await requireListed(this.parts, head);
    await permit(this.parts, swapper, outgoing.body instanceof Buffer, () => closingOf(this.response));
    if (!this.early) return withCheckedLength(outgoing, this.request);
    // Compressed messages could not be searched.
    const kept =
      this.isSearched || this.isForModel
        ? without(outgoing.head.headers, /^sec-websocket-extensions$/i)
        : outgoing.head.headers;
    return { head: { ...outgoing.head, headers: [...kept, ['Connection', 'Upgrade'], ['Upgrade', 'websocket']] } };
  }

  /** Resolves to nothing once the connection has become a WebSocket. */
  private send(outgoing: Outgoing, isRetry = false): Promise<IncomingMessage | undefined> {
    const { head, body } = outgoing;
    return new Promise((resolve, reject) => {
      if (this.response.destroyed) return resolve(undefined);
      // A WebSocket may be given a value later.
      const upstream =
        this.swapper!.swapped.size > 0 || (this.early && this.isSearched)
          ? this.parts.upstream
          : this.parts.otherUpstream;
      const sent = (this.sent = upstream.request(head));
      sent.on('information', ({ statusCode, rawHeaders }) => {
        // Node's server has said 100 already.
        if (statusCode <= 101 || this.request.httpVersion === '1.0') return;
        this.response.writeInformation(statusCode, this.clean(endToEnd(rawHeaders)).flat());
      });
      let answered: IncomingMessage | undefined;
      sent.on('response', (answer) => resolve((answered = answer.on('error', () => undefined))));
      sent.on('error', (error) => {
        // Where only the close ends a body, Node would take a reset for that end.
        if (answered) return void (answered.complete || answered.destroy(error));
        // The server closed an idle connection just as it was reused.
        const isStale = sent.reusedSocket && !isRetry && !body && IDEMPOTENT.test(head.method);
        if (isStale) resolve(this.send(outgoing, true));
        else reject(error);
      });
      sent.on('close', () => reject(Object.assign(new Error(), { code: 'end of the connection' })));
      if (this.early) sent.on('upgrade', (answer, socket, rest) => resolve(this.upgrade(answer, socket, rest)));
      if (!(body instanceof Readable)) return void sent.end(body);
      body.once('end', () => sent.addTrailers(endToEnd(this.request.rawTrailers) as [string, string][]));
      body.on('error', (error) => sent.destroy(error)).pipe(sent);
    });
  }

  private async upgrade(answer: IncomingMessage, server: Duplex, rest: Buffer): Promise<undefined> {
    const [client, early] = [this.request.socket, this.early!];
    const [reason, headers] = this.ledger!.echoes().inHead(answer.statusMessage ?? '', pairsOf(answer.rawHeaders));
    this.sent = undefined;
    this.ledger?.report('ok', 101);
    client.write(responseHead(101, reason, headers));
    if (!this.isSearched && !this.isForModel) {
      client.write(rest);
      server.write(early);
      return void splice(client, server);
    }
    server.on('error', () => undefined);
    const { carryWebSocket } = await import('../websocket/index.js');
    carryWebSocket(
      this.parts,
      this.swapper!,
      this.ledger!.echoes,
      { socket: client, early },
      { socket: server, early: rest },
    );
  }

  private clean(headers: readonly Header[]): readonly Header[] {
    return this.isSearched ? this.ledger!.echoes().inHead('', headers)[1] : headers;
  }

  private async reply(answer: IncomingMessage): Promise<void> {
    const { request, response } = this;
    const asked = { method: this.head!.method, acceptEncoding: request.headers['accept-encoding'] };
    const { reason, headers, body } = this.isSearched
      ? await replyOf(
          answer,
          asked,
          this.ledger!.echoes,
          tokenSwapFor(this.parts, this.swapper!, answer.statusCode!, answer.headers['content-type']),
        )
      : untouched(answer);
    response.writeHead(answer.statusCode!, reason, headers.flat());
    // The client reads a whole answer while its entry is written.
    const ended = body instanceof Buffer && this.end(body);
    this.ledger?.report('ok', answer.statusCode);
    await (ended || this.stream(body as Exclude<Reply['body'], Buffer>, answer));
    this.ledger!.explainUnswapped(answer.statusCode!);
  }

  /** An answer can come before the upload is over. Closing on a client that is still sending would lose it the answer. */
  private async end(last: Buffer | string = ''): Promise<void> {
    const { request, response } = this;
    if (!this.sent?.writableEnded) this.sent?.destroy();
    request.unpipe().resume();
    if (request.complete || response.shouldKeepAlive || this.early) return void response.end(last);
    response.write(last);
    await finished(request, { signal: AbortSignal.timeout(UPLOAD_PATIENCE_MS) }).catch(() => undefined);
    response.end();
  }

  private async stream(body: AsyncIterable<Buffer[]>, answer: IncomingMessage): Promise<void> {
    const { response } = this;
    response.flushHeaders();
    for await (const pieces of body) {
      if (response.destroyed) return;
      for (const piece of pieces.length > MAX_PIECES ? [Buffer.concat(pieces)] : pieces) response.write(piece);
      if (response.writableNeedDrain && response.writableLength > QUEUED_BYTES) await drained(response);
    }
    response.addTrailers(this.clean(endToEnd(answer.rawTrailers)) as [string, string][]);
    await this.end();
  }

  private async refuse(refusal: Refusal): Promise<void> {
    const { response } = this;
    this.ledger?.report(refusal.code, refusal.status, refusal.approval);
    this.sent?.destroy();
    if (response.headersSent) {
      if (!response.destroyed) this.ledger?.reportBreak();
      return this.reset();
    }
    const { headers, body } = renderRefusal(refusal);
    response.writeHead(refusal.status, headers);
    await this.end(body);
  }
}
