import { describe, expect, test } from 'vitest';
import { homeWith, KEY, LOCKED } from '../support/tvault.mjs';

describe('set', () => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

  test.for([
    ['a line end', 'value\n', [], 'value'],
    ['CRLF', 'value\r\n', [], 'value'],
    ['a byte order mark', '\ufeffvalue\r\n', [], 'value'],
    ['UTF-16', utf16('välue\r\n'), [], 'välue'],
    ['spaces', ' a value\t\n', [], 'a value'],
    ['invisible characters', '\u200bvalue\u00a0', [], 'value'],
    ['a second line end', 'value\r\n\r\n', [], 'value'],
    ['spaces and --exact', ' value ', ['--exact'], ' value '],
    ['several lines', 'one\ntwo\n', [], 'one\ntwo\n'],
    ['--exact', '\ufeffvalue\n', ['--exact'], '\ufeffvalue\n'],
    ['64 KiB', `${'x'.repeat(65_536)}\n`, [], 'x'.repeat(65_536)],
  ])('reads input with %s', async ([, input, flags, stored]) => {
    const home = await homeWith({});
    await home.ok(['set', 'A', '--stdin', ...flags], { input });
    await home.ok(['set', 'B', '--from-file', home.write('value', input), ...flags]);
    expect([await home.ok('get A'), await home.ok('get B')]).toEqual([stored, stored]);
  });

  test.for([
    ['a NUL', ['KEY', '--stdin'], 'CANARY\0'],
    ['bytes that are not text', ['KEY', '--stdin'], Buffer.from('CANARY\xff', 'latin1')],
    ['over 64 KiB', ['KEY', '--stdin'], 'CANARY'.padEnd(65_537, 'x')],
    ['an endless file', ['KEY', '--from-file', '/dev/zero']],
    ['empty input', ['KEY', '--stdin'], ''],
    ['no value', ['KEY'], 'CANARY'],
    ['two values', ['KEY', 'CANARY', '--stdin'], 'CANARY'],
    ['an unquoted value', ['KEY', 'CANARY', 'CANARY']],
    ['a value that looks like an option', ['KEY', '--CANARY']],
    ['a value that looks like short options', ['KEY', '-hCANARY']],
    ['a description that holds another value', ['NEW', 'CANARY', '-d', KEY]],
    ['NAME=VALUE', ['KEY=CANARY']],
    ['a long name', ['CANARY'.padEnd(256, 'x'), 'value']],
    ['a value too short to hide over a secret', ['KEY', 'abc']],
    ['a use-only value too short to hide', ['NEW', 'abc', '--use-only']],
    ['two exposures', ['KEY', 'CANARY', '--plain', '--use-only']],
    ['a description that holds the value', ['KEY', 'CANARY', '-d', 'it is CANARY']],
    ['a long description', ['KEY', 'CANARY', '-d', 'x'.repeat(501)]],
  ])('invariant 1: refuses %s without repeating it or losing the old value', async ([, args, input]) => {
    const home = await homeWith();
    const error = await home.error(['set', ...args], { input });
    expect(error).toMatchObject({ status: 2, message: expect.any(String), hint: expect.any(String) });
    expect(JSON.stringify(error)).not.toContain('CANARY');
    expect(await home.ok('get KEY')).toBe(KEY);
  });

  test('takes names that are special in JavaScript', async () => {
    const home = await homeWith({});
    for (const name of ['__proto__', 'constructor']) await home.ok(['set', name, `${name}-value`, '--plain']);
    expect(await home.ok('run printenv __proto__ constructor')).toBe('__proto__-value\nconstructor-value\n');
    expect(await home.error('get toString')).toMatchObject({ status: 4 });
  });

  test('says what it guessed plain, judges it again, and never loosens', async () => {
    const home = await homeWith({
      LOCKED: { value: KEY, exposure: 'use-only' },
      OPEN: { value: KEY, exposure: 'plain' },
    });
    expect((await home.tvault('set MODE true')).stderr).toContain('MODE as plain');
    expect(await home.json(['set', 'MODE', KEY])).toMatchObject({ exposure: 'secret', version: 2 });
    expect(await home.json('set MODE true')).toMatchObject({ exposure: 'secret', version: 3 });
    expect(await home.json('set LOCKED true')).toMatchObject({ exposure: 'use-only' });
    expect(await home.json('generate LOCKED')).toMatchObject({ exposure: 'use-only' });
    expect(await home.json('set OPEN another')).toMatchObject({ exposure: 'plain' });
  });
});

