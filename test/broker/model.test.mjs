// What a command sends to a model's host.
import { once } from 'node:events';
import http2 from 'node:http2';
import { brotliCompressSync, gzipSync, zstdCompressSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { ModelTraffic } from '../../src/broker/model/index.ts';
import { agentIn } from '../../src/integrations/recognize.ts';
import { MODEL_HOSTS } from '../../src/providers/models.ts';
import { compilePatterns } from '../../src/redact/index.ts';
import { redactJson } from '../../src/redact/json.ts';
import { CERTIFICATES } from '../support/api.mjs';
import { brokeredByAgent, serve, startRun } from '../support/broker.mjs';
import { KEY, PASSPHRASE } from '../support/tvault.mjs';

const GIVEN = 'Zq8vN3kLx7Rt2Wm9Bc4Hd6Fj1Gs5Yp0Ae';
const OTHER = 'Hn5cW1yTb8Qe3Ux6Kr9Ma2Dv7Lz4Pf0Sg';
const JSON_TYPE = { 'content-type': 'application/json' };

async function withModel() {
  const model = await serve((_request, response) => response.end('ok'));
  const setup = await brokeredByAgent(undefined, { others: () => ({ GIVEN, OTHER }) });
  const flags = ['--only', 'KEY,GIVEN', '--model-host', model.host];
  const run = await startRun(setup.home, flags);
  const post = (body, headers, url = model.url) =>
    run.send(url, { method: 'POST', body, headers: { ...JSON_TYPE, ...headers } });
  return { ...setup, ...run, model, flags, post, last: () => String(model.requests.at(-1).body) };
}

test('every value is taken out, the rest stays byte for byte, and the login passes', async () => {
  const { post, last, model, handle, child, home } = await withModel();
  const body = (...texts) =>
    `{ "2": 1.0, "seed":12345678901234567890, "messages": ${JSON.stringify(texts)}, "1": "\\u00e9" }`;
  await post(body(`a ${GIVEN}\n`, GIVEN.slice(3, 25), OTHER, btoa(KEY), handle), { 'x-api-key': GIVEN });
  expect(last()).toBe(body('a «vault:GIVEN»\n', '«vault:GIVEN»', '«vault:OTHER»', '«vault:KEY»', handle));
  expect(model.requests[0].headers).toMatchObject({
    'x-api-key': GIVEN,
    'content-length': String(Buffer.byteLength(last())),
  });
  child.stdin.end();
  expect((await child.result).stderr).toMatch(/^tvault: kept (?:(?:GIVEN|OTHER|KEY)(?:, )?){3} from the model/m);
  expect(await home.json('audit --action model')).toMatchObject([{ host: model.host, hidden: { length: 3 } }]);
});

test('invariant 11: a part of a value that the command was not given arrives as it is', async () => {
  const { post, last } = await withModel();
  const body = JSON.stringify([OTHER.slice(0, -1), KEY.slice(0, -1)]);
  await post(body);
  expect(last()).toBe(body);
});

test('a compressed request is searched, and one that cannot be is refused', async () => {
  const { post, last, model } = await withModel();
  for (const [coding, compress] of Object.entries({ gzip: gzipSync, br: brotliCompressSync, zstd: zstdCompressSync })) {
    await post(compress(`["${GIVEN}"]`), { 'content-encoding': coding });
    expect([last(), model.requests.at(-1).headers['content-encoding']]).toEqual(['["«vault:GIVEN»"]', undefined]);
  }
  await post(gzipSync('["clean"]'), { 'content-encoding': 'gzip' });
  expect(model.requests.at(-1).headers['content-encoding']).toBe('gzip');
  for (const coding of ['lzma', 'gzip']) expect((await post(GIVEN, { 'content-encoding': coding })).status).toBe(400);
  expect(model.requests).toHaveLength(4);
});

test('a request of over 64 MiB is refused, also if it only grows to that', async () => {
  const { post, model } = await withModel();
  const large = Buffer.alloc(64 * 1024 * 1024 + 1, ' ');
  expect([
    (await post(large)).status,
    (await post(gzipSync(large), { 'content-encoding': 'gzip' })).status,
    model.requests.length,
  ]).toEqual([403, 400, 0]);
});

test('in a body that is not JSON, a value becomes stars', async () => {
  const { post, last } = await withModel();
  await post(`key=${OTHER}&a=b`, { 'content-type': 'text/plain' });
  expect(last()).toBe(`key=${'*'.repeat(33)}&a=b`);
});

test("the caller's passphrase is taken out too", async () => {
  const { home, model, flags, asPerson } = await withModel();
  home.write('body.json', JSON.stringify([PASSPHRASE]));
  await home.ok(['run', ...flags, 'curl', '-s', '-d', '@body.json', model.url], asPerson);
  expect(String(model.requests[0].body)).toMatch(/^\["«vault:.*»"]$/);
});

test('a value that is stored later is hidden in the earlier turns of a conversation', async () => {
  const { post, last, home } = await withModel();
  const later = 'Cw6pY3gKe9Ls1Zh4Fn7Xb2Ut8Mq5Ad0Vr';
  const body = JSON.stringify([later, ...Array(100).fill('a turn '.repeat(20))]);
  await post(body);
  await home.ok(`set LATER ${later}`);
  await post(body);
  expect(last()).toBe(body.replace(later, '«vault:LATER»'));
});

test("a provider's host is covered with no setting", () => {
  const traffic = new ModelTraffic({ hosts: [], providers: MODEL_HOSTS }, { secrets: [], shown: [] }, () => {});
  const hosts = ['api.anthropic.com', 'mine.openai.azure.com', 'example.test'];
  expect(hosts.map((host) => traffic.covers({ host, port: 443, secure: true }, '/'))).toEqual([true, true, false]);
});

test('a value that is stored later is hidden, also after a lock, and other hosts get what is sent', async () => {
  const { post, last, home, api } = await withModel();
  const later = 'Cw6pY3gKe9Ls1Zh4Fn7Xb2Ut8Mq5Ad0Vr';
  await home.ok('projects create other');
  await home.ok(`set LATER ${later} -p other`);
  await post(`["${later}"]`);
  await post(`["${GIVEN}"]`, {}, api.url);
  await home.ok('lock');
  await post(`["${later}", "${GIVEN}"]`);
  expect([last(), String(api.requests[0].body)]).toEqual(['["«vault:LATER»", "«vault:GIVEN»"]', `["${GIVEN}"]`]);
});

test('a request that another key has signed is refused rather than sent with a value', async () => {
  const { post, model } = await withModel();
  const signed = { authorization: 'AWS4-HMAC-SHA256 Credential=a' };
  expect([await post(`["${GIVEN}"]`, signed), await post('[]', signed)]).toMatchObject([
    { status: 403 },
    { status: 200 },
  ]);
  expect(model.requests).toHaveLength(1);
});

test('WebSocket messages and HTTP/2 bodies are covered too', async () => {
  const { home, model, flags } = await withModel();
  const received = [];
  // An extension would let a client compress its messages, which could not be searched.
  new WebSocketServer({ server: model.server, perMessageDeflate: true }).on('connection', (socket) =>
    socket.on('message', (data) => socket.close(1000, received.push(socket.extensions + data) && 'done')),
  );
  const server = http2.createSecureServer(CERTIFICATES, async (request, response) =>
    response.end(received.push((await request.toArray()).join('')) && ''),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const host = `localhost:${server.address().port}`;
  const script = `const body = JSON.stringify({ input: process.env.GIVEN });
    new WebSocket('wss://${model.host}').onopen = ({ target }) => target.send(body);
    const session = http2.connect('https://${host}');
    session.request({ ':method': 'POST', 'content-length': body.length }).end(body).on('close', () => session.close()).resume()`;
  await home.ok(['run', ...flags, '--model-host', host, 'node', '-e', script]);
  expect(received).toEqual(Array(2).fill('{"input":"«vault:GIVEN»"}'));
});

test('it says so when no model was called through it, and for an agent that it cannot cover', async () => {
  const { home } = await brokeredByAgent();
  expect((await home.tvault('run --model-host llm.test -- true')).stderr).toContain(
    'No request to a model came through',
  );
  expect((await home.tvault('run -- ./cursor-agent')).stderr).toContain('does not come through tvault');
});

test("a base URL in an agent's settings is covered, and Codex is kept from its shared server", async () => {
  const model = await serve((_request, response) => response.end());
  const { home } = await brokeredByAgent(undefined, { others: () => ({ GIVEN }) });
  await home.bash(
    `mkdir .codex; echo '[p]\nbase_url = "${model.url}/v1"' > .codex/config.toml; touch codex; chmod +x codex`,
  );
  home.write('codex', `#!/bin/sh\necho "$@"; curl -s -d "{\\"input\\":\\"$GIVEN\\"}" ${model.url}/v1/responses`);
  expect([await home.ok('run -- ./codex resume'), String(model.requests[0].body)]).toEqual([
    '--no-daemon resume\n',
    '{"input":"«vault:GIVEN»"}',
  ]);
});

test('a brokered Anthropic key has the same last 20 characters in every run, which is how Claude Code knows it', async () => {
  const { home } = await brokeredByAgent(undefined, {
    others: (api) => ({ ANTHROPIC_API_KEY: { value: GIVEN, hosts: [api.host] } }),
  });
  const [first, second] = [
    await home.ok('run printenv ANTHROPIC_API_KEY'),
    await home.ok('run printenv ANTHROPIC_API_KEY'),
  ];
  expect([first === second, first.slice(-21)]).toEqual([false, second.slice(-21)]);
});

test.for([
  [['/opt/bin/claude', '-p'], 'claude'],
  [['npx', '-y', '@anthropic-ai/claude-code@latest'], 'claude'],
  [['npx', '-p', '@openai/codex', 'codex'], 'codex'],
  [['pnpm', 'dlx', '@google/gemini-cli'], 'gemini'],
  [['uvx', '--from', 'aider-chat', 'aider'], 'aider'],
  [['env', 'A=b', 'python3', '-m', 'aider'], 'aider'],
  [['node', 'node_modules/@openai/codex/bin/codex.js'], 'codex'],
  [['bash', '-lc', 'cd app && opencode'], 'opencode'],
  ['cd app; claude "$PROMPT"', 'claude'],
  ['for f in a b; do FOO="a b" claude -p $f; done', 'claude'],
  [['bash', '-l', '-e', '-c', 'if true; then claude; fi'], 'claude'],
  [['env', '-u', 'X', 'mise', 'exec', 'node@26', '--', 'claude'], 'claude'],
  [['npx', '--registry', 'https://r.test', '@openai/codex'], 'codex'],
  [['git', 'checkout', '--', 'claude'], undefined],
  [['grep', 'claude', 'notes'], undefined],
  [['npm', 'install', '@openai/codex'], undefined],
  [['node', 'server.js', 'gemini'], undefined],
])('%j is %s', ([command, name]) => {
  expect(agentIn(command)?.name).toBe(name);
});

const PATTERNS = compilePatterns({
  secrets: [GIVEN, 'a"quoted\\\npassword-9', 'assistant'].map((value, at) => ({
    name: `S${at}`,
    value,
    isGiven: true,
  })),
});
const clean = (value) => JSON.parse(redactJson(Buffer.from(JSON.stringify(value)), PATTERNS).bytes);

test('any JSON stays valid, and a string gives the same result wherever it is', async () => {
  const text = fc
    .array(
      fc.oneof(
        fc.string({ unit: 'grapheme' }),
        fc.constantFrom(GIVEN, GIVEN.slice(5), '\n', '\\', '"', 'a"quoted\\\npassword-9'),
      ),
    )
    .map((parts) => parts.join(''));
  const property = fc.property(fc.array(text), fc.jsonValue(), (texts, other) => {
    const result = clean({ other, texts });
    expect(result).toEqual({ other: JSON.parse(JSON.stringify(other)), texts: texts.map(clean) });
    expect(JSON.stringify(result)).not.toContain(GIVEN.slice(5));
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("an API's own words, signed reasoning and files stay valid", () => {
  const thinking = { type: 'thinking', thinking: `It is ${GIVEN}`, signature: 'abc' };
  const [message, same, file] = clean([
    { role: 'assistant', assistant: 'assistant' },
    thinking,
    { data: btoa(`key: ${GIVEN}!`) },
  ]);
  expect([message, same, atob(file.data)]).toEqual([
    { role: 'assistant', assistant: '«vault:S2»' },
    thinking,
    `key: ${'*'.repeat(33)}!`,
  ]);
});

test('reasoning with no signature is redacted like any text', () => {
  expect(clean({ type: 'thinking', thinking: GIVEN })).toEqual({ type: 'thinking', thinking: '«vault:S0»' });
});

test('a request that starts like an earlier one gets the same result as by itself', async () => {
  const part = fc.constantFrom(
    { role: 'assistant', text: `assistant ${GIVEN}` },
    { type: 'thinking', thinking: GIVEN, signature: 'a' },
    { signature: 'a', type: 'thinking', thinking: GIVEN },
    { thinking: GIVEN, data: btoa(GIVEN) },
    { text: '"\\'.repeat(500) },
  );
  const parts = fc.array(part, { minLength: 20, maxLength: 60 });
  const property = fc.property(parts, parts, parts, (shared, a, b) => {
    const [first, second] = [a, b].map((end) => Buffer.from(JSON.stringify([...shared, ...end])));
    const { searched } = redactJson(first, PATTERNS);
    expect(String(redactJson(second, PATTERNS, [searched]).bytes)).toBe(String(redactJson(second, PATTERNS).bytes));
  });
  await fc.assert(property, { seed: 2, numRuns: 40 });
});

test('a key of several lines is found behind line numbers, and any value in odd places', async () => {
  const lines = ['-----BEGIN PRIVATE KEY-----', OTHER + GIVEN, `+${GIVEN}`, '-----END PRIVATE KEY-----'];
  const [quoted, letters] = ['Zq8v"N3kL\\x7Rt2Wm9', 'qHzLmWxKpRtVbNcYdFgJsAeU'];
  const model = await serve((_request, response) => response.end('ok'));
  const others = () => ({ PEM: lines.join('\n'), A_PASSWORD: quoted, B_PASSWORD: letters });
  const run = await startRun((await brokeredByAgent(undefined, { others })).home, [
    '--only',
    'KEY',
    '--model-host',
    model.host,
  ]);
  const received = async (body) => (
    await run.send(model.url, { method: 'POST', body }),
    String(model.requests.at(-1).body)
  );
  for (const margin of ['  7\t', '7→', 'a/key.pem:7:', '+', '-'])
    expect(await received(JSON.stringify([lines.map((line) => margin + line).join('\n')]))).toContain('«vault:PEM»"]');
  expect(await received(`[log] ${quoted} end`)).toBe(`[log] ${'*'.repeat(quoted.length)} end`);
  expect(await received(JSON.stringify({ [letters]: 1, status: letters }))).not.toContain(letters);
  expect(await received(JSON.stringify({ data: btoa(letters).repeat(200_000) }))).toMatch(/^\{"data":"Kioq/);
});
