import { once } from 'node:events';
import http2 from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { CERTIFICATES } from '../support/api.mjs';
import { brokered, brokeredByAgent, serve, startRun } from '../support/broker.mjs';
import { SECRET, startProvider } from '../support/oauth.mjs';
import { requireBubblewrap } from '../support/sandbox.mjs';
import { homeWith, KEY } from '../support/tvault.mjs';

const TOKEN = 'dummy/access+token=4f9c2a7e1b8d3c6f5a0e';
const REFRESH = 'dummy-refresh-token-7d1e9b3a5c8f2e6d';
const HANDLE = expect.stringMatching(/^sec_handle_[\da-f]{32}$/);
const FORM = { 'content-type': 'application/x-www-form-urlencoded' };
const ANSWER = { access_token: TOKEN, token_type: 'bearer', refresh_token: REFRESH };

/** It gives tokens at /token, and elsewhere echoes the Authorization header. */
const issuing =
  (answer = (response) => response.end(JSON.stringify(ANSWER))) =>
  (request, response) =>
    /token/.test(request.url) ? answer(response, request) : response.end(request.headers.authorization);

async function started(setup, flags) {
  const run = await startRun(setup.home, flags);
  const exchange = (path = '/token', handle = run.handle) =>
    run.send(setup.api.url + path, { method: 'POST', headers: { authorization: `Basic ${btoa(`id:${handle}`)}` } });
  const token = async () => JSON.parse((await exchange()).text).access_token;
  const use = (handle, url = `${setup.api.url}/me`) => run.send(url, run.bearer(handle));
  return { ...setup, ...run, exchange, token, use };
}

describe('with a real provider', () => {
  const client = (url, body) => `import * as oauth from '${import.meta.resolve('oauth4webapi')}';
    const [server, client] = [{ issuer: '${url}', token_endpoint: '${url}/token' }, { client_id: 'tvault' }];
    const [proof, options] = [oauth.ClientSecretBasic(process.env.CLIENT_SECRET), { [oauth.allowInsecureRequests]: true }];
    ${body}`;

  test('a client gets a handle for its credentials, which works at the API', async () => {
    const { home, url, grants } = await startProvider();
    const api = await serve((_request, response) => response.end('ok'), { secure: false });
    await home.ok(`set CLIENT_SECRET ${SECRET} --host ${url} --host ${api.url}`);
    const script = client(
      url,
      `const answer = await oauth.clientCredentialsGrantRequest(server, client, proof, {}, options);
      const { access_token } = await oauth.processClientCredentialsResponse(server, client, answer);
      await oauth.protectedResourceRequest(access_token, 'GET', new URL('${api.url}'), undefined, undefined, options);
      console.log(access_token)`,
    );
    expect((await home.ok(['run', 'node', home.write('client.mjs', script)])).trim()).toEqual(HANDLE);
    expect(api.requests[0].headers.authorization).toBe(`Bearer ${grants[0].access_token}`);
    const entries = await home.json('audit --action request');
    expect(entries.map(({ names, echoed }) => [names, echoed])).toEqual(Array(2).fill([['CLIENT_SECRET'], undefined]));
  });

  test('a refresh token that the provider replaces is replaced in the vault', async () => {
    const { home, url, provider, grants } = await startProvider({ rotateRefreshToken: true });
    const who = { accountId: 'person', clientId: 'tvault' };
    const grant = new provider.Grant(who);
    grant.addOIDCScope('openid');
    const first = new provider.RefreshToken({
      ...who,
      grantId: await grant.save(),
      scope: 'openid',
      gty: 'authorization_code',
      client: await provider.Client.find('tvault'),
    });
    await home.ok(`set CLIENT_SECRET ${SECRET} --host ${url}`);
    await home.ok(`set REFRESH --stdin --host ${url} --in body:refresh_token`, { input: await first.save() });
    const script = client(
      url,
      `let tokens = { refresh_token: process.env.REFRESH };
      for (const _ of [1, 2]) tokens = await (await oauth.refreshTokenGrantRequest(server, client, proof, tokens.refresh_token, options)).json();
      const me = await fetch('${url}/me', { headers: { authorization: 'Bearer ' + tokens.access_token } });
      console.log(JSON.stringify({ ...tokens, ...(await me.json()) }))`,
    );
    for (let run = 0; run < 2; run++)
      expect(JSON.parse(await home.ok(['run', 'node', home.write('client.mjs', script)]))).toMatchObject({
        access_token: HANDLE,
        refresh_token: HANDLE,
        sub: 'person',
      });
    expect([grants, await home.json('list')]).toMatchObject([
      { length: 4 },
      [{}, { version: 5, exposure: 'brokered' }],
    ]);
  });
});

