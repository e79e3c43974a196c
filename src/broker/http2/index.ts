// HTTP/2, for a client that speaks nothing else, as gRPC's do. A handle is swapped in headers and in the URL, by the same rules as
// in HTTP/1.1. Bodies flow both ways at once, so nothing is swapped in them.
import {
  type ClientHttp2Session,
  connect,
  type IncomingHttpHeaders,
  performServerHandshake,
  type ServerHttp2Stream,
} from 'node:http2';
import type { Socket } from 'node:net';
import type { Parts } from '../core.js';
import type { Destination } from '../hosts.js';
import { type Header, pairsOf, without } from '../http/headers.js';
import type { Head } from '../http/swap.js';
import type { Upstream } from '../http/upstream.js';
import { Call } from './call.js';
import { isGrpc } from './grpc.js';

const MAX_STREAMS = 1000;

/** A field that is repeated is for the two ends to judge. */
const LENIENT = { strictSingleValueFields: false };

export function serveHttp2(socket: Socket, destination: Destination, parts: Parts): void {
  const sessions = new Map<Upstream, Promise<ClientHttp2Session>>();
  async function open(upstream: Upstream): Promise<ClientHttp2Session> {
    const forget = (): void => void sessions.delete(upstream);
    try {
      const link = await (destination.secure ? upstream.openSecurely(destination, 'h2') : upstream.open(destination));
      const origin = `http${destination.secure ? 's' : ''}://${destination.host}:${destination.port}`;
      const session = connect(origin, { ...LENIENT, createConnection: () => link, settings: { enablePush: false } });
      return session
        .on('error', () => undefined)
        .once('goaway', forget)
        .once('close', forget);
    } catch (error) {
      forget();
      throw error;
    }
  }
  // Node clears this only on the sockets of its own TLS server, and the session would wait for that.
  Object.assign(socket, { secureConnecting: false });
  performServerHandshake(socket, { ...LENIENT, settings: { maxConcurrentStreams: MAX_STREAMS } })
    .on('error', () => socket.destroy())
    .on('close', () =>
      sessions.forEach(
        (each) =>
          void each.then(
            (session) => session.destroy(),
            () => undefined,
          ),
      ),
    )
    .on('stream', (stream: ServerHttp2Stream, headers: IncomingHttpHeaders, _flags: number, raw: string[]) => {
      stream.on('error', () => undefined);
      const call = new Call(parts, stream, headOf(destination, headers, raw), isGrpc(headers['content-type']));
      call.run((upstream) => sessions.getOrInsertComputed(upstream, open)).catch(() => stream.destroy());
    });
}

function headOf(destination: Destination, named: IncomingHttpHeaders, raw: string[]): Head {
  const [, path, query] = /^([^?]*)([^]*)$/.exec(named[':path'] ?? '')!;
  const authority: Header[] = named[':authority'] ? [['host', named[':authority']]] : [];
  return {
    destination,
    method: named[':method']!,
    path: path!,
    query: query!,
    headers: [...authority, ...without(pairsOf(raw), /^:/)],
  };
}
