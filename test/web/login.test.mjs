import { expect, onTestFinished, test } from 'vitest';
import { OWNER } from '../support/gate.mjs';
import { Gate } from '../../src/operations/gate/index.ts';
import { CERTIFICATES } from '../support/api.mjs';
import { serve } from '../support/broker.mjs';
import { openPage, startLink } from '../support/browser.mjs';
import { logIn, SECRET, startProvider } from '../support/oauth.mjs';
import { homeWith, KEY, LOCKED, PASSPHRASE } from '../support/tvault.mjs';

test('github stores two tokens that work, brokered if one was, and its client is never injected', async (context) => {
  const { home, configure, url, asked } = await startProvider();
  expect(await home.error('login github')).toMatchObject({
    status: 4,
    hint: expect.stringContaining('login configure github'),
  });
  await configure('github');
  await home.ok(`set GITHUB_OAUTH_ACCESS_TOKEN old-dummy-value --host ${url}`);
  await home.ok('key rotate', { env: { TVAULT_NEW_PASSPHRASE: home.env.TVAULT_PASSPHRASE } });
  const { page, status } = await logIn(context, home, 'login github');
  await page.shows('GH_TOKEN, GITHUB_OAUTH_ACCESS_TOKEN are now in project default');
  expect([status, asked]).toMatchObject([0, [{ code_challenge_method: 'S256' }]]);
  const script = `fs.writeFileSync('env', JSON.stringify(process.env));
    fetch('${url}/me', { headers: { authorization: 'Bearer ' + process.env.GH_TOKEN } }).then((r) => r.text()).then(console.log)`;
  expect(await home.ok(['run', 'node', '-e', script])).toBe('{"sub":"person"}\n');
  expect(home.read('env') + home.read('.tvault/vault.tvault') + home.read('.tvault/audit.jsonl')).not.toContain(SECRET);
  expect(await home.json('list')).toMatchObject(Array(2).fill({ exposure: 'brokered', hosts: [url] }));
});

test('gcloud and gws ask for offline access, and store files whose refresh token works', async (context) => {
  const { home, configure, url, asked } = await startProvider();
  for (const provider of ['gcloud', 'gws']) {
    await configure(provider);
    expect((await logIn(context, home, `login ${provider}`)).status).toBe(0);
  }
  expect(asked).toMatchObject(Array(2).fill({ access_type: 'offline', prompt: 'consent' }));
  expect((await home.json('file list')).map(({ name }) => name)).toEqual(['gcloud-adc.json', 'gws.json']);
  const script = `const { type, ...client } = JSON.parse(fs.readFileSync(process.env.GOOGLE_APPLICATION_CREDENTIALS));
    fetch('${url}/token', { method: 'POST', body: new URLSearchParams({ ...client, grant_type: 'refresh_token' }) }).then((r) => console.log(type, r.status))`;
  expect(await home.ok(['run', '--file', 'gcloud-adc.json', 'node', '-e', script])).toBe('authorized_user 200\n');
});

test.for([
  ['a denial', SECRET, 'Decline', 8, 'was declined'],
  ['a wrong client secret', 'wrong-dummy-secret', 'Allow', 1, 'invalid_client'],
  ['no refresh token', SECRET, 'Allow', 1, 'gave no refresh token'],
])(
  '%s is an error on the page and in the terminal, and stores nothing',
  async ([, secret, answer, wanted, message], context) => {
    const { home, configure } = await startProvider({ givesRefreshToken: false });
    await configure('gcloud', secret);
    const { page, status, stderr } = await logIn(context, home, 'login gcloud', answer);
    await page.shows(message);
    expect([status, stderr, await home.json('file list')]).toEqual([wanted, expect.stringContaining(message), []]);
  },
);

test('a forged or replayed state is refused, and a login that comes back late stores nothing', async (context) => {
  const { home, configure, server } = await startProvider();
  await configure('acme');
  const login = await startLink(home, 'login acme');
  const page = await openPage(context, login.url);
  expect((await fetch(new URL('/oauth/callback?code=a&state=forged', login.url))).status).toBe(404);
  // The replay comes while the first exchange is waiting for its token.
  const [handle] = server.listeners('request');
  const statuses = [];
  server.removeAllListeners('request').on('request', async (request, response) => {
    if (request.url === '/token') {
      await expect.poll(() => page.seen.addresses.at(-1)).toContain('/oauth/callback');
      statuses.push((await fetch(page.seen.addresses.at(-1))).status);
    }
    handle(request, response);
  });
  await page.getByRole('link').click();
  await page.getByRole('link', { name: 'Allow' }).click();
  expect([(await login.result).status, statuses]).toEqual([0, [404]]);

  const other = await openPage(context, 'about:blank');
  const late = await startLink(home, 'login acme --timeout 3s');
  await other.goto(late.url);
  await other.getByRole('link').click();
  expect((await late.result).stderr).toContain('"expired"');
  await other.getByRole('link', { name: 'Allow' }).click();
  expect(await home.json('list')).toMatchObject([{ name: 'ACME_TOKEN', version: 1, exposure: 'use-only' }]);
});

