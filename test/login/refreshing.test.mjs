import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { serve, startRun } from '../support/broker.mjs';
import { logIn, SECRET, startProvider } from '../support/oauth.mjs';
import { PASSPHRASE } from '../support/tvault.mjs';

/** The provider ends the whole login if a refresh token is used twice. Only its first `brief` tokens are short-lived. */
async function loggedIn(context, { brokered = false, brief = 1, ...settings } = {}) {
  let made = 0;
  const ttl = { AccessToken: () => (made++ < brief ? 3 : 3600) };
  const provider = await startProvider({ rotateRefreshToken: true, clockTolerance: 0, ttl, ...settings });
  const { home, configure, url, grants } = provider;
  await configure('github');
  expect((await logIn(context, home, `login github${brokered ? ` --host ${url}` : ''}`)).status).toBe(0);
  const expiry = async () => sleep(Date.parse((await home.json('list'))[0].expires_at) - Date.now() + 10);
  const script = `curl -s ${url}/me -H "Authorization: Bearer $GH_TOKEN"`;
  const me = (...flags) => home.tvault(['run', ...flags, '--', 'sh', '-c', script]);
  return { ...provider, expiry, me, refreshes: () => grants.filter(({ type }) => type === 'refresh_token') };
}

async function unlock(home, ...flags) {
  await home.ok(['unlock', ...flags]);
  onTestFinished(() => home.tvault('lock'));
  delete home.env.TVAULT_PASSPHRASE;
}

const WORKS = { status: 0, stdout: '{"sub":"person"}', stderr: '' };

test('parallel runs, with the passphrase and through the agent, refresh once, for every name and copy', async (context) => {
  const { home, expiry, me, url, refreshes, grants } = await loggedIn(context);
  await home.ok('projects create other');
  await home.ok('copy GH_TOKEN --to other');
  await home.ok('key rotate', { env: { TVAULT_NEW_PASSPHRASE: PASSPHRASE } });
  await unlock(home);
  await expiry();
  const script = `curl -s ${url}/me -H "Authorization: Bearer $GITHUB_OAUTH_ACCESS_TOKEN"`;
  const withPassphrase = () => home.tvault(['run', '-c', script], { env: { TVAULT_PASSPHRASE: PASSPHRASE } });
  const results = await Promise.all([me(), withPassphrase(), me('-p', 'other'), withPassphrase(), me(), me()]);
  expect(results).toMatchObject(Array(6).fill(WORKS));
  expect(refreshes()).toHaveLength(1);
  expect(await home.json('audit --action refresh')).toMatchObject([{ outcome: 'ok', names: { length: 3 } }]);
  const stored = home.read('.tvault/vault.tvault') + home.read('.tvault/audit.jsonl') + (await home.ok('run env'));
  for (const secret of [SECRET, ...grants.map(({ refresh_token }) => refresh_token)])
    expect(stored).not.toContain(secret);
});

test.for(['the agent', 'the passphrase'])(
  'a broker with %s refreshes under a running command, again and again',
  async (how, context) => {
    const { home, url, expiry, refreshes } = await loggedIn(context, { brokered: true, brief: 3 });
    if (how === 'the agent') await unlock(home);
    const { send, bearer } = await startRun(home, ['--only', 'KEY=GH_TOKEN']);
    while (refreshes().length < 3) {
      await expiry();
      const answers = await Promise.all(Array.from({ length: 10 }, () => send(`${url}/me`, bearer())));
      expect(answers).toMatchObject(Array(10).fill({ text: WORKS.stdout }));
    }
    expect(refreshes()).toHaveLength(3);
    // Expired tokens do not pile up.
    expect((await home.json('history GH_TOKEN')).map(({ version }) => version).sort()).toEqual([3, 4]);
  },
);

