// The broker's HTTP proxy. This file accepts connections and opens their TLS. exchange.ts takes one request through: swap.ts puts
// the values in, upstream.ts sends it, and echoes.ts takes them out of the response.
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, IncomingMessage, ServerResponse, STATUS_CODES } from 'node:http';
import {
  type AddressInfo,
  createServer as createListener,
  type ListenOptions,
  type Server,
  type Socket,
} from 'node:net';
import { TLSSocket } from 'node:tls';
import { shellWord } from '../../formats/quote.js';
import type { Authority } from '../authority.js';
import { closingOf, type Parts } from '../core.js';
import { type Destination, destinationOf, formatHost } from '../hosts.js';
import { readExactly } from '../streams.js';
import { asRefusal, Refusal, renderRefusal } from '../refusal.js';
import { Exchange } from './exchange.js';
import { pairsOf, responseHead } from './headers.js';
import { splice } from './splice.js';

const TLS_HANDSHAKE = 0x16;
const MAX_CONNECTIONS = 2000;
const USER = 'tvault';

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

/** An offer of any other protocol, such as h2c, is declined by treating the request as an ordinary one. */
class ClientRequest extends IncomingMessage {
  private offersUpgrade?: boolean;

  get upgrade(): boolean {
    return !!this.offersUpgrade && (this.method === 'CONNECT' || /^websocket$/i.test(this.headers.upgrade ?? ''));
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

/** The HTTP proxy that clients talk to. It opens a CONNECT to a secret's host with a certificate of its own. */
export class Proxy {
  private readonly token = randomBytes(16).toString('hex');
  private readonly expected = digestOf(Buffer.from(`${USER}:${this.token}`).toString('base64'));
  private readonly sockets = new Set<Socket>();
  private readonly exchanges = new Set<Exchange>();
  private readonly tunnels = new WeakMap<Socket, { destination: Destination; outer: Socket }>();
  private readonly listener: Server;
  private other?: Server;
  // No time limits: an upload or an idle connection may last as long as the client likes.
  private readonly server = createServer({
    IncomingMessage: ClientRequest,
    requestTimeout: 0,
    keepAliveTimeout: 0,
    requireHostHeader: false,
    maxHeaderSize: 256 * 1024,
  });

  constructor(
    private readonly parts: Parts,
    private readonly authority: () => Promise<Authority>,
    /** For a broker with a database's secret. Such a client starts with a zero byte, as no HTTP request does. */
    private readonly serveDatabase?: (socket: Socket) => Promise<void>,
  ) {
    this.listener = serveDatabase
      ? createListener({ allowHalfOpen: true, noDelay: true }, (socket) => this.sort(socket))
      : this.server;
    this.listener.maxConnections = MAX_CONNECTIONS;
    this.server
      .on('connection', (socket) => this.track(socket))
      .on('request', (request, response) => this.serve(request, response))
      .on('connect', (request, socket: Socket, early) => void this.connect(request, socket, early))
      .on('upgrade', (request, socket: Socket, early) => {
        const response = new ServerResponse(request).on('finish', () => socket.end());
        response.shouldKeepAlive = false;
        response.assignSocket(socket.on('drain', () => response.emit('drain')));
        this.serve(request, response, early);
      });
  }

  /** Returns the port, for a TCP address. */
  async listen(address: ListenOptions): Promise<number> {
    await once(this.listener.listen({ ...address, backlog: 2048 }), 'listening');
    return (this.listener.address() as AddressInfo).port;
  }

  /** For another protocol's socket, which then closes with the rest. */
  async alsoListen(path: string, serve: (client: Socket) => Promise<void>): Promise<void> {
    this.other = createListener((client) => {
      this.track(client);
      serve(client).catch(() => client.destroy());
    });
    await once(this.other.listen({ path }), 'listening');
  }

  urlAt(host: string, port: number): string {
    return `http://${USER}:${this.token}@${host}:${port}`;
  }

  close(): void {
    this.listener.close();
    this.other?.close();
    for (const exchange of this.exchanges) exchange.abandon();
    for (const socket of this.sockets) socket.destroy();
    this.parts.upstream.close();
    this.parts.otherUpstream.close();
  }

  private sort(socket: Socket): void {
    this.track(socket);
    readExactly(socket, 1)
      .then((first) => {
        socket.unshift(first);
        if (first[0] === 0) return this.serveDatabase!(socket);
        this.server.emit('connection', socket);
        socket.resume();
      })
      .catch(() => socket.destroy());
  }

  private track(socket: Socket): void {
    this.sockets.add(socket);
    socket.on('error', () => undefined).on('close', () => this.sockets.delete(socket));
  }

  private unauthorized({ headers }: IncomingMessage): Refusal | undefined {
    if (timingSafeEqual(digestOf(headers['proxy-authorization']?.replace(/^Basic +/i, '') ?? ''), this.expected))
      return;
    return new Refusal(407, 'The broker needs its token.', 'Use the whole URL in HTTPS_PROXY.');
  }

  private serve(request: IncomingMessage, response: ServerResponse, early?: Buffer): void {
    const tunnel = this.tunnels.get(request.socket);
    const refusal = tunnel ? undefined : this.unauthorized(request);
    if (refusal) {
      const { headers, body } = renderRefusal(refusal);
      return void response.writeHead(refusal.status, headers).end(body);
    }
    const outer = tunnel?.outer ?? request.socket;
    // To an HTTP/1.0 client, an orderly close is the end of the body.
    const reset = (): void =>
      void (request.httpVersion === '1.0' && outer.localPort ? outer.resetAndDestroy() : request.socket.destroySoon());
    const exchange = new Exchange(this.parts, request, response, reset, early);
    this.exchanges.add(exchange);
    exchange
      .run(tunnel?.destination)
      .catch(() => request.socket.destroy())
      .finally(() => this.exchanges.delete(exchange));
  }

  private async connect(request: IncomingMessage, socket: Socket, early: Buffer): Promise<void> {
    const url =
      /^[^\s/\\@?#]+:\d+$/.test(request.url!) && !this.tunnels.has(socket) && URL.parse(`https://${request.url}`);
    try {
      const refusal = this.unauthorized(request);
      if (refusal || !url) throw refusal ?? new Refusal(400, 'CONNECT takes HOST:PORT.');
      const destination = destinationOf(url);
      if (early.length > 0) socket.unshift(early);
      const { model, egress, handles } = this.parts;
      const direct =
        !model?.covers(destination) && egress.passesUntouched(destination, handles.areFor(destination))
          ? await this.parts.otherUpstream.open(destination)
          : undefined;
      socket.write(responseHead(200, 'Connection established', []));
      if (direct) this.explainWaitingToken();
      if (direct) splice(socket, direct);
      else await this.intercept(socket, destination).catch(() => socket.destroy());
    } catch (error) {
      const refusal = asRefusal(error, url ? formatHost(destinationOf(url)) : '');
      // Few clients show the answer to a CONNECT.
      if (error instanceof Refusal && error.status !== 407) this.parts.notify(`${error.message} ${error.hint}`);
      const { headers, body } = renderRefusal(refusal);
      socket.write(
        responseHead(refusal.status, STATUS_CODES[refusal.status]!, pairsOf([...headers, 'Connection', 'close'])),
      );
      socket.resume().end(body);
    }
  }

  /** A token that is good only where it came from is probably on its way to a host that will not know its handle. */
  private explainWaitingToken(): void {
    const { name, rules } = this.parts.handles.waitingToken?.held.lease ?? {};
    if (rules?.hosts?.length !== 1) return;
    this.parts.notify(
      `The token that was given for ${name} is a handle, which works only at ${rules.hosts[0]}. If the API is on another host, the vault's owner can run: tvault edit ${name} --host ${shellWord(rules.hosts[0]!)} --host HOST`,
    );
  }

  private async handshake(inner: TLSSocket, outer: Socket, target: Destination): Promise<void> {
    try {
      await once(
        inner.on('error', () => undefined),
        'secure',
        { signal: closingOf(outer) },
      );
    } catch (error) {
      if (/ALERT/.test(String((error as NodeJS.ErrnoException).code)))
        this.parts.notify(
          `A client of ${formatHost(target)} refused the broker's certificate. Have it trust the file in SSL_CERT_FILE: see \`tvault docs broker\`.`,
        );
      throw error;
    }
  }

  /** No connection is made yet: where it may go, and with what, depends on the request. */
  private async intercept(socket: Socket, target: Destination): Promise<void> {
    if (socket.readableLength === 0) await once(socket, 'readable');
    const first = socket.read() as Buffer | null;
    if (!first) return void socket.destroy();
    // Some clients tunnel plain HTTP too.
    const secure = first[0] === TLS_HANDSHAKE;
    socket.unshift(first);
    const secureContext = secure && (await (await this.authority()).contextFor(target.host));
    // HTTP/1.1 comes first, since only there can a body be swapped in, or signed.
    const inner = secureContext
      ? new TLSSocket(socket, { isServer: true, secureContext, ALPNProtocols: ['http/1.1', 'h2'] })
      : socket;
    if (inner instanceof TLSSocket) await this.handshake(inner, socket, target);
    if (inner instanceof TLSSocket ? inner.alpnProtocol === 'h2' : first.toString('latin1', 0, 4) === 'PRI ')
      return (await import('../http2/index.js')).serveHttp2(inner, { ...target, secure }, this.parts);
    this.tunnels.set(inner, { destination: { ...target, secure }, outer: socket });
    this.server.emit('connection', inner);
    if (!secure) socket.resume();
  }
}
