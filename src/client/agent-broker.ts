// A broker in the unlock agent, as its caller sees it.
import { rmSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { pairsOf, responseHead } from '../broker/http/headers.js';
import { Refusal, renderRefusal } from '../broker/refusal.js';
import type { BrokerQuestion, CallerQuestion, StartMessage } from '../daemon/protocol.js';
import type { BrokerOrder, RunningBroker } from '../runtime/broker-order.js';
import type { VaultLink } from '../runtime/vault-link.js';
import { Peer } from '../system/peer.js';
import type { Connection } from './connection.js';

/** A suspended agent must not keep a finished run from returning. */
const CLOSE_PATIENCE_MS = 2000;

export async function startInAgent(
  { socket }: Connection,
  start: StartMessage,
  { fetch, pasteable }: Pick<VaultLink, 'fetch' | 'pasteable'>,
): Promise<RunningBroker> {
  const peer = new Peer<BrokerQuestion, CallerQuestion>(socket, (question) => {
    if (question.type === 'notice') return broker.onNotice?.(question.text);
    return question.type === 'fetch' ? fetch(question.references) : pasteable(question.hint, question.project);
  });
  const address = (await peer.ask(start).catch((error: unknown) => {
    socket.destroy();
    throw error;
  })) as Pick<RunningBroker, 'proxyUrl' | 'listsLoopback'>;
  let standIn: Server | undefined;
  function onLost(): void {
    standIn = refuseAllAt(start.order, address.proxyUrl);
    broker.onLost?.();
  }
  const broker: RunningBroker = {
    ...address,
    authority: () => peer.ask({ type: 'authority' }) as Promise<string>,
    used: () => peer.ask({ type: 'used' }) as Promise<string[]>,
    modelUse: () => peer.ask({ type: 'model-use' }) as ReturnType<RunningBroker['modelUse']>,
    adopt: (custody) => peer.ask({ type: 'adopt', ticket: 'ticket' in custody ? custody.ticket : '' }) as Promise<void>,
    askForHost: (host) => peer.ask({ type: 'host', host }) as ReturnType<RunningBroker['askForHost']>,
    async close() {
      standIn?.close();
      socket.off('close', onLost).setTimeout(CLOSE_PATIENCE_MS, () => socket.destroy());
      await peer.ask({ type: 'close' }).catch(() => undefined);
      socket.destroy();
    },
  };
  socket.once('close', onLost);
  return broker;
}

/** Takes the dead broker's address, so that a request is told what happened, and no stranger gets it. */
function refuseAllAt({ listen: { path } = {} }: BrokerOrder, proxyUrl: string): Server {
  const message = 'The unlock agent has ended, and the broker with it.';
  const { headers, body } = renderRefusal(
    new Refusal(503, message, 'Run `tvault unlock`, and start the command again.'),
  );
  const head = responseHead(503, message, pairsOf([...headers, 'Connection', 'close']));
  const server = createServer((client) => {
    client.on('error', () => undefined).unref();
    client.once('data', () => client.end(Buffer.concat([head, Buffer.from(body)])));
  });
  const { hostname: host, port } = new URL(proxyUrl);
  let triesLeft = 20;
  // A dying process may close its sockets in any order.
  const listen = (): void => void server.listen(path ? { path } : { host, port: Number(port) });
  server.on('error', () => triesLeft-- > 0 && setTimeout(listen, 10).unref()).unref();
  if (path) rmSync(path, { force: true });
  listen();
  return server;
}
