// A second copy of a vault, and a lost passphrase.
import { copyFileSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { valueNumber } from '../support/team.mjs';
import { Home, homeWith, KEY, ROOT } from '../support/tvault.mjs';

const [ONE, TWO, THREE] = [1, 2, 3].map(valueNumber);

async function twoLaptops() {
  const [first, second] = [await homeWith({ KEY, GONE: `${KEY}-gone` }), new Home()];
  await second.ok(`restore ${first.vaultFile}`);
  return [first, second];
}

test('a merge takes in every project with its history, and names what both changed', async () => {
  const [first, second] = await twoLaptops();
  await first.bash(`tvault set MINE ${ONE}; tvault set KEY ${ONE}k`);
  await second.bash(
    `tvault delete GONE -y; tvault set KEY ${TWO}k; tvault projects create app; tvault set -p app NEW ${TWO}; tvault set -p app NEW ${THREE}`,
  );
  await second.ok('key rotate', { env: { TVAULT_NEW_PASSPHRASE: 'another long passphrase' } });
  const [merge, options] = [
    `restore --merge ${second.vaultFile}`,
    { env: { TVAULT_OTHER_PASSPHRASE: 'another long passphrase' } },
  ];
  expect(await first.error(merge, options)).toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('default/KEY'),
  });
  expect(await first.json(`${merge} --ours KEY`, options)).toMatchObject({
    taken: ['app/NEW'],
    deleted: ['default/GONE'],
    projects: ['app'],
  });
  const read = ['MINE', 'KEY', 'KEY --version 3', '-p app NEW', '-p app NEW --version 1'].map((args) =>
    first.ok(`get ${args}`),
  );
  expect(await Promise.all(read)).toEqual([ONE, `${ONE}k`, `${TWO}k`, THREE, TWO]);
  expect(await first.json(merge, options)).toMatchObject({ taken: [], deleted: [] });
});

test('a merge does not bring back what was purged', async () => {
  const [first, second] = await twoLaptops();
  await first.ok('delete GONE --purge -y');
  await first.ok(`restore --merge ${second.vaultFile}`);
  expect(await first.json('list --names-only')).toEqual(['KEY']);
});

test('a plain restore names what only the current vault has', async () => {
  const [first, second] = await twoLaptops();
  await first.ok(`set MINE ${ONE}`);
  expect((await first.tvault(`restore ${second.vaultFile}`)).stderr).toMatch(/Only the current vault .* default\/MINE/);
  expect((await first.tvault('get KEY')).stderr).toBe('');
});

test('a fork that replaces the vault is noticed until its writes are back, and a later copy is not', async () => {
  const [first, second] = await twoLaptops();
  await first.ok(`set MINE ${ONE}`);
  await second.ok(`set THEIRS ${TWO}`);
  copyFileSync(second.vaultFile, first.vaultFile);
  await first.ok(`set LATER ${THREE}`);
  expect((await first.tvault('doctor')).status).toBe(1);
  const [, path] = /default\/MINE.* restore --merge (\S+)/.exec((await first.tvault('get KEY')).stderr);
  await first.ok(`restore --merge ${path}`);
  expect(await first.tvault('get MINE')).toMatchObject({ stdout: ONE, stderr: '' });
  await second.bash(`tvault restore ${first.vaultFile}; tvault set MINE ${TWO}m`);
  copyFileSync(second.vaultFile, first.vaultFile);
  expect(await first.tvault('get MINE')).toMatchObject({ stdout: `${TWO}m`, stderr: '' });
});

const recovering = (home, key, passphrase = 'a new long passphrase') =>
  home.error('key rotate', {
    env: { TVAULT_PASSPHRASE: undefined, TVAULT_RECOVERY_KEY: key, TVAULT_NEW_PASSPHRASE: passphrase },
  });

test('a recovery key sets a new passphrase, again and again, until it is replaced or removed', async () => {
  const home = await homeWith();
  const { recovery_key: key } = await home.json('key recovery');
  expect(
    await recovering(
      home,
      key.replace(/./, (first) => (first === 'A' ? 'B' : 'A')),
    ),
  ).toMatchObject({ code: 'invalid_input' });
  expect(await recovering(home, ` ${key.toLowerCase().replaceAll('-', ' ')}`, 'a first long passphrase')).toEqual({
    status: 0,
  });
  expect(await recovering(home, key)).toEqual({ status: 0 });
  home.env.TVAULT_PASSPHRASE = 'a new long passphrase';
  expect(await home.ok('get KEY')).toBe(KEY);
  const { recovery_key: next } = await home.json('key recovery -y');
  expect(await recovering(home, key)).toMatchObject({ code: 'wrong_passphrase' });
  await home.ok('key recovery --remove -y');
  expect(await recovering(home, next)).toMatchObject({ code: 'wrong_passphrase' });
});

function homeFrom(fixture) {
  const home = new Home();
  mkdirSync(home.folder, { mode: 0o700 });
  copyFileSync(join(ROOT, 'test/fixtures', fixture), home.vaultFile);
  home.env.TVAULT_PASSPHRASE = 'frozen café vault';
  return home;
}

test('the frozen format 2 vault opens with its recovery key', async () => {
  const home = homeFrom('format-2.tvault');
  expect(await recovering(home, 'F7H9-HFMD-646S-9JTK-AG68-FQV3-FWVM-FCGM-9M9E')).toEqual({ status: 0 });
  home.env.TVAULT_PASSPHRASE = 'a new long passphrase';
  expect(await home.ok('get -p app TOKEN --version 1')).toBe('dummy-frozen-token-1');
});

test('two copies of a format 1 vault merge, each having migrated by itself', async () => {
  const [first, second] = [homeFrom('format-1.tvault'), homeFrom('format-1.tvault')];
  await Promise.all([first.ok(`set ONE ${ONE}`), second.ok(`set TWO ${TWO}`)]);
  expect(await first.json(`restore --merge ${second.vaultFile}`)).toMatchObject({
    taken: ['default/TWO'],
    deleted: [],
    kept: [],
  });
  expect(readdirSync(first.folder).filter((name) => name.startsWith('format-1-'))).toHaveLength(1);
});

test('a merge carries a rename, and a fork does not lose an identity', async () => {
  const [first, second] = await twoLaptops();
  await second.ok('rename KEY RENAMED');
  await first.ok(`restore --merge ${second.vaultFile}`);
  expect(await first.json('list --names-only')).toEqual(['GONE', 'RENAMED']);
  await first.bash('tvault backup earlier; tvault identity new ci; cp earlier .tvault/vault.tvault');
  const [, path] = /the identity ci.* restore --merge (\S+)/.exec((await first.tvault('get GONE')).stderr);
  await first.ok(`restore --merge ${path}`);
  expect(await first.json('identity list')).toMatchObject([{ name: 'ci' }]);
});
