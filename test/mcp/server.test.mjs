import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect, writePolicy } from '../support/mcp.mjs';
import { homeWith, isRunning, KEY, ROOT, TVAULT } from '../support/tvault.mjs';

test('it starts locked, asks for an unlock, and follows the agent', async () => {
  const home = await homeWith();
  onTestFinished(() => home.tvault('lock'));
  const { client, call, run } = await connect(home, {}, { env: { TVAULT_PASSPHRASE: '' } });
  expect(client.getInstructions()).toContain('narrowest');
  expect(await call('list_secrets')).toMatchObject({ secrets: [{ key: 'KEY', version: 1 }] });
  expect(await run('true')).toMatchObject({
    error: { code: 'locked', hint: expect.stringContaining('tvault unlock') },
  });
  await home.ok('unlock --max 5m');
  expect(await call('status')).toMatchObject({ locked: false });
  expect(await run('echo "{{vault:KEY}}" >/dev/stdout; echo $KEY >&2; exit 3')).toMatchObject({
    exit_code: 3,
    stdout: '«vault:KEY»\n',
    stderr: '«vault:KEY»\n',
  });
  expect(await run('tvault env')).toMatchObject({ exit_code: 3, stdout: '' });
  await home.ok('set KEY changed-value');
  expect((await run('echo $KEY changed-value')).stdout).toBe('«vault:KEY» «vault:KEY»\n');
  expect(await home.json('audit --action run --limit 1')).toMatchObject([
    { front_end: 'mcp', client: 'test-client', via: 'agent', program: 'echo' },
  ]);
  await home.ok('lock');
  expect(await run('true')).toMatchObject({ error: { code: 'locked' } });
});

test('it serves the 2026 revision of the protocol too', async () => {
  const { client, call, run } = await connect(await homeWith(), {}, { versionNegotiation: { mode: 'auto' } });
  expect(client.getNegotiatedProtocolVersion()).toMatch(/^2026/);
  expect((await run('echo $KEY')).stdout).toBe('«vault:KEY»\n');
  expect(await call('export_env')).toMatchObject({ count: 1 });
});

test("selectors narrow what a command gets, and it cannot read the protocol's input", async () => {
  const { run } = await connect(await homeWith({ A_1: KEY, A_2: KEY, B: KEY }), {});
  const names = async (input) => (await run('cat; echo ${A_1+1}${A_2+2}${B+B}', input)).stdout;
  expect([
    await names(),
    await names({ secrets: ['B'] }),
    await names({ prefix: 'A_' }),
    await names({ secrets: [] }),
  ]).toEqual(['12B\n', 'B\n', '12\n', '\n']);
  expect(await run('true', { secret: ['B'] })).toMatchObject({ error: { code: 'usage' } });
});

test('output is redacted before it is cut, so no fragment shows at an edge', async () => {
  const { run } = await connect(await homeWith(), {});
  const { stdout, truncated } = await run('echo head; yes $KEY | head -n 1000000; echo tail');
  expect(truncated).toBe(true);
  expect(stdout).toMatch(/^head\n[^]*\[tvault cut \d+ bytes here\][^]*tail\n$/);
  expect(stdout.length).toBeLessThan(33_000);
  expect(stdout).not.toMatch(/dummy|p7dc|_/);
});

test('calls run at once', async () => {
  const { run } = await connect(await homeWith(), {});
  const meet = (mine, theirs) =>
    run(`touch ${mine}; until [ -e ${theirs} ]; do sleep 0.02; done`, { timeout_seconds: 20 });
  expect(await Promise.all([meet('a', 'b'), meet('b', 'a')])).toMatchObject([{ exit_code: 0 }, { exit_code: 0 }]);
});

test.for(['a time-out', 'a cancellation', 'the client going away', 'a SIGKILL of the server'])(
  '%s ends the whole process group',
  async (cause) => {
    const home = await homeWith();
    const { client, run } = await connect(home, {});
    const cancel = new AbortController();
    const input = { timeout_seconds: cause === 'a time-out' ? 1 : 50 };
    const reply = run('trap "" TERM; sleep 50 & echo $! > p; mv p pid; echo $KEY; wait', input, {
      signal: cancel.signal,
    }).catch(() => ({}));
    await expect.poll(() => existsSync(join(home.dir, 'work/pid'))).toBe(true);
    if (cause === 'a cancellation') cancel.abort();
    if (cause === 'the client going away') await client.close();
    if (cause === 'a SIGKILL of the server') {
      // The guard learns of a command just after its start, which an answer proves has happened.
      await client.ping();
      process.kill(client.transport.pid, 'SIGKILL');
    }
    await expect.poll(() => isRunning(home.read('work/pid').trim())).toBe(false);
    expect(await reply).toMatchObject(
      cause === 'a time-out' ? { timed_out: true, exit_code: 124, stdout: '«vault:KEY»\n' } : {},
    );
  },
);

test("the MCP Inspector's CLI lists and calls tools", async () => {
  const home = await homeWith();
  writePolicy(home, {});
  // It finds its own package.json by way of the working folder.
  const cwd = join(ROOT, 'node_modules/@modelcontextprotocol/inspector-cli/build');
  const inspect = async (...args) =>
    JSON.parse(
      (await home.start(['node', 'cli.js', '--cli', TVAULT, 'mcp', '--method', ...args], { cwd }).result).stdout,
    );
  expect((await inspect('tools/list')).tools).toHaveLength(18);
  const reply = await inspect('tools/call', '--tool-name', 'vault_run_with_secrets', '--tool-arg', 'command=echo $KEY');
  expect(reply.structuredContent).toMatchObject({ exit_code: 0, stdout: '«vault:KEY»\n' });
});
