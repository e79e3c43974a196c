// The main job on the output of real programs: import a project's .env, and run under it.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { homeWith, requirePrograms, ROOT } from './support/tvault.mjs';

const CREDENTIALS = {
  APP_KEY: `base64:${randomBytes(32).toString('base64')}`,
  DATABASE_URL: `postgres://shop:${randomBytes(9).toString('hex')}@localhost:5432/shop`,
  HOOK: `http://localhost:5678/webhook/${randomBytes(10).toString('hex')}`,
  SMTP_PASS: 'tiger',
};

const SETTINGS = `APP_NAME=Shop
SESSION_DRIVER=database
LOG_CHANNEL=stack
SCHEMA=public
REDIS_PASSWORD=null
POSTGRES_PASSWORD=postgres
AUTH_ENABLED=true
MAX_TOKENS=4096
GIT_BRANCH=main
NEXTAUTH_URL=http://localhost:3000
COOKIE_DOMAIN=localhost
API_KEY_PREFIX=cal_
MAIL_FROM=hello@example.com
`;

async function importedHome() {
  const home = await homeWith({});
  home.write(
    '.env',
    SETTINGS +
      Object.entries(CREDENTIALS)
        .map((entry) => `${entry.join('=')}\n`)
        .join(''),
  );
  await home.ok('import');
  return home;
}

async function expectUnchanged(home, command) {
  const bare = await home.bash(command);
  expect(bare.stdout + bare.stderr).not.toBe('');
  expect(await home.bash(`tvault run -- ${command}`)).toEqual(bare);
}

test('every credential is hidden', async () => {
  const names = Object.keys(CREDENTIALS);
  expect(await (await importedHome()).ok(['run', 'printenv', ...names])).toBe(
    names.map((name) => `«vault:${name}»\n`).join(''),
  );
});

test.for([
  ['JSON', `node -p 'JSON.stringify({ domain: null, ok: true, size: 4096, local_time: "stack", pets: "tigers" })'`],
  ['a stack trace', `node -e 'null.database'`],
  ['a lock file', `cat '${ROOT}/package-lock.json'`],
  ["a dev server's link", `printf '  Local: \\033[36mhttp://localhost:\\033[1m3000\\033[22m/\\033[39m\\n'`],
])('%s passes byte for byte', async ([, command]) => expectUnchanged(await importedHome(), command));

test("git's log passes byte for byte", async (context) => {
  requirePrograms(context, 'git');
  const home = await importedHome();
  home.write('.env.example', SETTINGS);
  await home.bash(
    'git init -qb main; git add .env.example; git -c user.name=Shop -c user.email=hello@example.com commit -qm main',
  );
  await expectUnchanged(home, 'git log -p --decorate');
});

test('a dump of PostgreSQL passes byte for byte', async (context) => {
  // Debian keeps the server's programs off PATH.
  const versions = existsSync('/usr/lib/postgresql') ? readdirSync('/usr/lib/postgresql') : [];
  process.env.PATH = [...versions.map((version) => `/usr/lib/postgresql/${version}/bin`), process.env.PATH].join(':');
  requirePrograms(context, 'initdb', 'pg_ctl', 'psql', 'pg_dump');
  const home = await importedHome();
  const data = join(home.dir, 'server');
  mkdirSync(data);
  chmodSync(data, 0o777);
  chmodSync(home.dir, 0o711);
  // It refuses to run as root.
  const asServer = (...[program, ...args]) =>
    execFileSync(program, args, {
      cwd: data,
      stdio: 'ignore',
      ...(process.getuid() === 0 && { uid: 65_534, gid: 65_534 }),
    });
  asServer('initdb', '--no-sync', '-U', 'postgres', '-A', 'trust', 'db');
  asServer('pg_ctl', '-D', 'db', '-w', '-o', `-h '' -k ${data}`, 'start');
  onTestFinished(() => asServer('pg_ctl', '-D', 'db', '-m', 'immediate', 'stop'));
  Object.assign(home.env, { PGHOST: data, PGUSER: 'postgres' });
  await home.bash(
    `psql -c "create table stack (domain text, ok boolean default true); insert into stack select 'database ' || n, null from generate_series(1, 9000) n"`,
  );
  // Recent versions put a random key in each dump.
  const dump = async (run) => (await home.bash(`${run} pg_dump postgres | grep -v 'restrict '`)).stdout;
  expect(await dump('tvault run --')).toBe(await dump(''));
  expect(await dump('')).toContain('database 4096');
});
