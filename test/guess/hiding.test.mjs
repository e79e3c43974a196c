import { expect, test } from 'vitest';
import { compilePatterns, Redactor } from '../../src/redact/index.ts';
import { homeWith, KEY, requirePrograms } from '../support/tvault.mjs';

function redact(value, text) {
  const redactor = new Redactor(compilePatterns({ secrets: [{ name: 'S', value, isGiven: true }] }), {
    markerOf: () => '#',
  });
  const pieces = [...Buffer.from(text)].flatMap((byte) => redactor.write(Buffer.of(byte)));
  return Buffer.concat([...pieces, ...redactor.end()]).toString();
}

test.for(['null', 'True', 'password', 'changeme', 'postgres', 'your-api-key-here'])('%s is never hidden', (value) => {
  const text = `${value} ${Buffer.from(`${value}\n`).toString('base64')}`;
  expect(redact(value, text)).toBe(text);
});

test.for([
  ['tiger', 'tiger tigers the_tiger "tiger", a:tiger@b', '# tigers the_tiger "#", a:#@b'],
  ['4096', '4096 14096 40960 3.4096 4096.5 4096. x4096', '# 14096 40960 3.4096 4096.5 #. x4096'],
  ['cal_', 'local_time cal_', 'local_time #'],
  [
    'sunshine',
    'mysql -psunshine a\\nsunshine u%3Asunshine%40 \x1b[2;1Hsunshine',
    'mysql -p# a\\n# u%3A#%40 \x1b[2;1H#',
  ],
  ['x7Qk29fLp0', 'ax7Qk29fLp0b', 'a#b'],
  ['postgres://app:postgres@db/app', 'app:postgres@ postgres://app:postgres@db/app', 'app:postgres@ #'],
])('%s in %j', ([value, text, expected]) => {
  expect(redact(value, text)).toBe(expected);
});

test('in a vault that holds settings as secrets, output and commits pass, and doctor mends the rest', async (context) => {
  requirePrograms(context, 'git');
  const stored = { REDIS_PASSWORD: 'null', AUTH_ENABLED: 'true', MODEL: 'gpt-4o-mini', TZ: 'Europe/London', KEY };
  const home = await homeWith(
    Object.fromEntries(Object.entries(stored).map(([name, value]) => [name, { value, exposure: 'secret' }])),
  );
  const input = 'const user = null, ok = true;\n';
  expect(await home.tvault('run cat', { input })).toMatchObject({ stdout: input, stderr: '' });
  home.write('a.js', input);
  expect(await home.bash('git init -q; git add a.js; tvault scan --staged')).toMatchObject({ status: 0 });

  const { hint } = (await home.json('doctor')).checks.find(({ name }) => name === 'settings');
  expect(hint).toBe('tvault edit AUTH_ENABLED MODEL TZ --plain --project default');
  await home.bash(hint);
  expect(await home.ok('run printenv MODEL KEY')).toBe('gpt-4o-mini\n«vault:KEY»\n');
});

test('storing a stock placeholder says that it will show', async () => {
  const { stderr } = await (await homeWith({})).tvault('set DB_PASSWORD changeme');
  expect(stderr).toMatch(/as secret.*too common a word to hide/);
});

test('a name that was made plain for one value does not stay so for the next', async () => {
  const home = await homeWith({ X_PASSWORD: 'null' });
  await home.ok('edit X_PASSWORD --plain');
  expect(await home.json(`set X_PASSWORD ${KEY}`)).toMatchObject({ exposure: 'secret' });
  expect(await home.json(`set X_PASSWORD ${KEY} --plain`)).toMatchObject({ exposure: 'plain' });
  expect(await home.json('import - --overwrite', { input: `X_PASSWORD=${KEY}2` })).toMatchObject({
    hidden: ['X_PASSWORD'],
  });
});

test("a password that is also the database's name is not hidden, and import says so", async () => {
  const home = await homeWith({});
  const input = 'POSTGRES_DB=shop\nPOSTGRES_PASSWORD=shop';
  expect(await home.json('import -', { input })).toMatchObject({ too_common_to_hide: ['POSTGRES_PASSWORD'] });
  expect(await home.ok('run cat', { input })).toBe(input);
});