test('with no provider, the page offers the configured ones and a form for any variable', async (context) => {
  const { home, configure } = await startProvider();
  for (const provider of ['github', 'gws']) await configure(provider);
  await home.ok('set MY_KEY old-dummy-value');
  const login = await startLink(home, 'login');
  const page = await openPage(context, login.url);
  expect(await page.getByRole('link').allInnerTexts()).toEqual([
    'Continue with GitHub',
    'Continue with Google Workspace',
  ]);
  expect(await page.barriers()).toEqual([]);
  await page.getByLabel('Name').pressSequentially('my key');
  await page.locator('[type=password]').fill(KEY);
  await page.keyboard.press('Enter');
  await page.shows('MY_KEY already exists');
  await page.keyboard.press('Enter');
  await login.result;
  expect(await home.ok(['run', 'sh', '-c', `test $MY_KEY = ${KEY} && echo same`])).toBe('same\n');
});

test("GitHub's own ways: an error with status 200, the secret in the body, and its issuer", async () => {
  const github = await serve((_request, response) =>
    response.end('{"error":"bad_verification_code","error_description":"The code is wrong."}'),
  );
  const home = await homeWith({});
  home.env.NODE_EXTRA_CA_CERTS = home.write('ca.pem', CERTIFICATES.ca);
  const configure = [
    'login',
    'configure',
    'github',
    '--client-id',
    'id',
    '--stdin',
    '--token-url',
    `${github.url}/token`,
  ];
  await home.ok(configure, { input: SECRET });
  async function comeBack(iss) {
    const { url, result } = await startLink(home, 'login github');
    const sentTo = new URL((await fetch(`${url}/github`, { redirect: 'manual' })).headers.get('location'));
    expect(sentTo.href).toMatch(/^https:\/\/github.com\/login\/oauth\/authorize\?.*scope=repo\+read/);
    await fetch(
      `${sentTo.searchParams.get('redirect_uri')}?${new URLSearchParams({ code: 'a', iss, state: sentTo.searchParams.get('state') })}`,
    );
    return (await result).stderr;
  }
  expect(await comeBack('https://elsewhere.test')).toContain('issuer');
  expect(await comeBack('https://github.com/login/oauth')).toContain('bad_verification_code: The code is wrong.');
  expect(github.requests).toMatchObject([
    { headers: { accept: 'application/json' }, body: expect.stringContaining(`client_secret=${SECRET}`) },
  ]);

  onTestFinished(() => home.tvault('lock'));
  await home.ok('unlock');
  expect(await home.error(configure, { ...LOCKED, input: SECRET })).toMatchObject({ code: 'approval_required' });
  expect(
    await home.error(
      'login configure acme --client-id id --public --token-url http://a.test --authorization-url https://a.test',
    ),
  ).toMatchObject({ code: 'usage' });
  await home.ok('login configure github --remove');
  expect(await home.error('login github')).toMatchObject({ status: 4 });
});

test("a client's id and secret are read from the JSON that Google offers", async () => {
  const home = await homeWith({});
  const json = (fields) => home.write('client.json', JSON.stringify(fields, null, 2));
  const configure = (file) => ['login', 'configure', 'gcloud', '--from-file', file];
  expect(await home.error(configure(json({ type: 'service_account' })))).toMatchObject({ status: 2 });
  await home.ok(configure(json({ installed: { client_id: 'tvault', client_secret: SECRET } })));
  const gate = await Gate.unlock(home.folder, PASSPHRASE, { front_end: 'test' });
  expect(await gate.perform({ action: 'login', project: 'default', input: {} }, OWNER)).toMatchObject([
    { client_id: 'tvault', client_secret: SECRET },
  ]);
});

test("a provider's name may have a dash", async () => {
  const home = await homeWith();
  const urls = '--authorization-url https://idp.test/auth --token-url https://idp.test/token';
  await home.ok(`login configure my-idp --client-id id --public ${urls}`);
  expect(JSON.parse(await home.ok('login configure my-idp --remove --json'))).toMatchObject({ removed: true });
});
