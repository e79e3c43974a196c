// Clients through `tvault broker`, against the same clients going direct to the same TLS server.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { PASSWORD, startPostgres } from '../support/postgres.mjs';
import { secrets } from './data.mjs';
import { median, printRow, race, report, reportAdded, reportLimit } from './measure.mjs';
import { env, peers, scratch, TVAULT, vault } from './workspace.mjs';

const DOWNLOAD = `https.get(process.argv[1], { headers: { authorization: process.env.SECRET_0 } }, (response) => response.resume())`;

const API_KEYS = Object.entries(secrets(50))
  .flatMap(([name, value]) => (/:\/\/|PRIVATE/.test(value) ? [] : name))
  .slice(0, 10);

export async function firstLine(argv, options) {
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
  tvault.now(['edit', ...API_KEYS, '--host', `localhost:${server.port}`]);
  const { pid } = JSON.parse(
    execFileSync(TVAULT, ['unlock', '--max', '10m', '--json'], { env: { ...direct, ...tvault().env } }),
  );

  const unbrokered = vault('unbrokered', secrets(50));
  unbrokered.now(['unlock', '--max', '1m']);
  const [plain, brokered] = race(
    [unbrokered, tvault].map((each) => each.withAgent('run', '--only', 'SECRET_0', 'true')),
    41,
  );
  report('broker: start of run / without one', brokered, plain, 1.25);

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
  reportAdded('broker: keep-alive request / direct', through, straight, 0.5);
  await manyRuns(tvault, url, pid);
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
  child.kill();
  server.child.stdin.end();
}

/** Twenty runs with ten connections each make 100,000 requests in all. */
async function manyRuns(tvault, url, agentPid) {
  const script = `curl -sS -Z --parallel-immediate --parallel-max 10 -H "Authorization: Bearer $SECRET_0" -w '~%{http_code} ' '${url}/[1-5000]'`;
  const { argv, env } = tvault.withAgent('run', '--only', 'SECRET_0', '-c', script);
  const samples = [];
  const megabytes = () => (/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${agentPid}/status`, 'utf8'))[1] * 1024) / 1e6;
  const timer = process.platform === 'linux' && setInterval(() => samples.push(megabytes()), 100);
  const outputs = await Promise.all(
    Array.from({ length: 20 }, () =>
      text(spawn(argv[0], argv.slice(1), { env, stdio: ['ignore', 'pipe', 'ignore'] }).stdout),
    ),
  );
  clearInterval(timer);
  reportLimit('broker: errors, 20 runs, 100,000 requests', 100_000 - outputs.join('').split('~200').length + 1, 0, '');
  if (!timer) return;
  const [, second, , last] = [0, 1, 2, 3].map((at) =>
    median(samples.slice((at * samples.length) / 4, ((at + 1) * samples.length) / 4)),
  );
  reportLimit("broker: the agent's peak memory in them", Math.max(...samples), 250, ' MB');
  reportLimit('broker: its growth, second quarter to last', last - second, 10, ' MB');
}

/** Each starts its own proxy for one command, with ten of 50 secrets brokered. */
export async function brokerAgainstPeer() {
  const server = await firstLine(['node', join(import.meta.dirname, 'api-server.mjs')], { env });
  const trust = { NODE_EXTRA_CA_CERTS: join(scratch, 'peer-ca.pem') };
  writeFileSync(trust.NODE_EXTRA_CA_CERTS, server.ca);
  const tvault = vault('against-peer', secrets(50));
  tvault.now(['edit', ...API_KEYS, '--host', `localhost:${server.port}`]);
  execFileSync(TVAULT, ['unlock', '--max', '5m'], { env: { ...tvault().env, ...trust }, stdio: 'ignore' });
  const varlock = peers(secrets(50))[1];
  const schema = join(varlock.folder, '.env.schema');
  writeFileSync(
    schema,
    readFileSync(schema, 'utf8').replace(
      new RegExp(`^(?:${API_KEYS.join('|')})=`, 'gm'),
      '# @proxy(domain="localhost")\n$&',
    ),
  );
  function both(...command) {
    const peer = varlock.run(...command);
    return [
      tvault.withAgent('run', '--', ...command),
      { ...peer, argv: peer.argv.toSpliced(1, 0, 'proxy'), env: { ...peer.env, ...trust } },
    ];
  }
  function compare(name, [ours, theirs], least) {
    const times = theirs / ours;
    const cells = [ours, theirs].map((time) => `${time.toFixed(time < 20 ? 2 : 0)} ms`);
    printRow(
      `${name} / ${varlock.name}`,
      ...cells,
      `1/${times.toFixed(1)}`,
      `1/${least}`,
      times >= least ? 'met' : 'MISSED',
    );
  }
  compare('broker: start', race(both('true'), 9), 3);
  // The peer leaves loopback out of its proxy unless told otherwise.
  const script = `curl -sSf --noproxy '' -H "Authorization: Bearer $SECRET_0" -w '~%{time_total} ' 'https://localhost:${server.port}/[1-2000]' >times; cat times`;
  const perRequest = ({ argv, env }) =>
    1000 *
    median(
      execFileSync(argv[0], argv.slice(1), { env, cwd: varlock.folder, encoding: 'utf8', stdio: 'pipe' })
        .match(/(?<=~)\S+/g)
        .map(Number),
    );
  compare('broker: keep-alive request', both('sh', '-c', script).map(perRequest), 10);
  server.child.stdin.end();
}

const RELAY = `const server = net.createServer({ noDelay: true }, (client) =>
  client.pipe(net.connect({ port: process.argv[1], host: '127.0.0.1', noDelay: true })).pipe(client).on('error', () => {}));
server.listen(0, '127.0.0.1', () => console.log(JSON.stringify(server.address())))`;

/** pgbench's simple selects on four connections, through the broker and through a relay that does nothing else. */
export async function postgres() {
  const port = 20_000 + (process.pid % 10_000);
  const stop = startPostgres(port);
  const urlAt = (at) => `postgres://scram:${encodeURIComponent(PASSWORD)}@127.0.0.1:${at}/postgres?sslmode=disable`;
  const tvault = vault('postgres', { DATABASE_URL: urlAt(port) });
  tvault.now(['protect', '-y']);
  tvault.now(['unlock', '--max', '5m']);
  const relay = await firstLine(['node', '-e', RELAY, String(port)], { env });
  execFileSync('pgbench', ['-i', '-q', urlAt(port)], { stdio: 'ignore' });
  const argv = ['sh', '-c', 'pgbench -n -S -c 4 -T 4 "$DATABASE_URL"'];
  const ways = [tvault.withAgent('run', '--', ...argv), { argv, env: { ...env, DATABASE_URL: urlAt(relay.port) } }];
  const rateOf = ({ argv, env }) =>
    Number(/tps = (\d+)/.exec(execFileSync(argv[0], argv.slice(1), { env: { ...env, PATH: process.env.PATH } }))[1]);
  const rounds = [0, 1, 2].map(() => ways.map(rateOf));
  const [ours, bare] = [0, 1].map((at) => median(rounds.map((round) => round[at])));
  printRow(
    'pgbench selects a second / a bare relay',
    `${ours}`,
    `${bare}`,
    `${(ours / bare).toFixed(2)}x`,
    'min 0.8x',
    ours >= 0.8 * bare ? 'met' : 'MISSED',
  );
  relay.child.kill();
  stop();
}
