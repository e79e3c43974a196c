import { once } from 'node:events';
import { createSecureServer } from 'node:http2';
import { createRequire } from 'node:module';
import { gzipSync } from 'node:zlib';
import { Metadata, Server, ServerCredentials } from '@grpc/grpc-js';
import { expect, onTestFinished, test } from 'vitest';
import { CERTIFICATES } from '../support/api.mjs';
import { brokered } from '../support/broker.mjs';
import { requireBubblewrap } from '../support/sandbox.mjs';
import { homeWith, KEY, TVAULT } from '../support/tvault.mjs';

const pathOf = (name) => JSON.stringify(createRequire(import.meta.url).resolve(name));

async function homeFor(host, rules) {
  const home = await homeWith({ KEY: { value: KEY, hosts: [host], ...rules } });
  home.env.SSL_CERT_FILE = home.env.NODE_EXTRA_CA_CERTS = home.write('ca.pem', CERTIFICATES.ca);
  return home;
}

/** The service sends back each message with the caller's key after it, and puts that key in a trailer. */
async function withGrpc({ isSecure = true, ...rules } = {}) {
  const [server, keys] = [new Server(), []];
  const method = {
    requestStream: true,
    responseStream: true,
    requestDeserialize: String,
    responseSerialize: Buffer.from,
  };
  server.addService(
    { chat: { ...method, path: '/test.Echo/Chat' } },
    {
      chat(call) {
        const [key] = call.metadata.get('authorization');
        keys.push(key);
        call.on('data', (text) => call.write(`${text} ${key}`));
        call.on('end', () => call.end(Metadata.fromHttp2Headers({ 'x-key': key })));
      },
    },
  );
  const pair = { private_key: Buffer.from(CERTIFICATES.key), cert_chain: Buffer.from(CERTIFICATES.cert) };
  const credentials = isSecure ? ServerCredentials.createSsl(null, [pair]) : ServerCredentials.createInsecure();
  const port = await new Promise((resolve) =>
    server.bindAsync('127.0.0.1:0', credentials, (_, bound) => resolve(bound)),
  );
  onTestFinished(() => server.forceShutdown());
  const home = await homeFor(`${isSecure ? '' : 'http://'}localhost:${port}`, rules);
  const start = (afterFirst = "call.write('two'), call.end()") =>
    home.start([
      TVAULT,
      'run',
      '--',
      'node',
      '-e',
      `const grpc = require(${pathOf('@grpc/grpc-js')});
      const client = new grpc.Client('localhost:${port}', grpc.credentials.${isSecure ? 'createSsl' : 'createInsecure'}());
      const call = client.makeBidiStreamRequest('/test.Echo/Chat', Buffer.from, String, grpc.Metadata.fromHttp2Headers({ authorization: process.env.KEY }));
      call.on('data', console.log).once('data', () => { ${afterFirst} }).on('error', () => {}).write('one');
      call.on('status', ({ code, details, metadata }) => console.log(code, details, metadata.get('x-key')[0] === process.env.KEY));`,
    ]);
  return { home, keys, start };
}

test.for([true, false])(
  'gRPC streams both ways, and an echo is caught in messages and trailers (TLS: %s)',
  async (isSecure) => {
    const { keys, start } = await withGrpc({ isSecure });
    const stars = '*'.repeat(KEY.length);
    expect((await start().result).stdout).toBe(`one ${stars}\ntwo ${stars}\n0 OK true\n`);
    expect(keys).toEqual([KEY]);
  },
);

test('a refusal is a gRPC status with its reason', async () => {
  const { keys, start } = await withGrpc({ deny: ['/test.Echo/Chat'] });
  expect([(await start().result).stdout, keys]).toEqual([expect.stringMatching(/^7 tvault: KEY may not be used/), []]);
});

test('lock ends a stream', async () => {
  const { home, start } = await withGrpc();
  const child = start('');
  await expect.poll(child.text).toMatch(/^one/);
  await home.ok('lock');
  expect((await child.result).stdout).toMatch(/\n[1-9]\d* .* false\n$/);
});

