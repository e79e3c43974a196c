// Runs inside a sandbox that has no network: it leads a loopback port there to the broker's socket.
import { closeSync, existsSync, openSync, writeSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { splice } from '../broker/splice.js';

const socketPath = `${__dirname}/socket`;

// It shares the command's process group, and must last as long.
for (const signal of ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2', 'SIGALRM'])
  process.on(signal, () => undefined);

function startCommand(): void {
  // The socket is removed if the broker fails.
  if (!existsSync(socketPath)) process.exit(1);
  if (!existsSync(`${__dirname}/ready`)) return void setTimeout(startCommand, 1);
  writeSync(1, 'ready');
  closeSync(1);
  // So that no socket gets that number.
  openSync('/dev/null', 'w');
}

const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => splice(client, connect(socketPath)));
server.listen({ host: '127.0.0.1', port: Number(process.argv[2]), backlog: 2048 }, startCommand);
