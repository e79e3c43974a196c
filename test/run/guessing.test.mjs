// Invariant 11, as an experiment: whoever was not given a value sees the same for a right and a wrong guess of its start.
import { existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { brokered, startBroker } from '../support/broker.mjs';
import { connect } from '../support/mcp.mjs';
import { requireBubblewrap } from '../support/sandbox.mjs';
import { homeWith, TVAULT } from '../support/tvault.mjs';

const VALUE = 'Hq8xZr4Tn7VbK2mWc9YdLf3GsJ6PuE0aRiN5oXk8';
/** Of the same shape, since when output goes out may depend on what it looks like. */
const WRONG = 'Mw3bCe7Uy1PgD5kSa2FzRj9XvB4QtN6hLoA8dEi2';
const GIVEN = 'dummy_live_Zp3Kd8Wn5Qx2Lm7Vb4RtY6cH';
const MARKER = '«vault:KEY»';

const hex = (text) => Buffer.from(text).toString('hex');
const FORMS = [(text) => text, btoa, hex, (text) => hex(text).replace(/..\B/g, '$& ')];

/** Every start of a value, in each form, one on a line. */
const guessesAt = (value) =>
  FORMS.flatMap((form) =>
    Array.from({ length: value.length - 2 }, (_, at) => `${form(value.slice(0, at + 1))} ?\n`),
  ).join('');

/** Gives what `observe` sees for the wrong guess, once it has seen the same for the right one. */
async function expectNoDifference(guessAt, observe) {
  const [right, wrong] = await Promise.all(
    [VALUE, WRONG].map(async (value, trial) => {
      const guess = guessAt(value);
      const seen = JSON.stringify(await observe(guess, `trial-${trial}`));
      return JSON.parse(seen.replaceAll(JSON.stringify(guess).slice(1, -1), '<guess>'));
    }),
  );
  expect(right).toEqual(wrong);
  return wrong;
}

const startOf = (length) => (value) => value.slice(0, length);
const LENGTHS = [9, VALUE.length - 1];

const homeFor = (how) => homeWith({ GIVEN, KEY: how === 'brokered' ? { value: VALUE, hosts: ['api.test'] } : VALUE });

const WAYS = [
  ['left out', 'host'],
  ['brokered', 'host'],
  ['left out', 'bwrap'],
  ['brokered', 'bwrap'],
];

/** `start` runs shell text, with its `$1`, in a folder that the command can write to. */
async function runner(context, [how, sandbox]) {
  if (sandbox === 'bwrap') requireBubblewrap(context);
  const home = await homeFor(how);
  const flags = ['--sandbox', sandbox, ...(how === 'left out' ? ['--only', 'GIVEN'] : [])];
  function start(folder, script, argument, redirection = '') {
    const cwd = join(home.dir, folder);
    mkdirSync(cwd, { recursive: true });
    const command = [TVAULT, 'run', ...flags, '--', 'sh', '-c', script, 'sh', argument];
    return home.start(['sh', '-c', `exec "$@" ${redirection}`, 'sh', ...command], { cwd });
  }
  return { home, start };
}

test.for(WAYS)('run, %s, on %s: a guess passes as it is, and the whole value does not', async (way, context) => {
  const { start } = await runner(context, way);
  const print = (text, trial) => start(trial, 'printf %s "$1"; printf %s "$1" >&2', text).result;
  expect(await expectNoDifference(guessesAt, print)).toMatchObject({ status: 0, stdout: '<guess>', stderr: '<guess>' });
  expect((await print(`${VALUE} ${btoa(VALUE)} ${hex(VALUE)}`, 'whole')).stdout).toBe(`${MARKER} ${MARKER} ${MARKER}`);
});

test.for(WAYS)('run, %s, on %s: a command that is killed after a guess', async (way, context) => {
  const { start } = await runner(context, way);
  for (const length of LENGTHS) {
    const print = (guess, trial) => start(trial, 'printf %s "$1"; kill -KILL $$', guess).result;
    expect(await expectNoDifference(startOf(length), print)).toMatchObject({ stdout: '<guess>' });
  }
});

test.for(WAYS)('run, %s, on %s: the size of redirected output while the command waits', async (way, context) => {
  const { home, start } = await runner(context, way);
  // A right guess that was held back would never reach this size.
  async function watch(guess, trial) {
    const child = start(trial, 'printf %s "$1"; exec sleep 60', guess, '> out');
    const file = join(home.dir, trial, 'out');
    await expect.poll(() => existsSync(file) && statSync(file).size).toBe(guess.length);
    child.kill('SIGTERM');
    return { ...(await child.result), file: home.read(`${trial}/out`) };
  }
  expect(await expectNoDifference(startOf(VALUE.length - 1), watch)).toMatchObject({ file: '<guess>' });
});

test('run: a guess that follows a hidden value, or goes on in the other stream', async (context) => {
  const { start } = await runner(context, WAYS[0]);
  const script = 'printf "%.24s\\n%s\\n%s%s\\n" "$GIVEN" "$1" "$GIVEN" "$1"; printf %s "$GIVEN"; echo "$1" >&2';
  for (const length of LENGTHS) {
    const seen = await expectNoDifference(startOf(length), (guess, trial) => start(trial, script, guess).result);
    expect(seen.stdout).toContain('\n<guess>\n«vault:GIVEN»<guess>\n');
  }
});

test.for(['left out', 'brokered'])('MCP results, %s', async (how) => {
  const { run } = await connect(await homeFor(how), {});
  const secrets = how === 'brokered' ? ['GIVEN', 'KEY'] : ['GIVEN'];
  async function print(guess, then = ':', input) {
    const result = await run(`printf %s '${guess}'; ${then}`, { secrets, ...input });
    return { ...result, duration_ms: undefined };
  }
  expect(await expectNoDifference(guessesAt, (guess) => print(guess))).toMatchObject({ stdout: '<guess>' });
  const almost = startOf(VALUE.length - 1);
  expect(await expectNoDifference(almost, (guess) => print(guess, 'kill -KILL $$'))).toMatchObject({
    stdout: '<guess>',
  });
  await expectNoDifference(almost, (guess) => print(guess, 'sleep 60', { timeout_seconds: 1 }));
  expect((await print(VALUE)).stdout).toBe(MARKER);
});

test('redact, of a brokered value', async () => {
  const home = await homeFor('brokered');
  const filter = (input) => home.tvault('redact', { input });
  expect(await expectNoDifference(guessesAt, filter)).toMatchObject({ stdout: '<guess>' });
  async function watch(guess) {
    const child = home.start([TVAULT, 'redact'], { input: null });
    child.stdin.write(guess);
    await expect.poll(child.text).toBe(guess);
    child.kill('SIGTERM');
    return child.result;
  }
  await expectNoDifference(startOf(VALUE.length - 1), watch);
  expect((await filter(VALUE)).stdout).toBe(MARKER);
});

test('scan, of a brokered value, in a file and in its name', async () => {
  const home = await homeFor('brokered');
  function scan(text, trial, name = 'file') {
    mkdirSync(join(home.dir, trial), { recursive: true });
    home.write(`${trial}/${name}`, text);
    return home.tvault(['scan', name], { cwd: join(home.dir, trial) });
  }
  expect(await expectNoDifference(guessesAt, scan)).toMatchObject({ status: 0, stdout: '' });
  const named = await expectNoDifference(startOf(VALUE.length - 1), (guess, trial) => scan(GIVEN, trial, guess));
  expect(named.stdout).toBe('<guess>:1 GIVEN\n');
  expect(await scan(VALUE, 'whole')).toMatchObject({ status: 1, stdout: 'file:1 KEY\n' });
});

test('an earlier version of a value that is now brokered is no easier to guess', async () => {
  const home = await homeWith({ KEY: VALUE });
  await home.ok(`set KEY ${GIVEN} --host api.test`);
  const filter = (input) => home.tvault('redact', { input });
  expect(await expectNoDifference(guessesAt, filter)).toMatchObject({ stdout: '<guess>' });
  expect((await filter(VALUE)).stdout).toBe(MARKER);
});

test('the broker, in front of a server that echoes', async () => {
  const { api, home } = await brokered(
    ({ url, body }, response) => {
      response.sendDate = false;
      if (url === '/') return response.end(body);
      if (url === '/header') return response.setHeader('x-echo', body).end();
      response.setHeader('content-type', url === '/events' ? 'text/event-stream' : 'text/plain');
      response.write(`${'.'.repeat(4096)}\n${body}`, () => response.socket.end());
    },
    { value: VALUE },
  );
  const { open, bearer, handle } = await startBroker(home);
  async function echo(path, body) {
    const response = await open(api.url + path, { ...bearer(), method: 'POST', body });
    let text = '';
    await new Promise((resolve) =>
      response
        .on('data', (chunk) => (text += chunk))
        .on('close', resolve)
        .on('error', resolve),
    );
    return { status: response.statusCode, headers: { ...response.headers, date: undefined }, text };
  }
  expect(await expectNoDifference(guessesAt, (guess) => echo('/', guess))).toMatchObject({ text: '<guess>' });
  for (const path of ['/header', '/cut-off', '/events'])
    for (const length of LENGTHS) await expectNoDifference(startOf(length), (guess) => echo(path, guess));
  expect((await echo('/', VALUE)).text).toBe(handle);
});