test('a token is refreshed before it expires, and one that cannot be is used while it lasts', async (context) => {
  const { home, me, server, refreshes } = await loggedIn(context, { ttl: { AccessToken: 12 } });
  const [{ expires_at }] = await home.json('list');
  expect([await me(), refreshes()]).toMatchObject([WORKS, []]);
  await sleep(Date.parse(expires_at) - Date.now() - 2900);
  const [handle] = server.listeners('request');
  let isDown = true;
  server.removeAllListeners('request').on('request', (request, response) => {
    if (isDown && request.url === '/token') response.writeHead(503).end();
    else handle(request, response);
  });
  expect(await me()).toMatchObject(WORKS);
  isDown = false;
  expect([await me(), refreshes()]).toMatchObject([WORKS, { length: 1 }]);
});

test('a login that the provider has ended says so, and stops no run', async (context) => {
  const { home, expiry, me, provider, grants } = await loggedIn(context, { brokered: true });
  await (await provider.RefreshToken.find(grants[0].refresh_token)).destroy();
  await expiry();
  const { status, stdout, stderr } = await me();
  for (const text of [stdout, stderr])
    expect(text).toMatch(/GH_TOKEN expired .* \(invalid_grant\).*tvault login github/);
  expect([status, await home.json('audit --action refresh')]).toMatchObject([0, [{ outcome: 'failed' }]]);
});

test('a token without a refresh token says that it has expired', async (context) => {
  const { expiry, me } = await loggedIn(context, { givesRefreshToken: false });
  await expiry();
  expect((await me()).stderr).toMatch(/GH_TOKEN expired at .*tvault login/);
});

test('a refresh token goes to no new address', async (context) => {
  const { home, url, expiry, refreshes } = await loggedIn(context);
  const stranger = await serve((_request, response) => response.end('{}'), { secure: false });
  await expiry();
  const addresses = `--authorization-url ${url}/auth --token-url ${stranger.url}/token`;
  await home.ok(`login configure github --client-id tvault --public ${addresses}`);
  expect((await home.tvault('run true')).stderr).toContain('has changed since that login');
  expect([stranger.requests, refreshes()]).toEqual([[], []]);
});

test('invariant 10: a token that was deleted during a refresh does not catch up, and purging the last one removes the refresh token', async (context) => {
  const { home, expiry, me, refreshes } = await loggedIn(context);
  await home.ok('delete GH_TOKEN -y');
  await expiry();
  await home.ok('run true');
  await home.ok('undelete GH_TOKEN');
  expect([(await me()).stderr, refreshes()]).toMatchObject([
    expect.stringContaining('GH_TOKEN expired'),
    { length: 1 },
  ]);
  await home.ok('delete GH_TOKEN --purge -y');
  expect(home.read('.tvault/vault.tvault')).toContain('logins/');
  await home.ok('delete GITHUB_OAUTH_ACCESS_TOKEN --purge -y');
  expect(home.read('.tvault/vault.tvault')).not.toContain('logins/');
});

test("a provider's error does not show the refresh token", async (context) => {
  const { expiry, me, server, grants } = await loggedIn(context);
  const [{ refresh_token }] = grants;
  server
    .removeAllListeners('request')
    .on('request', (_request, response) => response.writeHead(400).end(JSON.stringify({ error: refresh_token })));
  await expiry();
  const { stderr } = await me();
  expect(stderr).toContain('refused to refresh');
  expect(stderr).not.toContain(refresh_token);
});

test('one approval is enough for a token that is due', async (context) => {
  const { home, expiry } = await loggedIn(context);
  await home.ok('edit GH_TOKEN --secret');
  await unlock(home);
  await expiry();
  const asAgent = { env: { CLAUDECODE: '1' } };
  const [id] = /(?<=approve )\w+/.exec((await home.error('get GH_TOKEN', asAgent)).hint);
  await home.ok(`approve ${id}`, { env: { TVAULT_PASSPHRASE: PASSPHRASE } });
  expect((await home.tvault('get GH_TOKEN', asAgent)).status).toBe(0);
});
