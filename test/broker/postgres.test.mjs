import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import { TLSSocket } from 'node:tls';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { message } from '../../src/broker/postgres/wire.ts';
import { isWithin } from '../../src/broker/rules.ts';
import { int32 } from '../../src/broker/streams.ts';
import { CERTIFICATES, newCertificates } from '../support/api.mjs';
import { freePort } from '../support/counterparts.mjs';
import { PASSWORD, startPostgres } from '../support/postgres.mjs';
import { requireBubblewrap } from '../support/sandbox.mjs';
import { homeWith, PASSPHRASE, requirePrograms, TVAULT } from '../support/tvault.mjs';

const PORT = await freePort();
let stop;
afterAll(() => stop?.());

const urlOf = (user, query = '', password = PASSWORD) =>
  `postgresql://${user}:${encodeURIComponent(password)}@localhost:${PORT}/postgres${query}`;
const PSQL = 'psql -At "$DATABASE_URL" -c';
const IS_SECURE = `${PSQL} 'select ssl from pg_stat_ssl where pid = pg_backend_pid()'`;
const PERSON = { env: { TVAULT_PASSPHRASE: PASSPHRASE } };

async function protectedBy(context, secrets) {
  requirePrograms(context, 'initdb', 'psql');
  stop ??= startPostgres(PORT);
  const home = await homeWith(typeof secrets === 'string' ? { DATABASE_URL: secrets } : secrets);
  home.write('ca.pem', CERTIFICATES.ca);
  await home.ok('unlock');
  onTestFinished(() => home.tvault('lock'));
  delete home.env.TVAULT_PASSPHRASE;
  await home.ok('protect -y');
  return { home, sh: (script, ...flags) => home.tvault(['run', ...flags, '--', 'sh', '-c', script]) };
}

test('psql and pg_dump work, and the command has no trace of the password', async (context) => {
  const { home, sh } = await protectedBy(
    context,
    urlOf('scram', '?application_name=shop&channel_binding=require&scram_client_key=Pg7Lw2Rk9'),
  );
  const fill = `${PSQL} 'create table t as select generate_series(1, 50000) n' -c 'show application_name'`;
  const { stdout } = await sh(`${fill}; pg_dump "$DATABASE_URL" | grep -c '^[0-9]'; env >environment`);
  expect(stdout).toBe('SELECT 50000\nshop\n50000\n');
  expect(home.read('environment')).toMatch(/DATABASE_URL=postgresql:..scram:sec_handle_\w+@127.0.0.1:\d+.postgres/);
  expect(home.read('environment')).not.toContain('Pg7Lw2Rk9');
  expect(await home.json('audit --action request --limit 1')).toMatchObject([
    { names: ['DATABASE_URL'], host: `localhost:${PORT}`, path: '/postgres', outcome: 'ok' },
  ]);
});

test('so do a pool of node-postgres, a client that insists on TLS, and psycopg', async (context) => {
  requirePrograms(context, 'clients-python');
  const { home, sh } = await protectedBy(context, urlOf('scram'));
  home.write(
    'pool.cjs',
    `const pool = new (require(${JSON.stringify(createRequire(import.meta.url).resolve('pg'))}).Pool)({ connectionString: process.env.DATABASE_URL });
    Promise.all([...Array(100).keys()].map((n) => pool.query('select $1::int n', [n])))
      .then((all) => console.log(all.at(-1).rows[0].n)).then(() => pool.end());`,
  );
  const python = `clients-python -c 'import os, psycopg; print(psycopg.connect(os.environ["DATABASE_URL"]).execute("select 2").fetchone()[0])'`;
  expect((await sh(`node pool.cjs; ${python}; psql -At "$DATABASE_URL&sslmode=require" -c 'select 3'`)).stdout).toBe(
    '99\n2\n3\n',
  );
});

test('PGPASSWORD goes by the settings of the time, whatever they are changed to', async (context) => {
  const settings = Object.entries({ PGHOST: 'localhost', PGPORT: `${PORT}`, PGUSER: 'md5', PGDATABASE: 'postgres' });
  const { home, sh } = await protectedBy(context, {
    PGPASSWORD: PASSWORD,
    ...Object.fromEntries(settings.map(([name, value]) => [name, { value, exposure: 'plain' }])),
  });
  await home.ok('set PGPORT 9 --plain');
  expect((await sh("psql -Atc 'select current_user'")).stdout).toBe('md5\n');
  expect((await sh("psql -U scram -c 'select 1'")).stderr).toContain('may log in only as md5');
});

test.for([
  ['scram', '', 't'],
  ['scram', '?sslmode=disable', 'f'],
  ['scram', '?sslmode=verify-full', 'cannot be verified'],
  ['clear', '?sslmode=verify-full&sslrootcert=ca.pem', 't'],
  ['clear', '?sslmode=require', 'in the clear'],
  ['clear', '?sslmode=disable', 'in the clear'],
])('the user %s with %j gives %s', async ([user, query, result], context) => {
  const { stdout, stderr } = await (await protectedBy(context, urlOf(user, query))).sh(IS_SECURE);
  expect(stdout.trim() || stderr).toEqual(result.length === 1 ? result : expect.stringContaining(result));
});

