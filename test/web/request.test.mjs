import { once } from 'node:events';
import http from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { serve } from '../support/broker.mjs';
import { openPage, startLink } from '../support/browser.mjs';
import { freePort } from '../support/counterparts.mjs';
import { connect } from '../support/mcp.mjs';
import { homeWith, KEY, LOCKED } from '../support/tvault.mjs';

const PEM = '-----BEGIN KEY-----\ndummy-first-line-é\ndummy-second-line\n-----END KEY-----\n';
const post = (url, fields, headers) => fetch(url, { method: 'POST', body: new URLSearchParams(fields), headers });
const holds = (home, name, value) =>
  home.ok(['run', '--only', name, 'sh', '-c', `test "$${name}" = "$WANTED"`], { env: { WANTED: value } });

test('a person enters two values, one of several lines, and a run uses them', async (context) => {
  const home = await homeWith({});
  const why = '<img src=x onerror=alert(1)> </script> for refunds';
  const request = await startLink(home, ['request', 'API_KEY', 'TLS_KEY', '-d', why]);
  const page = await openPage(context, request.url, {
    viewport: { width: 360, height: 700 },
    permissions: ['clipboard-write'],
  });
  await page.shows(/Asked by\s+node.*\s+Project\s+default/);
  expect(await page.locator('q').innerText()).toBe(why);
  expect([await page.barriers(), await page.scrollsSideways()]).toEqual([[], false]);

  await page.getByLabel('API_KEY').first().fill('abc');
  await page.evaluate((text) => navigator.clipboard.writeText(text), PEM);
  await page.locator('#value-1').press('Control+V');
  expect(await page.getByRole('switch').nth(1).isChecked()).toBe(true);
  await page.getByRole('button').click();
  await page.shows('too short to hide');
  expect(await home.json('list')).toEqual([]);
  await page.locator('#value-0').fill(KEY.slice(0, 5));
  await page.evaluate((text) => navigator.clipboard.writeText(text), `\n${KEY.slice(5)}\n`);
  await page.keyboard.press('Control+V');
  await page.keyboard.press('Enter');
  await page.shows('API_KEY, TLS_KEY are now in project default');

  expect(await request.result).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('{"stored":["API_KEY","TLS_KEY"]'),
  });
  expect((await Promise.all(page.seen.bodies)).join() + (await page.content())).not.toContain('dummy');
  expect([new Set(page.seen.addresses), page.seen.faults]).toEqual([new Set([request.url]), []]);
  await holds(home, 'API_KEY', KEY);
  await holds(home, 'TLS_KEY', PEM);
  expect(await home.json('list')).toMatchObject(Array(2).fill({ exposure: 'use-only', description: why }));
});

