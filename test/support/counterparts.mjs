// Real servers, each started once for a test file, on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { requirePrograms } from './tvault.mjs';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Returns a function that gives the server's URL, and skips the test if the program is missing. */
export function counterpart(program, argumentsFor, readyPath, env = {}) {
  let started;
  let stop = () => {};
  afterAll(() => stop());
  async function start() {
    const [port, home] = [await freePort(), mkdtempSync(join(tmpdir(), 'tvault-server-'))];
    const child = spawn(program, argumentsFor(port), {
      env: { PATH: process.env.PATH, HOME: home, ...env },
      stdio: 'ignore',
    });
    stop = () => (child.kill('SIGKILL'), rmSync(home, { recursive: true, force: true }));
    const url = `http://127.0.0.1:${port}`;
    await expect
      .poll(() => fetch(url + readyPath).then(({ status }) => status, String), { timeout: 45_000, interval: 100 })
      .toBe(200);
    return url;
  }
  return (context) => (requirePrograms(context, program), (started ??= start()));
}
