// Clients through `tvault broker`, against the same clients going direct to the same TLS server.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { secrets } from './data.mjs';
import { median, race, report, reportAdded, reportLimit } from './measure.mjs';
import { env, scratch, vault } from './workspace.mjs';

const DOWNLOAD = `https.get(process.argv[1], { headers: { authorization: process.env.SECRET_0 } }, (response) => response.resume())`;

async function firstLine(argv, options) {
  const child = spawn(argv[0], argv.slice(1), { stdio: ['pipe', 'pipe', 'inherit'], ...options });
  process.on('exit', () => child.kill());
  return { child, ...JSON.parse(await once(child.stdout, 'data')) };
}

export async function broker() {
  const server = await firstLine(['node', join(import.meta.dirname, 'api-server.mjs')], { env });
  const url = `https://localhost:${server.port}`;
  const direct = {
    ...env,
    SSL_CERT_FILE: join(scratch, 'ca.pem'),
    CURL_CA_BUNDLE: join(scratch, 'ca.pem'),
    NODE_EXTRA_CA_CERTS: join(scratch, 'ca.pem'),
    SECRET_0: 'none',
  };
  writeFileSync(direct.SSL_CERT_FILE, server.ca);
  const tvault = vault('brokered', secrets(50));
  for (let index = 0; index < 10; index++)
    tvault.now(['edit', `SECRET_${index}`, '--host', `localhost:${server.port}`]);
  tvault.now(['unlock', '--max', '10m']);

  const [plain, brokered] = race(
    ['SECRET_20', 'SECRET_0'].map((name) => tvault.withAgent('run', '--only', name, 'true')),
    21,
  );
  reportAdded('broker: start of run / without one', brokered, plain, 100);

  const started = tvault.withAgent('broker', '--json');
  const { child, variables } = await firstLine(started.argv, { env: { ...direct, ...started.env } });
  const ways = [direct, { ...direct, ...variables }];
  const curl = (way, ...args) => ({
    argv: ['curl', '-sSf', '-H', `Authorization: Bearer ${way.SECRET_0}`, ...args],
    env: way,
  });
  const linesOf = ({ argv, env }) =>
    execFileSync(argv[0], argv.slice(1), { env, encoding: 'utf8' })
      .match(/(?<=~)\S+/g)
      .map(Number);

  const [straight, through] = ways.map(
    (way) => median(linesOf(curl(way, '-w', '~%{time_total} ', `${url}/[1-3000]`))) * 1000,
  );
  reportAdded('broker: keep-alive request / direct', through, straight, 1);
  const node = (way, target) => ({ argv: ['node', '-e', DOWNLOAD, target], env: way });
  for (const [name, client] of [
    ['Node', node],
    ['curl', (way, target) => curl(way, '-o', '/dev/null', target)],
  ]) {
    for (const kind of ['binary', 'text']) {
      const [baseline, time] = race(
        ways.map((way) => client(way, `${url}/${kind}`)),
        3,
      );
      report(`broker: 1 GiB of ${kind} to ${name} / direct`, time, baseline, 3);
    }
  }
  const statuses = linesOf(
    curl(
      ways[1],
      '-Z',
      '--parallel-immediate',
      '--parallel-max',
      '200',
      '--no-progress-meter',
      '-w',
      '~%{http_code} ',
      `${url}/[1-4000]`,
    ),
  );
  reportLimit(
    'broker: errors, 200 connections, 4,000 requests',
    4000 - statuses.filter((status) => status === 200).length,
    0,
    '',
  );
  if (process.platform === 'linux')
    reportLimit(
      'broker: peak memory',
      (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) * 1024) / 1e6,
      250,
      ' MB',
    );
  child.kill();
  server.child.stdin.end();
}
