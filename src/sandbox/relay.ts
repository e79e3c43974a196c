// Runs inside a sandbox that has no network: it leads a loopback port there to the broker's socket.
import { closeSync, openSync, writeSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { splice } from '../broker/splice.js';

const [port, socketPath = ''] = process.argv.slice(2);

// It shares the command's process group, and must last as long.
for (const signal of ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2', 'SIGALRM'])
  process.on(signal, () => undefined);

createServer({ allowHalfOpen: true, noDelay: true }, (client) => splice(client, connect(socketPath))).listen(
  { host: '127.0.0.1', port: Number(port), backlog: 2048 },
  () => {
    writeSync(1, 'ready');
    closeSync(1);
    // So that no socket gets that number.
    openSync('/dev/null', 'w');
  },
);
