import { mkdtempSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { echo } from '../support/api.mjs';
import { brokeredByAgent, serve, startRun } from '../support/broker.mjs';
import { requireBubblewrap } from '../support/sandbox.mjs';
import { KEY, TVAULT } from '../support/tvault.mjs';

const WS = JSON.stringify(createRequire(import.meta.url).resolve('ws'));

/** The server notes what it gets and sends it back. The script has `socket`, open, and prints each message and the close. */
async function withSocket(rules) {
  const all = await brokeredByAgent(echo, { rules: () => rules });
  const received = [];
  new WebSocketServer({ server: all.api.server, perMessageDeflate: true }).on('connection', (socket, { headers }) => {
    received.push(headers.authorization);
    socket.on('message', (data, isBinary) => {
      received.push(data.toString());
      socket.send(data.subarray(0, 30), { binary: isBinary, fin: false });
      socket.send(data.subarray(30), { fin: true });
    });
  });
  function start(script, { headers = '{}', env, native = false, flags = [], cwd } = {}) {
    const url = JSON.stringify(all.api.url.replace('http', 'ws'));
    const program = `const { KEY } = process.env;
      const socket = ${native ? `new WebSocket(${url})` : `new (require(${WS}))(${url}, { headers: ${headers} })`};
      socket.onopen = () => { ${script} };
      socket.onerror = () => console.log('error');
      socket.onmessage = ({ data }) => console.log(String(data).replaceAll(KEY, 'HANDLE').slice(0, 200));
      socket.onclose = ({ code, reason }) => console.log(code, reason);`;
    return all.home.start([TVAULT, 'run', ...flags, '--', 'node', '-e', program], { env, cwd });
  }
  return { ...all, received, start };
}

const BEARER = { headers: '{ authorization: `Bearer ${KEY}` }' };
const CLOSE = "setTimeout(() => socket.close(1000, 'done'), 500)";

test('the handshake carries the value, and messages do not unless a rule says so', async () => {
  const { received, start } = await withSocket({});
  const script = `socket.send(JSON.stringify({ token: KEY })); socket.send(Buffer.alloc(3 << 20, 'x')); socket.once('pong', () => { ${CLOSE} }).ping()`;
  const { stdout } = await start(script, BEARER).result;
  expect(stdout).toBe(`{"token":"HANDLE"}\n${'x'.repeat(200)}\n1000 done\n`);
  expect(received.slice(0, 2)).toEqual([`Bearer ${KEY}`, expect.stringContaining('sec_handle_')]);
});

test.for([false, true])(
  'a named field is swapped, and its echo caught across frames (native client: %s)',
  async (native) => {
    const { home, received, start } = await withSocket({ places: ['frame:d.token'] });
    const { stdout } = await start(`socket.send(JSON.stringify({ d: { token: KEY }, text: KEY })); ${CLOSE}`, {
      native,
    }).result;
    expect(JSON.parse(received[1])).toEqual({ d: { token: KEY }, text: expect.stringContaining('sec_handle_') });
    expect(stdout).toBe('{"d":{"token":"HANDLE"},"text":"HANDLE"}\n1000 done\n');
    expect(await home.json('audit --action request')).toMatchObject([{ names: ['KEY'], status: 101 }]);
  },
);

test('lock ends an open connection', async () => {
  const { home, start } = await withSocket({});
  const child = start("console.log('open')", BEARER);
  await expect.poll(child.text).toBe('open\n');
  await home.ok('lock');
  expect((await child.result).stdout).toMatch(/1008 tvault: A handle/);
});

test('a field obeys --deny and --ask', async () => {
  const { home, received, start, asPerson } = await withSocket({ places: ['frame:token'], ask: ['/'] });
  const script = `socket.send(JSON.stringify({ token: KEY })); socket.once('message', () => socket.close())`;
  const child = start(script);
  await expect.poll(() => home.json('approve')).toHaveLength(1);
  expect(received).toEqual([undefined]);
  await home.ok(['approve', (await home.json('approve'))[0].id], asPerson);
  expect((await child.result).stdout).toContain('{"token":"HANDLE"}');
  await home.ok('edit KEY --deny /');
  expect((await start(script).result).stdout).toMatch(/^1008 tvault: KEY may not be used/);
});

test("invariant 10: a WebSocket that may be given a value never goes by the caller's proxy", async () => {
  const { received, start } = await withSocket({ places: ['frame:token'] });
  const proxy = await serve(echo, { secure: false });
  const env = { HTTPS_PROXY: proxy.url.replace('//', '//tvault:x@') };
  await start(`socket.send(JSON.stringify({ token: KEY })); ${CLOSE}`, { env }).result;
  expect([proxy.connections, received.length]).toEqual([0, 2]);
});

test('invariant 10: a handshake cannot announce a body, which the next request would fill', async () => {
  const { home, api } = await withSocket({});
  const { send } = await startRun(home);
  const headers = { connection: 'upgrade', upgrade: 'websocket', 'content-length': 29 };
  expect([(await send(api.url, { headers })).status, api.connections]).toEqual([400, 0]);
});

test('its path is sent as the rules read it, even if the handle comes later', async () => {
  const { home, api } = await withSocket({ places: ['frame:token'], deny: ['/admin'] });
  await (await startRun(home)).send(`${api.url}/other/../v1`);
  expect(api.requests[0].url).toBe('/v1');
});

test('it works in bubblewrap', async (context) => {
  requireBubblewrap(context);
  const { home, received, start } = await withSocket({ places: ['frame:token'] });
  const options = { native: true, flags: ['--sandbox', 'bwrap'], cwd: mkdtempSync(`${home.dir}/work`) };
  const { stdout } = await start(`socket.send(JSON.stringify({ token: KEY })); ${CLOSE}`, options).result;
  expect([stdout, received[1]]).toEqual(['{"token":"HANDLE"}\n1000 done\n', JSON.stringify({ token: KEY })]);
});
