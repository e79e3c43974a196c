// TCP between a bubblewrap guest and the outside, for clients that know no proxy. relay.ts is the guest's end.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer, isIP, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { isLoopback, parseHost } from '../broker/hosts.js';
import { splice } from '../broker/http/splice.js';
import { errors, inShell, reasonOf } from '../errors.js';
import type { Guest } from './guest.js';
import type { RelayOrders } from './relay-orders.js';

type Forward = RelayOrders['forwards'][number];

/** A guest has no right to listen below this. */
const LOWEST_PORT = 1024;
const MAX_WAITING = 1000;

export function forwardsFor({ listed, named }: Guest['hosts']): { forwards: Forward[]; coversLoopback: boolean } {
  const targetsOf = (texts: readonly string[]): { host: string; port: number }[] => [
    ...new Map(
      texts.map((text) => parseHost(text)).map(({ host, port }) => [`${host}:${port}`, { host, port }]),
    ).values(),
  ];
  const loopback = targetsOf(listed).filter(({ host }) => isLoopback(host));
  const local = loopback.filter(
    ({ host, port }, at) =>
      /^(?:localhost|127\.0\.0\.1)$/.test(host) &&
      port >= LOWEST_PORT &&
      loopback.findIndex((each) => each.port === port) === at,
  );
  const remote = targetsOf(named).filter(
    ({ host, port }) => !isLoopback(host) && !isIP(host) && /^[\w.-]+$/.test(host) && port >= LOWEST_PORT,
  );
  const names = [...new Set(remote.map(({ host }) => host))];
  const addressOf = (at: number): string => `127.1.${at >> 7}.${(at & 127) + 1}`;
  return {
    forwards: [
      ...local.map((target) => ({ ...target, address: '127.0.0.1' })),
      ...remote.map((target) => ({ ...target, address: addressOf(names.indexOf(target.host)) })),
    ],
    coversLoopback: local.length === loopback.length,
  };
}

/** An /etc/hosts that leads each remote name to the relay. Nothing if there is none. */
export function hostsFileFor(forwards: readonly Forward[]): string | undefined {
  const lines = forwards.flatMap(({ address, host }) => (isLoopback(host) ? [] : `${address} ${host}\n`));
  if (lines.length === 0 || !existsSync('/etc/hosts')) return undefined;
  const isOther = (line: string): boolean =>
    !line.split(/\s+/).some((name) => forwards.some(({ host }) => host === name && !isLoopback(host)));
  return lines.join('') + readFileSync('/etc/hosts', 'utf8').split('\n').filter(isOther).join('\n');
}

/**
 * Shows a guest's port on the host's loopback. The relay always keeps one spare connection to a socket in `folder`, and is sent
 * a byte when that is taken. The host so connects to nothing that a guest could have replaced.
 */
export async function publish(port: number, folder: string): Promise<Server[]> {
  const [clients, spares] = [new Set<Socket>(), new Set<Socket>()];
  const waitingIn = (waiting: Set<Socket>): Server =>
    createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      if (waiting.size >= MAX_WAITING) return void socket.destroy();
      waiting.add(socket.on('error', () => undefined).on('close', () => waiting.delete(socket)));
      const [[client], [spare]] = [clients, spares];
      if (!client || !spare) return;
      clients.delete(client);
      spares.delete(spare);
      spare.write('.');
      splice(client, spare);
    });
  const [outer, inner] = [waitingIn(clients), waitingIn(spares)];
  try {
    await once(outer.listen({ host: '127.0.0.1', port }), 'listening');
  } catch (error) {
    throw errors.failed(
      `Port ${port} cannot be published: ${reasonOf(error)}.`,
      inShell('End what listens there, or give --publish another port.'),
    );
  }
  await once(inner.listen({ path: join(folder, `port-${port}`) }), 'listening');
  return [outer, inner];
}
