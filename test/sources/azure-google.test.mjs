import { describe, expect, onTestFinished, test } from 'vitest';
import { ADC, CLOUD_SECRET, startCloud } from '../support/cloud.mjs';
import { homeWith, KEY } from '../support/tvault.mjs';

async function homeInCloud(scheme, read, references) {
  const cloud = await startCloud(read);
  onTestFinished(cloud.close);
  const uris = Object.entries(references).map(([name, path]) => [name, `${scheme}://team/${path}`]);
  const home = await homeWith(Object.fromEntries(uris.map(([name, ref]) => [name, { value: ref, ref }])));
  Object.assign(home.env, cloud.env, {
    NODE_EXTRA_CA_CERTS: home.write('ca.pem', cloud.ca),
    GOOGLE_APPLICATION_CREDENTIALS: home.write('adc.json', ADC(CLOUD_SECRET)),
  });
  return Object.assign(home, { cloud });
}

describe.for([
  ['azure-kv', 'Azure Key Vault', 'AZURE_CLIENT_SECRET', 'az login'],
  ['gcp-sm', 'Google Cloud Secret Manager', 'GOOGLE_APPLICATION_CREDENTIALS', 'gcloud auth'],
])('%s', ([scheme, title, login, remedy]) => {
  test('values, versions and fields arrive after one login, which the child does not get', async () => {
    const read = (name, version) =>
      name === 'json' ? JSON.stringify({ a: 'dummy-é', b: { c: 1 } }) : `${KEY}${version}`;
    const home = await homeInCloud(scheme, read, { A: 'db', B: 'db?version=2', C: 'json#a', D: 'json#b' });
    expect(JSON.parse(await home.ok('export --format json'))).toEqual({
      A: KEY,
      B: `${KEY}2`,
      C: 'dummy-é',
      D: '{"c":1}',
    });
    const { requests, strays } = home.cloud;
    expect([
      requests.filter(({ url }) => url.includes('/token')).length,
      requests.filter(({ headers }) => headers.authorization).length,
    ]).toEqual([1, 3]);
    expect(await home.tvault(['run', 'sh', '-c', `echo $A "[$${login}]"`])).toMatchObject({
      stdout: '«vault:A» []\n',
      stderr: expect.stringMatching(`^tvault: withheld ${login},[^\n]*\ntvault: hid A [^\n]*\n$`),
    });
    expect(strays).toEqual([]);
  });

  test('each failure names the secret, the source and a remedy, and never a credential', async () => {
    const home = await homeInCloud(
      scheme,
      (failure) => (failure === 'slow' ? new Promise(() => {}) : { failure, retryAfter: '3600' }),
      { MISSING: 'missing', DENIED: 'denied', DISABLED: 'disabled', THROTTLED: 'throttled', SLOW: 'slow' },
    );
    const { checks } = JSON.parse(
      (await home.tvault('doctor --sources --json', { env: { TVAULT_SOURCE_TIMEOUT: '4s' } })).stdout,
    );
    const causes = ['no such secret', 'denied', 'is disabled', 'throttled', 'within 4s'];
    expect(checks.filter(({ status }) => status === 'failed')).toMatchObject(
      causes.map((cause) => ({
        detail: expect.stringMatching(`^[A-Z]+ cannot be read from ${title} .*: .*${cause}`),
        hint: expect.any(String),
      })),
    );
    home.write('adc.json', ADC('expired-dummy-login'));
    const error = await home.error('run true', { env: { AZURE_CLIENT_SECRET: 'expired-dummy-login' } });
    expect(error).toMatchObject({
      status: 125,
      message: expect.stringMatching(/expired or not valid. 4 more/),
      hint: expect.stringContaining(remedy),
    });
    expect(JSON.stringify(error)).not.toContain('dummy');
  });

  test('a throttled request is made again, no sooner than it was told', async () => {
    const times = [];
    const home = await homeInCloud(
      scheme,
      () => (times.push(Date.now()) === 1 ? { failure: 'throttled', retryAfter: '1' } : KEY),
      { A: 'db' },
    );
    expect(await home.ok('get A')).toBe(KEY);
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(990);
  });
});

test("Google's checksum is checked, a binary value is refused, and the quota project is sent", async () => {
  // The CRC-32C check value, which is not from the library that tvault uses.
  const values = {
    good: { value: '123456789', checksum: String(0xe3069283) },
    bad: { value: KEY, checksum: '1' },
    binary: { value: Buffer.of(255, 254, 1, 2) },
  };
  const home = await homeInCloud('gcp-sm', (name) => values[name], { GOOD: 'good', BAD: 'bad', BINARY: 'binary' });
  expect(await home.ok('get GOOD')).toBe('123456789');
  expect([(await home.error('get BAD')).message, (await home.error('get BINARY')).message]).toEqual([
    expect.stringContaining('checksum'),
    expect.stringContaining('is binary'),
  ]);
  expect(home.cloud.requests.at(-1).headers['x-goog-user-project']).toBe('billing');
});
