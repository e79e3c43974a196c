// The table of services, handles in their shapes, and `tvault protect`.
import { expect, test } from 'vitest';
import { HANDLES, newHandle } from '../../src/broker/handle-shape.ts';
import { changedRules } from '../../src/broker/rules.ts';
import { rulesFor } from '../../src/providers/index.ts';
import { SERVICES } from '../../src/providers/services.ts';
import { echo } from '../support/api.mjs';
import { brokered } from '../support/broker.mjs';
import { newVault, outcomeOf } from '../support/gate.mjs';
import { homeWith, KEY, requirePrograms } from '../support/tvault.mjs';

const RANDOM = 'Zq7Lw2Rk9Tb4Xn6Vc1HmFy3Pd8Js5Ga0';
const STRIPE = `sk_${'test'}_${RANDOM.repeat(4).slice(0, 99)}`;
const OPENAI = `sk-${'proj'}-${RANDOM.repeat(2)}T3BlbkFJ${RANDOM.repeat(2)}`;

test('the table has thirty services or more', () => {
  expect(SERVICES.length).toBeGreaterThanOrEqual(30);
});

test.for(SERVICES)('$title has rules that can be stored, and handles that can be found', (service) => {
  expect(changedRules('KEY', rulesFor(service)).hosts).toHaveLength(service.hosts.length);
  for (const { shape } of service.keys) expect(newHandle({ form: ['', shape] })).toMatch(new RegExp(HANDLES.source));
});

test("a handle has a known key's prefix and shape, and is swapped whole", async (context) => {
  requirePrograms(context, 'curl');
  const { api, sh } = await brokered(echo, { value: STRIPE });
  const { stdout } = await sh('echo $KEY; curl -s -u "$KEY:" -H "X-Api-Key: $KEY" $URL');
  const [handle, answer] = stdout.split('\n');
  expect(handle).toMatch(/^sk_test_[a-z\d]{32,}$/);
  expect(api.requests[0].headers).toMatchObject({ 'x-api-key': STRIPE, authorization: `Basic ${btoa(`${STRIPE}:`)}` });
  expect(JSON.parse(answer).headers['x-api-key']).toBe(handle);
});

test('protect shows its plan, needs consent, and says why it leaves the rest', async () => {
  const home = await homeWith({
    PAYMENTS: STRIPE,
    OPENAI_API_KEY: OPENAI,
    OPENAI_BASE_URL: { value: 'https://gateway.test/v1', exposure: 'plain' },
    DATABASE_URL: `mysql://app:${RANDOM}@db.test/app`,
    OTHER: KEY,
  });
  const exposures = async () =>
    (await home.json('list')).flatMap(({ name, exposure }) => (exposure === 'brokered' ? name : []));
  const { stdout } = await home.tvault('protect --dry-run');
  expect(stdout).toMatch(/^PAYMENTS \(Stripe\)\n {2}goes only to api.stripe.com/);
  expect(stdout).toMatch(/protocol.*\s+DATABASE_URL\n.*OPENAI_BASE_URL.*\s+OPENAI_API_KEY\n.*--host:\s+OTHER/);
  expect(await home.error('protect')).toMatchObject({ code: 'usage', hint: expect.stringContaining('--yes') });
  expect(await exposures()).toEqual([]);

  await home.ok('protect -y');
  const {
    protected: [{ hosts }],
  } = await home.json('protect OPENAI_API_KEY --host gateway.test -y');
  expect([await exposures(), hosts]).toEqual([['OPENAI_API_KEY', 'PAYMENTS'], ['gateway.test']]);
  expect((await home.tvault('protect OTHER -y')).status).toBe(1);
});

test('it does nothing if the vault has changed since the plan was shown', async () => {
  const { agent } = await newVault();
  await agent('set', { name: 'A', value: STRIPE });
  const agreed = JSON.stringify((await agent('protect-dry-run', { names: [] })).protected);
  await agent('set', { name: 'B', value: OPENAI });
  expect(await outcomeOf(agent('protect', { names: [], agreed }))).toBe('exists');
});

test('import ends by naming what it could protect', async () => {
  const home = await homeWith({});
  home.write('.env', `STRIPE_KEY=${STRIPE}\nOTHER=${KEY}\n`);
  expect((await home.tvault('import')).stderr).toMatch(/can use STRIPE_KEY without .* tvault protect\n$/);
});

test.for([
  [['STRIPE_KEY'], 'brokered'],
  [[], 'use-only'],
])("a request proposes the service's hosts, and with %j accepted the key is %s", async ([accepted, exposure]) => {
  const { agent, visitor } = await newVault();
  const [{ proposed }] = await agent('link', { names: ['STRIPE_KEY'] });
  await visitor()('enter', { values: [['STRIPE_KEY', STRIPE]], exposure: 'use-only', seen: '', accepted });
  const [stored] = await agent('edit', { names: ['STRIPE_KEY'], description: 'text' });
  expect([proposed.hosts[0], stored.exposure]).toEqual(['api.stripe.com', exposure]);
});

test.for([
  ['PGPASSWORD', RANDOM, 'postgres://USER@HOST'],
  ['TLS', `-----BEGIN PRIVATE KEY-----\n${RANDOM}\n-----END PRIVATE KEY-----`, 'signs'],
  ['CACHE', `redis://:${RANDOM}@cache.test`, 'protocol'],
])('--host on %s is refused with the reason', async ([name, value, reason]) => {
  const { person } = await newVault();
  await expect(person('set', { name, value, hosts: ['a.test'] })).rejects.toThrow(reason);
});

test("a name says where its secret must go, and a database's password under another name is pointed out", async () => {
  const names = { STORAGE_SECRET_ACCESS_KEY: KEY, GOOGLE_CLIENT_SECRET: `${KEY}b` };
  const home = await homeWith({
    ...names,
    DATABASE_URL: `postgres://app:${KEY}c@db.test/shop`,
    POSTGRES_PASSWORD: `${KEY}c`,
  });
  expect((await home.json(`protect ${Object.keys(names).join(' ')} --host api.test -y`)).protected).toMatchObject([
    { places: ['body:client_secret'] },
    { places: ['aws-sigv4'] },
  ]);
  expect(await home.ok('protect --dry-run')).toMatch(/password in DATABASE_URL.*\n +POSTGRES_PASSWORD/);
});