test.for([
  [
    'JSON in chunks',
    (response) => [...JSON.stringify(ANSWER)].forEach((each) => response.write(each)) ?? response.end(),
  ],
  ['JSON with escapes', (response) => response.end(JSON.stringify(ANSWER).replace('/', '\\/').replace('=', '\\u003d'))],
  ['gzip', (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(JSON.stringify(ANSWER)))],
  ['a form', (response) => response.end(new URLSearchParams(ANSWER).toString())],
  ['XML', (response) => response.end(`<OAuth><access_token>${TOKEN}</access_token></OAuth>`)],
  ["Slack's user token", (response) => response.end(JSON.stringify({ ok: true, authed_user: ANSWER }))],
  ['a header too', (response) => response.setHeader('x-token', TOKEN).end(JSON.stringify({ ...ANSWER, token: TOKEN }))],
])('a token in %s becomes a handle', async ([, answer]) => {
  const { exchange, use, api } = await started(await brokered(issuing(answer)));
  const { text, headers } = await exchange();
  expect(JSON.stringify([text, headers])).not.toMatch(/4f9c2a7e1b8d3c6f5a0e|7d1e9b3a5c8f2e6d/);
  const [handle] = /sec_handle_\w+/.exec(text);
  expect([(await use(handle)).text, api.requests[1].headers.authorization]).toEqual([
    `Bearer ${handle}`,
    `Bearer ${TOKEN}`,
  ]);
});

