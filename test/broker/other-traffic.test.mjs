// What the broker leaves alone, and how it fits in with what is round it.
import { once } from 'node:events';
import { createSecureServer } from 'node:http2';
import { describe, expect, onTestFinished, test } from 'vitest';
import { newCertificates } from '../support/api.mjs';
import { brokered, brokeredByAgent, serve } from '../support/broker.mjs';
import { OTHER } from '../support/gate.mjs';
import { KEY, requirePrograms, TVAULT } from '../support/tvault.mjs';

test.for(['http', 'https'])('a closed port fails over %s, for curl and for fetch', async (scheme, context) => {
  requirePrograms(context, 'curl');
  const closed = await serve();
  const { api, sh } = await brokered();
  for (const each of [closed, api]) each.close();
  for (const url of [`${scheme}://localhost:${closed.port}`, api.url]) {
    const { stdout } = await sh(
      `curl -s ${url} || echo failed; node -e 'fetch("${url}").catch(() => console.log("rejected"))'`,
    );
    expect(stdout).toBe('failed\nrejected\n');
  }
});

test('a self-signed server, a client with its own roots, and HTTP/2 are not touched', async (context) => {
  requirePrograms(context, 'curl');
  const certificates = await newCertificates();
  const server = createSecureServer(certificates, (request, response) => response.end(`${request.httpVersion} `));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const { home, sh } = await brokered();
  home.write('own.pem', certificates.ca);
  const url = `https://localhost:${server.address().port}`;
  const script = `curl -sk ${url}; curl -s --cacert own.pem ${url}; curl -s ${url} || echo $?`;
  expect((await sh(script)).stdout).toBe('2.0 2.0 60\n');
  expect((await sh(script, '--egress', 'listed', '--allow-host', url)).stdout).toBe('2.0 2.0 60\n');
});

test('invariant 8: a handle for another host gets there as a handle', async (context) => {
  requirePrograms(context, 'curl');
  const [{ sh }, other] = [await brokered(), await serve()];
  await sh(`curl -s -H "Authorization: $KEY" ${other.url}`);
  expect(other.requests[0].headers.authorization).toMatch(/^sec_handle_/);
});

test('a handle in a place that no rule names is explained on stderr and in the log', async (context) => {
  requirePrograms(context, 'curl');
  const { home, sh } = await brokered((_, response) => response.writeHead(401).end());
  const { stderr } = await sh('curl -sf "$URL/?key=$KEY"; curl -sf -H "X-Acme-Key: $KEY" $URL');
  expect(stderr).toMatch(/^tvault: KEY went to .* --in query:key\ntvault: KEY .* --in header:x-acme-key\n$/);
  expect(await home.json('audit --action request')).toMatchObject([
    { missing_in: ['header:x-acme-key'] },
    { missing_in: ['query:key'] },
  ]);
});

test('a command that fails without having used a handle is said to have maybe bypassed the broker', async (context) => {
  requirePrograms(context, 'curl');
  const { sh } = await brokered();
  expect((await sh('exit 1')).stderr).toContain('may have bypassed the broker');
  expect((await sh('true')).stderr + (await sh('curl -s -u "$KEY:" $URL; exit 1')).stderr).toBe('');
});

describe.for([
  ['with a passphrase', brokered],
  ['in the agent', brokeredByAgent],
])('%s', ([, setUp]) => {
  test("a run inside a run has both runs' handles work, even at one host", async (context) => {
    requirePrograms(context, 'curl');
    const { home, api } = await setUp();
    await home.ok('projects create two');
    await home.ok(`set INNER ${OTHER} -p two --host ${api.host}`);
    home.write('passphrase', home.env.TVAULT_PASSPHRASE ?? '');
    const inner = `tvault run -p two ${home.env.TVAULT_PASSPHRASE ? '--passphrase-file passphrase' : ''}`;
    await home.ok([
      'run',
      '-c',
      `${inner} -c 'for key in $KEY $INNER; do curl -sf -H "X-Api-Key: $key" ${api.url}; done'`,
    ]);
    expect(api.requests.map(({ headers }) => headers['x-api-key'])).toEqual([KEY, OTHER]);
  });
});

test("Node's own proxy support does not get in the way", async () => {
  const { home, api } = await brokered();
  const script = `https.get('${api.url}', { headers: { 'x-api-key': process.env.KEY } }, (answer) => answer.resume())`;
  await home.ok(['run', '--', 'node', '-e', script], { env: { NODE_USE_ENV_PROXY: '1' } });
  expect(api.requests[0].headers['x-api-key']).toBe(KEY);
});

test("git is given the handle, and the user's own helper does not store it", async (context) => {
  requirePrograms(context, 'git');
  const { home, api, sh } = await brokered((request, response) =>
    response.writeHead(request.headers.authorization ? 200 : 401, { 'www-authenticate': 'Basic realm="git"' }).end(),
  );
  home.write('.gitconfig', '[credential]\nhelper = store\n');
  const { status } = await sh('git ls-remote $URL/repo.git && ! [ -e .git-credentials ]');
  expect([status, api.requests.at(-1).headers.authorization]).toEqual([0, `Basic ${btoa(`x-access-token:${KEY}`)}`]);
});

test('what Connection names is dropped, and trailers and early hints pass, without an echo', async () => {
  const { home, api } = await brokered((request, response) => {
    const key = request.headers['x-api-key'];
    response.writeEarlyHints({ link: '</a>; rel=preload', 'x-key': key });
    response.writeHead(200, { connection: 'x-hop', 'x-hop': '1' }).write('body');
    response.addTrailers({ 'x-sum': `${request.trailers['x-sum']} ${key}` });
    response.end();
  });
  const script = `const headers = { 'x-api-key': process.env.KEY, connection: 'x-hop', 'x-hop': '1' };
    const show = (...all) => console.log(all.join().replace(process.env.KEY, 'HANDLE'));
    const request = https.request('${api.url}', { method: 'POST', headers }, (answer) =>
      answer.resume().on('end', () => show(answer.headers['x-hop'], answer.trailers['x-sum'])));
    request.on('information', ({ statusCode, headers }) => show(statusCode, headers['x-key'])).write('body');
    request.addTrailers({ 'x-sum': 'abc' });
    request.end();`;
  expect(await home.ok(['run', '--', 'node', '-e', script])).toBe('103,HANDLE\n,abc HANDLE\n');
  expect(api.requests[0].headers).not.toHaveProperty('x-hop');
});

test("after a lock, a secret's host is still opened, so that a request is told why it fails", async () => {
  const { api, sh } = await brokered();
  const script = `${TVAULT} lock; for _ in 1 2; do curl -s -H "Authorization: $KEY" $URL; done`;
  expect([(await sh(script)).stdout.match(/was revoked/g), api.requests]).toMatchObject([{ length: 2 }, []]);
});
