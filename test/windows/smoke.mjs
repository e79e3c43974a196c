// The core commands on Windows, where the rest of the suite cannot run: node test/windows/smoke.mjs PACKAGE_FOLDER
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const KEY = 'dummy_live_4eC39HqLyjWDarjtT1zdp7dc';
const launcher = resolve(process.argv[2], 'bin/tvault-win');
const cwd = mkdtempSync(join(tmpdir(), 'tvault-smoke-'));
const env = {
  ...process.env,
  TVAULT_DIR: join(cwd, 'vault'),
  TVAULT_PASSPHRASE: 'a dummy passphrase',
  TVAULT_NEW_PASSPHRASE: 'a dummy passphrase',
};

async function tvault(args, { input = '', status = 0 } = {}) {
  const child = spawn(process.execPath, ['--', launcher, ...(Array.isArray(args) ? args : args.split(' '))], {
    env,
    cwd,
  });
  child.stdin.end(input);
  const [[ended], ...streams] = await Promise.all([
    once(child, 'close'),
    child.stdout.toArray(),
    child.stderr.toArray(),
  ]);
  const [stdout, stderr] = streams.map((chunks) => Buffer.concat(chunks).toString());
  assert.equal(ended, status, `tvault ${args}: ${stderr}`);
  console.log(`ok tvault ${[args].flat().join(' ').slice(0, 60)}`);
  return status === 0 ? stdout : stdout + stderr;
}

await tvault('init');
await tvault('set KEY --stdin', { input: `${KEY}\r\n` });
assert.equal(await tvault('get KEY'), KEY);
await Promise.all([1, 2, 3, 4].map((index) => tvault(`generate AT_ONCE_${index}`)));
writeFileSync(join(cwd, '.env'), Buffer.from('\ufeffFROM_FILE=dummy-file-value\r\n', 'utf16le'));
await tvault('import');
assert.equal(JSON.parse(await tvault('list --names-only --json')).length, 6);

const script =
  'console.log(process.env.KEY, process.env.TVAULT_PASSPHRASE, process.argv[1]); console.error(btoa(process.env.KEY)); process.exitCode = 3';
assert.equal(
  await tvault(['run', '--clean-env', '--', process.execPath, '-e', script, 'a "b" & c'], { status: 3 }),
  '«vault:KEY» undefined a "b" & c\n«vault:KEY»\n',
);
writeFileSync(join(cwd, 'show.cmd'), '@echo %KEY%\r\n');
assert.match(await tvault('run -- show'), /^«vault:KEY»\r?\n$/);
await tvault('run -- no-such-program', { status: 127 });
assert.equal(await tvault('redact', { input: KEY }), '«vault:KEY»');

await tvault('export --only KEY -o out.env');
assert.match(readFileSync(join(cwd, 'out.env'), 'utf8'), new RegExp(KEY));
assert.match(await tvault('scan', { status: 1 }), /out\.env:1 KEY/);
const { recipient } = JSON.parse(await tvault('identity new --json'));
await tvault(`seal -r ${recipient} -o team.age`);
assert.match(await tvault('open -i team.age'), new RegExp(KEY));
for (const command of [
  'backup copy.tvault',
  'key rotate',
  'delete KEY -y',
  'restore copy.tvault -y',
  'projects create app',
  'use app --here',
  'use --here --clear',
  'audit',
  'status',
  'doctor',
  'lock',
  'file add .env --env ENV_FILE',
  'edit KEY --host api.test',
])
  await tvault(command);

for (const [command, status] of [
  ['unlock', 1],
  ['broker', 1],
  ['run -c true', 125],
  ['run --only KEY -- show', 125],
  ['run --file .env -- show', 125],
  ['run --only FROM_FILE --sandbox bwrap -- show', 125],
])
  assert.match(await tvault(command, { status }), /is not available on Windows/);
rmSync(cwd, { recursive: true });