test('invariant 10: a file of roots that has changed is not used', async (context) => {
  const { home, sh } = await protectedBy(context, urlOf('clear', '?sslmode=verify-full&sslrootcert=ca.pem'));
  home.write('ca.pem', CERTIFICATES.ca + (await newCertificates()).ca);
  expect((await sh(IS_SECURE)).stderr).toContain('has changed since');
});

test('any change to the rule is a widening', () => {
  const [strict, loose] = ['verify-full', 'disable'].map((mode) => ({
    hosts: [`postgres://a@b.test:5432?sslmode=${mode}`],
  }));
  expect([isWithin(strict, strict), isWithin(loose, strict), isWithin({ hosts: ['b.test:5432'] }, strict)]).toEqual([
    true,
    false,
    false,
  ]);
});

test("the server's refusal comes through, and a wrong handle gets the broker's", async (context) => {
  const { sh } = await protectedBy(context, urlOf('scram', '', 'a-wrong-password-123'));
  expect((await sh(IS_SECURE)).stderr).toContain('password authentication failed');
  expect((await sh('psql "$DATABASE_URL&password=other" -c "select 1"')).stderr).toContain("not a database's handle");
});

test('a query can be cancelled, and lock ends a session', async (context) => {
  const { home, sh } = await protectedBy(context, urlOf('scram'));
  expect((await sh(`timeout -s INT 1 ${PSQL} 'select pg_sleep(30)'`)).stderr).toContain('canceling statement');
  const child = home.start([TVAULT, 'run', '-c', `${PSQL} 'select 1' -c 'select pg_sleep(30)'`]);
  await expect.poll(child.text).toBe('1\n');
  await home.ok('lock');
  expect((await child.result).stderr).toContain('closed the connection');
});

test('--deny and --ask go by the name of the database', async (context) => {
  const { home, sh } = await protectedBy(context, urlOf('scram'));
  await home.ok('edit DATABASE_URL --ask /postgres --deny /template1');
  expect((await sh('psql "$DATABASE_URL&dbname=template1" -c "select 1"')).stderr).toContain('may not be used');
  for (const more of ['replication=true', `dbname=${'a'.repeat(64)}`])
    expect((await sh(`psql "$DATABASE_URL&${more}" -c "select 1"`)).stderr).toContain('rules about databases');
  const held = sh(`${PSQL} 'select 1'`);
  await expect.poll(() => home.json('approve')).toHaveLength(1);
  await home.ok(['approve', (await home.json('approve'))[0].id], PERSON);
  expect((await held).stdout).toBe('1\n');
});

test('it works in bubblewrap', async (context) => {
  requireBubblewrap(context);
  const { home } = await protectedBy(context, urlOf('scram'));
  expect((await home.bash(`mkdir work; cd work; tvault run --sandbox bwrap -c '${PSQL} "select 1"'`)).stdout).toBe(
    '1\n',
  );
});

test('a client that keeps asking for encryption is cut off', async (context) => {
  const { sh } = await protectedBy(context, urlOf('scram'));
  const script = `net.connect(new URL(process.env.DATABASE_URL).port).on("data", (bytes) => (got += bytes)).on("error", () => {})
    .on("close", () => console.log(got.length <= 3)).write(Buffer.from("0000000804d21630".repeat(50), "hex")); let got = ""`;
  expect((await sh(`node -e '${script}'`)).stdout).toBe('true\n');
});

/** A server that is not the database. It answers each message with the next of these. */
async function impostorUrl(query, answers, certificates) {
  const server = createServer(async (socket) => {
    socket.on('error', () => undefined);
    if (certificates) {
      await once(socket, 'data');
      socket.write('S');
      socket = new TLSSocket(socket, { isServer: true, ...certificates }).on('error', () => undefined);
    }
    socket.on('data', () => (answers.length > 0 ? socket.write(answers.shift()) : socket.destroy()));
  });
  await once(server.listen(0, certificates ? '127.0.0.2' : '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const { address, port } = server.address();
  return urlOf('scram', query).replace(`localhost:${PORT}`, `${address}:${port}`);
}

const loginStep = (number, text = '') => message('R', Buffer.concat([int32(number), Buffer.from(text)]));

test.for([
  ['has no TLS', '?sslmode=require', ['N'], 'does not offer TLS'],
  ['skips the proof of SCRAM', '?sslmode=disable', [loginStep(10, 'SCRAM-SHA-256\0\0'), loginStep(0)], 'did not prove'],
])('invariant 10: a server that %s is refused', async ([, query, answers, reason], context) => {
  const { sh } = await protectedBy(context, await impostorUrl(query, answers));
  expect((await sh(IS_SECURE)).stderr).toContain(reason);
});

// Only Linux has a second loopback address, which the certificate does not name.
test.runIf(process.platform === 'linux')(
  'invariant 10: a certificate for another name gets no clear password',
  async (context) => {
    const url = await impostorUrl('?sslmode=verify-ca&sslrootcert=ca.pem', [loginStep(3)], CERTIFICATES);
    expect((await (await protectedBy(context, url)).sh(IS_SECURE)).stderr).toContain('in the clear');
  },
);
