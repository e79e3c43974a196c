// Runs inside a sandbox that has no network: it leads a loopback port there to the broker's socket, and carries
// the ports of ports.ts.
import { once } from 'node:events';
import {
  closeSync,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeSync,
} from 'node:fs';
import { connect, createServer, type LookupFunction, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { Duplex } from 'node:stream';
import { connectThrough } from '../broker/http/connect.js';
import { splice } from '../broker/http/splice.js';
import type { RelayOrders } from './relay-orders.js';

const socketPath = `${__dirname}/socket`;

function startCommand(): void {
  // The socket is removed if the broker fails.
  if (!existsSync(socketPath)) process.exit(1);
  if (!existsSync(`${__dirname}/ready`)) return void setTimeout(startCommand, 1);
  writeSync(1, 'ready');
  closeSync(1);
  // So that no socket gets that number.
  openSync('/dev/null', 'w');
}

const listen = (host: string, port: number, onClient: (client: Socket) => void): Promise<unknown> =>
  once(
    createServer({ allowHalfOpen: true, noDelay: true }, onClient).listen({ host, port, backlog: 2048 }),
    'listening',
  );

/** For a client that knows nothing of proxies, such as a database's. */
function forward(client: Duplex, authority: string): void {
  const proxy = new URL(readFileSync(`${__dirname}/ready`, 'utf8'));
  client.on('error', () => undefined);
  connectThrough(proxy, authority).then(
    (socket) => splice(client, socket),
    () => client.destroy(),
  );
}

/** The connection is taken when it gets a byte, and then another is offered. */
function offer(port: number): void {
  const spare = connect({ path: `${__dirname}/port-${port}`, allowHalfOpen: true }).on('error', () => undefined);
  spare.once('data', (first: Buffer) => {
    offer(port);
    spare.pause().unshift(first.subarray(1));
    // A dev server may listen on either of loopback's addresses.
    const lookup: LookupFunction = (_name, _options, done) =>
      done(null, [
        { address: '127.0.0.1', family: 4 },
        { address: '::1', family: 6 },
      ]);
    splice(spare, connect({ host: 'localhost', port, autoSelectFamily: true, noDelay: true, lookup }));
  });
}

/** A file of the guest's own in that place is kept beside it. */
function link(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === false)
    renameSync(path, `${path}.before-${Date.now()}`);
  rmSync(path, { force: true });
  symlinkSync(target, path);
}

function serve({ port, forwards, published, links }: RelayOrders): void {
  // It shares the command's process group, and must last as long.
  for (const signal of ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2', 'SIGALRM'])
    process.on(signal, () => undefined);
  for (const [target, path] of links) link(target, path);
  published.forEach(offer);
  void Promise.all([
    listen('127.0.0.1', port, (client) => splice(client, connect(socketPath))),
    ...forwards.map((to) => listen(to.address, to.port, (client) => forward(client, `${to.host}:${to.port}`))),
  ]).then(startCommand);
}

// With --to, it is ssh's ProxyCommand.
if (process.argv[2] === '--to')
  forward(Duplex.from({ readable: process.stdin, writable: process.stdout } as never), process.argv[3]!);
else serve(JSON.parse(readFileSync(`${__dirname}/orders.json`, 'utf8')) as RelayOrders);