test('without scripts, behind an HTTPS proxy with a prefix, the person can choose another exposure', async (context) => {
  const home = await homeWith({});
  const port = await freePort();
  const proxy = await serve(({ method, url, headers, body }, response) =>
    http
      .request({ host: '127.0.0.1', port, method, path: url, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      )
      .on('error', () => response.destroy())
      .end(body),
  );
  const request = await startLink(home, 'request KEY', {
    env: { TVAULT_LINK_URL: `${proxy.url}/vault`, TVAULT_LINK_PORT: String(port) },
  });
  expect(request.url).toMatch(`${proxy.url}/vault/link/`);
  const page = await openPage(context, request.url, { javaScriptEnabled: false });
  await page.locator('[type=password]').fill(KEY);
  await page.getByRole('radio', { name: /^Secret/ }).check();
  await page.getByRole('button').click();
  await page.shows('KEY is now in project');
  expect(await home.ok('get KEY')).toBe(KEY);
  expect(await home.error('request KEY --url http://example.com')).toMatchObject({ code: 'usage' });
});

test('the page names the hosts, a replacement keeps its rules, and a change behind its back is noticed', async (context) => {
  const home = await homeWith({ OLD: { value: KEY, hosts: ['old.test'], methods: ['GET'] } });
  const request = await startLink(home, 'request OLD NEW LATE --host new.test');
  const page = await openPage(context, request.url, { colorScheme: 'dark' });
  await page.shows(
    /Replaces the current OLD, whose rules stay as they are. It is sent only to old.test, by GET[^]*NEW is new. It is sent only to new.test/,
  );
  expect(await page.barriers()).toEqual([]);
  await home.ok('set LATE placeholder-dummy --host elsewhere.test');
  for (const field of await page.locator('[type=password]').all()) await field.fill('entered-dummy-value');
  await page.getByRole('button').click();
  await page.shows(/elsewhere.test[^]*not what the page said/);
  await page.getByRole('button').click();
  await request.result;
  expect((await home.json('list')).map(({ name, hosts, version }) => [name, hosts, version])).toEqual([
    ['LATE', ['elsewhere.test'], 2],
    ['NEW', ['new.test'], 1],
    ['OLD', ['old.test'], 2],
  ]);
});

test('a link is for its names only, survives views and bad posts, and is used once by simultaneous ones', async () => {
  const home = await homeWith({});
  const { url, result } = await startLink(home, 'request KEY');
  const { headers } = await fetch(url);
  expect(Object.fromEntries(headers)).toMatchObject({
    'cache-control': 'no-store',
    'referrer-policy': 'no-referrer',
    'content-security-policy': expect.stringMatching(/^default-src 'none'(?!.*unsafe).*frame-ancestors 'none'/),
  });
  const good = { 'value:KEY': KEY };
  const refused = [
    [403, await post(url, good, { origin: 'https://elsewhere.test' })],
    [403, await post(url, good, { origin: 'null' })],
    [400, await post(url, { 'value:OTHER': KEY })],
    [400, await post(url, { 'value:KEY': 'x'.repeat(65_537) })],
    [413, await post(url, { 'value:KEY': 'x'.repeat(1_000_000) })],
    [404, await post(`${url}x`, good)],
  ];
  expect(refused.map(([, { status }]) => status)).toEqual(refused.map(([status]) => status));
  const [rebound] = await once(http.get(url, { headers: { host: 'elsewhere.test' } }), 'response');
  expect(rebound.resume().statusCode).toBe(403);
  for (let tries = 0; tries < 20; tries++) await fetch(`${url}${tries}`);
  expect((await fetch(`${url}x`)).status).toBe(429);

  const largest = `${'\r\n'.repeat(65_532)}end!`;
  const answers = await Promise.all(
    [1, 2, 3, 4].map(() => post(url, { 'value:KEY': largest, 'value:OTHER': KEY }).catch(() => ({}))),
  );
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(1);
  expect((await result).status).toBe(0);
  expect(await home.json('list')).toMatchObject([{ name: 'KEY', version: 1 }]);
  await expect(fetch(url)).rejects.toThrow();
});

test('an expired link stores nothing, and the page says so', async (context) => {
  const home = await homeWith({});
  const page = await openPage(context, 'about:blank');
  const request = await startLink(home, 'request KEY --timeout 2s');
  await page.goto(request.url);
  expect(await request.result).toMatchObject({ status: 1, stderr: expect.stringContaining('"expired"') });
  await page.locator('[type=password]').fill(KEY);
  await page.keyboard.press('Enter');
  await page.shows('has expired');
  expect(await home.json('list')).toEqual([]);
});

test('a locked vault gives no link, and one that locks meanwhile does not use the link up', async () => {
  const home = await homeWith({});
  expect(await home.tvault('request KEY', LOCKED)).toMatchObject({ status: 3, stdout: '' });
  onTestFinished(() => home.tvault('lock'));
  await home.ok('unlock');
  const { url } = await startLink(home, 'request KEY', LOCKED);
  await home.ok('lock');
  expect(await (await post(url, { 'value:KEY': KEY })).text()).toContain('tvault unlock');
  await home.ok('unlock');
  expect((await post(url, { 'value:KEY': KEY })).status).toBe(200);
});

test.for([
  ['no elicitation', {}, 0],
  ['URL elicitation', { capabilities: { elicitation: { url: {} } } }, 1],
  ['URL elicitation of 2026', { capabilities: { elicitation: { url: {} } }, versionNegotiation: { mode: 'auto' } }, 1],
])('vault_request_secret returns a link at once, to a client with %s', async ([, options, count]) => {
  const home = await homeWith({});
  const { client, call, run } = await connect(home, { secrets_deny: ['DENIED'] }, options);
  const shown = [];
  if (count)
    client.setRequestHandler('elicitation/create', ({ params }) => (shown.push(params.url), { action: 'accept' }));
  for (const key of ['DENIED', 'NODE_OPTIONS'])
    expect(await call('request_secret', { key })).toMatchObject({ error: { code: 'denied' } });
  const { url } = await call('request_secret', { key: 'KEY', description: 'For the tests' });
  await expect.poll(() => shown).toEqual(Array(count).fill(url));
  expect(await (await fetch(url)).text()).toContain('an MCP client');
  await post(url, { 'value:KEY': KEY });
  expect((await run('echo $KEY')).stdout).toBe('«vault:KEY»\n');
  expect(await call('get_secret', { key: 'KEY' })).toMatchObject({ error: { code: 'denied' } });
  expect((await fetch((await call('request_secret', { key: 'NEXT' })).url)).status).toBe(200);
});

test('a pasted key loses the invisible characters at its edges, and the page says so', async () => {
  const home = await homeWith({});
  const { url, result } = await startLink(home, 'request KEY');
  expect(await (await post(url, { 'value:KEY': `\u00a0${KEY}\u200b `, exposure: 'secret' })).text()).toContain(
    'Removed the spaces',
  );
  await result;
  expect(await home.ok('get KEY')).toBe(KEY);
});

test.for([true, false])(
  "a known service's key is offered brokered to its hosts (accepted: %s)",
  async (accepts, context) => {
    const home = await homeWith({});
    const request = await startLink(home, 'request STRIPE_SECRET_KEY');
    const page = await openPage(context, request.url, { viewport: { width: 360, height: 700 } });
    const offer = page.getByRole('checkbox', { name: /api\.stripe\.com/ });
    expect([await offer.isChecked(), await page.barriers(), await page.scrollsSideways()]).toEqual([true, [], false]);
    await offer.setChecked(accepts);
    await page.locator('#value-0').fill(KEY);
    await page.getByRole('button').click();
    await request.result;
    expect(await home.json('list')).toMatchObject([{ exposure: accepts ? 'brokered' : 'use-only' }]);
  },
);