test('edit changes the description and the exposure, and use-only is never revealed', async () => {
  const home = await homeWith();
  expect(await home.json('edit KEY -d Payments --use-only')).toMatchObject({ description: 'Payments', version: 1 });
  expect(await home.error('get KEY')).toMatchObject({ status: 8, code: 'denied' });
  expect(await home.error('run --no-redact printenv KEY')).toMatchObject({ status: 125, code: 'denied' });
  expect(await home.error(['edit', 'KEY', '-d', KEY])).toMatchObject({ status: 2 });
  expect(await home.json('edit KEY --secret')).toMatchObject({ description: 'Payments', exposure: 'secret' });
  expect(await home.ok('run --no-redact printenv KEY')).toBe(`${KEY}\n`);
});

test('generate stores a value of the asked shape and never prints it', async () => {
  const home = await homeWith({});
  const { stdout, stderr } = await home.tvault('generate A --length 40 --charset hex --json');
  const value = await home.ok('get A');
  expect(value).toMatch(/^[0-9a-f]{40}$/);
  expect(stdout + stderr).not.toContain(value);
  expect(await home.json('generate PORT --length 5 --charset digits')).toMatchObject({ exposure: 'secret' });
  expect(await home.error('generate A --length 3')).toMatchObject({ status: 2 });
  expect((await home.error('generate A --charset runes')).message).toContain('hex');
});

test('invariant 9: without a terminal, delete needs --yes and a locked vault fails at once', async () => {
  const home = await homeWith();
  expect(await home.error('rm KEY', { input: 'y\n' })).toMatchObject({ status: 2, hint: 'tvault delete KEY --yes' });
  expect(await home.error('get KEY', { ...LOCKED, input: null })).toMatchObject({ status: 3, code: 'locked' });
  expect(await home.tvault('rm KEY -y')).toMatchObject({ status: 0, stdout: '' });
  expect(await home.error('get KEY')).toMatchObject({ status: 4 });
});

test('list and search work while locked and show no value', async () => {
  const home = await homeWith({
    STRIPE_KEY: { value: KEY, description: 'Takes \x1b[2Jpayments' },
    DB_URL: KEY,
    DB_PASS: KEY,
  });
  await home.ok('set DB_PASS another');
  const names = (command) => home.json(`${command} --names-only`, LOCKED);
  expect(await names('ls')).toEqual(['DB_PASS', 'DB_URL', 'STRIPE_KEY']);
  expect(await names('list --prefix DB_')).toEqual(['DB_PASS', 'DB_URL']);
  expect(await names('search PAYMENTS')).toEqual(['STRIPE_KEY']);
  expect(await names('search --name-like *_url')).toEqual(['DB_URL']);
  expect(await names('search --name-like ripe')).toEqual(['STRIPE_KEY']);
  expect(await names('search --min-version 2')).toEqual(['DB_PASS']);
  expect(await names('search --since 1h --limit 2')).toEqual(['DB_PASS', 'DB_URL']);
  expect(await names('search --until 2020-01-01')).toEqual([]);
  expect(await home.error('search --since 2027-02-30')).toMatchObject({ status: 2 });
  const shown = (await home.ok('list', LOCKED)) + (await home.ok('search --json', LOCKED));
  expect(shown).toContain('payments');
  expect(shown).not.toContain(KEY);
  expect(shown).not.toContain('\x1b');
});