async function withHttp2(handler) {
  const server = createSecureServer({ ...CERTIFICATES, strictSingleValueFields: false }, handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const host = `localhost:${server.address().port}`;
  const home = await homeFor(host);
  const script = (headers) => `const session = http2.connect('https://${host}');
    const call = session.request({ ':method': 'POST', 'x-api-key': process.env.KEY, ...${headers} });
    let text = '';
    call.on('response', (headers) => console.log(headers[':status'])).on('data', (chunk) => (text += chunk));
    call.on('error', () => console.log('broken')).on('close', () => session.close());
    call.on('end', () => console.log(text.replace(process.env.KEY, 'HANDLE').slice(-200))).end(Buffer.alloc(3e6));`;
  return { home, script, ask: (headers = '{}') => home.ok(['run', '--', 'node', '-e', script(headers)]) };
}

const counting = async (request, response) =>
  response.end(
    `${Buffer.concat(await request.toArray()).length} ${request.headers['x-api-key']} ${request.headers['x-api-key'] === KEY}`,
  );

test('node:http2 is routed, with a large body, and another authority is refused', async () => {
  const { ask } = await withHttp2(counting);
  expect(await ask()).toBe('200\n3000000 HANDLE true\n');
  expect(await ask("{ ':authority': 'other.test' }")).toMatch(/^403\n.*names another host/);
});

test('an answer that is broken off does not pass for a whole one', async () => {
  const { ask } = await withHttp2((_, response) =>
    response.write('part\n', () => response.stream.destroy(new Error())),
  );
  expect(await ask()).toContain('broken');
});

test('it works in bubblewrap', async (context) => {
  requireBubblewrap(context);
  const { home, script } = await withHttp2(counting);
  const { stdout } = await home.bash('mkdir work; cd work; tvault run --sandbox bwrap -- node -e "$SCRIPT"', {
    env: { SCRIPT: script('{}') },
  });
  expect(stdout).toBe('200\n3000000 HANDLE true\n');
});

test("undici's own agent is routed too, and does not keep the program alive", async () => {
  const { api, home } = await brokered();
  const script = `const { Agent, request } = require(${pathOf('undici')});
    request('${api.url}', { dispatcher: new Agent({ keepAliveTimeout: 6e5 }), headers: { 'x-api-key': process.env.KEY } }).then(({ body }) => body.dump())`;
  await home.ok(['run', '--', 'node', '-e', script]);
  expect(api.requests[0].headers['x-api-key']).toBe(KEY);
});

test('a large gRPC message, which comes in pieces, passes whole', async () => {
  const { start } = await withGrpc();
  expect((await start("call.write('x'.repeat(300_000)), call.end()").result).stdout).toContain(
    `\n${'x'.repeat(300_000)} *`,
  );
});

test('a field that is repeated in trailers ends at most that stream', async () => {
  const { ask } = await withHttp2((request, { stream }) => {
    request.resume();
    stream.respond({}, { waitForTrailers: true });
    stream
      .removeAllListeners('wantTrailers')
      .on('wantTrailers', () => stream.sendTrailers({ etag: ['a', 'b'] }))
      .end('body');
  });
  expect(await ask()).toBe('200\nbody\n');
});

test('an answer that is shorter than it says does not pass for a whole one', async () => {
  const { ask } = await withHttp2((request, { stream }) => {
    request.resume().on('end', () => {
      stream.respond({ 'content-length': 100 }, { waitForTrailers: true });
      stream
        .removeAllListeners('wantTrailers')
        .on('error', () => {})
        .write('short', () => stream.close());
    });
  });
  expect(await ask()).toContain('broken');
});

test('an echo in a header is caught, and no slice of an answer is asked for', async () => {
  let asked;
  const { home, script } = await withHttp2((request, response) => {
    asked = request.headers;
    request.resume().on('end', () => response.writeHead(200, { 'x-key': asked['x-api-key'] }).end());
  });
  const check = "call.on('response', (headers) => console.log(headers['x-key'] === process.env.KEY))";
  expect(await home.ok(['run', '--', 'node', '-e', script("{ range: 'bytes=0-3' }") + check])).toBe('200\ntrue\n\n');
  expect(asked.range).toBeUndefined();
});

test('a compressed answer, which could hide an echo, is refused', async () => {
  const { ask } = await withHttp2((request, response) =>
    request.resume().on('end', () => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(KEY))),
  );
  expect(await ask()).toMatch(/^502\n.*is compressed/);
});