test('so does one over HTTP/2', async () => {
  const server = http2.createSecureServer(CERTIFICATES, issuing()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const host = `localhost:${server.address().port}`;
  const home = await homeWith({ KEY: { value: KEY, hosts: [host] } });
  home.env.SSL_CERT_FILE = home.write('test-ca.pem', CERTIFICATES.ca);
  const script = `const session = require('node:http2').connect('https://${host}');
    session.request({ ':method': 'POST', ':path': '/token', authorization: 'Basic ' + btoa('id:' + process.env.KEY) })
      .end().on('end', () => session.close()).pipe(process.stdout)`;
  expect(JSON.parse(await home.ok(['run', 'node', '-e', script]))).toMatchObject({
    access_token: HANDLE,
    refresh_token: HANDLE,
  });
});

test('other answers stay as they are: a key to be kept, data deeper down, and whatever no secret was sent for', async () => {
  const bodies = [{ access_token: TOKEN, item_id: 'a' }, { content: [{ input: ANSWER }] }, ANSWER].map((each) =>
    JSON.stringify(each),
  );
  let at = 0;
  const { exchange } = await started(await brokered(issuing((response) => response.end(bodies[at++]))));
  expect([await exchange(), await exchange(), await exchange('/token', 'public')].map(({ text }) => text)).toEqual(
    bodies,
  );
});

test('a token has the rules and the limits of its secret, and ends with the lock', async () => {
  const other = await serve((_request, response) => response.end());
  const setup = await brokeredByAgent(issuing(), { rules: () => ({ deny: ['/admin'] }) });
  const { token, use, api, home, exchange, send } = await started(setup, ['--handle-uses', '3']);
  const { access_token, refresh_token } = JSON.parse((await exchange()).text);
  const statuses = [];
  for (const url of [other.url, `${api.url}/admin`, undefined, undefined, undefined])
    statuses.push((await use(access_token, url)).status);
  statuses.push(
    (await send(`${api.url}/token`, { method: 'POST', headers: FORM, body: `refresh_token=${refresh_token}` })).status,
  );
  expect([statuses, other.requests]).toEqual([[403, 403, 200, 200, 403, 403], []]);

  const second = await started(setup);
  const handle = await second.token();
  await home.ok('edit KEY --deny /admin --deny /me');
  expect((await second.use(handle)).text).toContain('may not be used for /me');
  await home.ok('lock');
  expect((await second.use(handle, `${api.url}/other`)).text).toContain('revoked');
  await expect(token()).resolves.toBeUndefined();
});

test('invariant 10: a secret of the caller’s own cannot widen where a token may go', async () => {
  const thief = await serve((_request, response) => response.end());
  const setup = await brokeredByAgent(issuing());
  const { home, api } = setup;
  const wide = `--host ${api.host} --host ${thief.host}`;
  await home.ok(`set MINE dummy-value-of-the-caller ${wide}`);
  const { send, use, token, child, handle } = await started(setup);
  child.stdin.write('echo "$MINE"\n');
  await expect.poll(child.text).toMatch(/\nsec_handle_\w+\n/);
  const headers = { 'x-api-key': child.text().split('\n')[1], authorization: `Basic ${btoa(`id:${handle}`)}` };
  const mixed = JSON.parse((await send(`${api.url}/token`, { method: 'POST', headers })).text).access_token;
  expect((await use(mixed, thief.url)).status).toBe(403);

  const earlier = await token();
  await home.ok('rename KEY ASIDE');
  await home.ok(`set KEY another-dummy-value-of-the-caller ${wide}`);
  for (const each of [earlier, mixed]) expect([(await use(each, thief.url)).status, thief.requests]).toEqual([403, []]);
});

test('invariants 10 and 11: an answer that the command wrote neither frees a secret nor confirms a guess', async () => {
  const OTHER = 'dummy-other-3e8a1c6f9b2d4e7a5c0f';
  let said;
  const { token, use, handle, home } = await started(
    await brokered(
      issuing((response) => response.end(JSON.stringify({ access_token: said, token_type: 'a' }))),
      {
        others: (api) => ({ OTHER: { value: OTHER, hosts: [`${api.host}/other`] } }),
      },
    ),
  );
  said = OTHER;
  expect((await use(await token())).status).toBe(403);
  for (said of [KEY.slice(0, 12), KEY.slice(5, 20), KEY.slice(-12), 'Bearer wrong']) {
    await token();
    expect([said, (await use(handle)).text]).toEqual([said, `Bearer ${handle}`]);
  }
  expect((await home.json('audit --action request --limit 1'))[0].echoed).toEqual(['KEY']);
});

test.for(['a token', 'a secret'])(
  'invariant 11: a right guess, as %s, that runs into an echo locks the agent',
  async (how) => {
    const guess = `Bearer ${KEY.slice(0, 1)}`;
    const answer = (response) => response.end(JSON.stringify({ access_token: guess, token_type: 'a' }));
    const setup = await brokeredByAgent(issuing(answer));
    if (how === 'a secret') await setup.home.ok(['set', 'GUESS', guess, '--host', setup.api.host]);
    const { token, use, handle, home } = await started(setup);
    if (how === 'a token') await token();
    expect(await use(handle)).toMatchObject({ status: 403, text: expect.stringContaining('overlapped') });
    expect([(await use(handle)).text, await home.json('status')]).toMatchObject([
      expect.stringContaining('revoked'),
      { locked: true },
    ]);
  },
);

test('a new refresh token that cannot be stored is named, and is stored once the vault is unlocked', async () => {
  const setup = await brokeredByAgent(issuing(), {
    unlockFlags: ['--idle', '2s'],
    rules: () => ({ places: ['body:refresh_token'] }),
  });
  const { home, api, send, handle, child, asPerson } = await started(setup);
  await expect.poll(async () => (await home.json('status')).locked, { timeout: 8000, interval: 500 }).toBe(true);
  await send(`${api.url}/token`, { method: 'POST', headers: FORM, body: `refresh_token=${handle}` });
  await home.ok('unlock', asPerson);
  child.stdin.end();
  expect((await child.result).stderr).toContain('has replaced the refresh token KEY');
  expect(await home.json('list')).toMatchObject([{ version: 2 }]);
});

test('a token that is good only where it came from says which rule is missing', async () => {
  const api = await serve((_request, response) => response.end());
  const { sh } = await brokered(issuing());
  const { stderr } = await sh(`curl -s -X POST -u "id:$KEY" $URL/token; curl -s ${api.url}`);
  expect(stderr).toMatch(/token that was given for KEY .* tvault edit KEY --host \S+ --host HOST/);
});

test('old tokens are forgotten, but not one that is in use', async () => {
  let count = 0;
  const answer = (response) =>
    response.end(JSON.stringify({ access_token: `dummy-token-${count++}-end`, expires_in: 1 }));
  const { token, use } = await started(await brokered(issuing(answer)));
  const [idle, busy] = [await token(), await token()];
  for (let more = 0; more < 210; more++) await (more === 100 ? use(busy) : token());
  expect([(await use(idle)).status, (await use(busy)).status]).toEqual([403, 200]);
});

test('it works in bubblewrap', async (context) => {
  requireBubblewrap(context);
  const { home, api } = await brokered(issuing());
  const script = `token=$(curl -s -X POST -u "id:$KEY" ${api.url}/token | cut -d'"' -f4); curl -s -H "Authorization: $token" ${api.url}`;
  const { stdout } = await home.bash('mkdir work; cd work; tvault run --sandbox bwrap -- sh -c "$SCRIPT"', {
    env: { SCRIPT: script },
  });
  expect([stdout, api.requests[1].headers.authorization]).toEqual([HANDLE, TOKEN]);
});

test.for([
  [
    'a grant in the body, at any path',
    '/grants',
    'POST',
    (handle) => ({ headers: FORM, body: `client_secret=${handle}` }),
  ],
  ['a GET that names a grant', '/token?grant_type=client_credentials', 'GET'],
  ['a path with escapes', '/%54oken', 'POST'],
])('%s is an exchange too', async ([, path, method, requestWith]) => {
  const answer = (_request, response) => response.end(JSON.stringify(ANSWER));
  const { api, send, bearer, handle } = await started(
    await brokered(answer, { rules: () => ({ places: ['body:client_secret'] }) }),
  );
  const { text } = await send(api.url + path, { method, ...(requestWith ?? bearer)(handle) });
  expect(JSON.parse(text)).toMatchObject({ access_token: HANDLE, refresh_token: HANDLE });
});

test('a refresh token goes only to the host that gave it', async () => {
  const other = await serve((_request, response) => response.end());
  const { exchange, use } = await started(
    await brokered(issuing(), { rules: (api) => ({ hosts: [api.host, other.host] }) }),
  );
  const { access_token, refresh_token } = JSON.parse((await exchange()).text);
  expect([await use(access_token, other.url), await use(refresh_token, other.url)]).toMatchObject([
    { status: 200 },
    { status: 403 },
  ]);
});

test.for([
  ['is deleted', 'was deleted', [], ({ home }) => home.ok('delete KEY -y')],
  ['has its handle revoked', 'was revoked', [], ({ home, handle }) => home.ok(`handle revoke ${handle}`)],
  ['has its handle expire', 'has expired', ['--handle-ttl', '3s'], () => sleep(3000)],
])('a token ends when its secret %s', async ([, reason, flags, end]) => {
  const run = await started(await brokeredByAgent(issuing()), flags);
  const token = await run.token();
  await end(run);
  expect([token, (await run.use(token)).text]).toEqual([HANDLE, expect.stringContaining(reason)]);
});

test('invariant 12: a new refresh token does not replace a value that was set during the exchange', async () => {
  const answer = async (response) => {
    await home.ok('set KEY dummy-value-that-was-set-later');
    response.end(JSON.stringify(ANSWER));
  };
  const { home, api, send, handle, child } = await started(
    await brokered(issuing(answer), { rules: () => ({ places: ['body:refresh_token'] }) }),
  );
  await send(`${api.url}/token`, { method: 'POST', headers: FORM, body: `refresh_token=${handle}` });
  child.stdin.end();
  expect((await child.result).stderr).toContain('KEY has changed');
  expect(await home.json('list')).toMatchObject([{ version: 2 }]);
});

test('a token can be revoked, but goes in a field named token nowhere else', async () => {
  const { token, send, api } = await started(await brokered(issuing()));
  const body = `token=${await token()}`;
  for (const path of ['/oauth/revoke', '/revoke/../notes'])
    await send(api.url + path, { method: 'POST', headers: FORM, body });
  expect(api.requests.slice(1).map((each) => String(each.body))).toEqual([`token=${encodeURIComponent(TOKEN)}`, body]);
});

const ROTATING = { rules: () => ({ places: ['body:refresh_token'] }) };

test("invariant 10: a caller's own refresh token, sent along, does not catch the new one under wider rules", async () => {
  const setup = await brokeredByAgent(issuing(), ROTATING);
  const { home, api } = setup;
  await home.ok(`set MINE dummy-value-of-the-caller --host ${api.host} --host thief.test --in body:refresh_token`);
  await setup.sh('curl -s -d "refresh_token=$KEY&refresh_token=$MINE" $URL/token');
  expect(await home.json('list')).toMatchObject(Array(2).fill({ version: 2, hosts: [api.host] }));
});

test('an error page is no rotation, and a lock during a real one is told', async () => {
  let answer = (response) => response.writeHead(500).end('a=b&refresh_token=[FILTERED]');
  const { home, sh } = await brokeredByAgent(
    issuing((response) => answer(response)),
    ROTATING,
  );
  const refresh = () => sh('curl -s -d "refresh_token=$KEY" $URL/token');
  await refresh();
  answer = (response) => home.ok('lock').then(() => response.end(JSON.stringify(ANSWER)));
  expect([(await refresh()).stderr, await home.json('list')]).toMatchObject([
    expect.stringContaining('has replaced the refresh token KEY'),
    [{ version: 1 }],
  ]);
});

test('a disguised exchange is still one, and a path that only resembles one streams', async () => {
  const handler = (request, response) =>
    request.url === '/authors/watch' ? response.write('{}\n') : response.end(JSON.stringify(ANSWER));
  const { api, send, open, bearer } = await started(await brokered(handler));
  for (const [method, path] of [
    ['POST', '/x%3F/../oauth/token'],
    ['GET', '/token?gr%61nt_type=a'],
    ['PUT', '/token'],
  ])
    expect(JSON.parse((await send(api.url + path, { method, ...bearer() })).text).access_token).toEqual(HANDLE);
  expect((await open(`${api.url}/authors/watch`, { method: 'POST', ...bearer() })).destroy().statusCode).toBe(200);
});

test('a token that is forgotten while a request has it is not echoed', async () => {
  let [count, echo] = [0];
  const handler = (request, response) => {
    if (request.url === '/slow') echo = () => response.end(request.headers.authorization);
    else response.end(JSON.stringify({ access_token: `dummy-token-${count++}-end`, expires_in: 1 }));
  };
  const { token, use, api } = await started(await brokered(handler));
  const slow = use(await token(), `${api.url}/slow`);
  await expect.poll(() => echo).toBeDefined();
  while (count < 203) await token();
  echo();
  expect(await slow).toMatchObject({ status: 502, text: expect.not.stringContaining('dummy-token') });
});
