import { expect, test } from 'vitest';
import { openPage, startLink } from '../support/browser.mjs';
import { homeWith, KEY } from '../support/tvault.mjs';

const MARKUP = '<b>bold</b> & "quoted" <script>alert(1)</script>';

test('a person adds, describes, replaces and deletes by keyboard, and no value reaches the browser', async (context) => {
  const home = await homeWith({ OLD: { value: KEY, description: MARKUP } });
  await home.ok('projects create staging --extends default');
  const ui = await startLink(home, 'ui');
  const page = await openPage(context, ui.url);
  const { keyboard } = page;
  const press = (name) => page.getByRole('button', { name, exact: true }).last().press('Enter');
  await page.shows(MARKUP);

  await press('Add secret');
  for (const text of ['old', 'For the tests', '']) await keyboard.type(text).then(() => keyboard.press('Tab'));
  await keyboard.type('first-dummy-value\n');
  await page.shows('There is already a secret OLD');
  expect(await page.barriers()).toEqual([]);
  await page.getByLabel('Name').fill('new-key');
  await keyboard.press('Enter');
  await page.shows('Added NEW_KEY.');
  await page.locator('summary', { hasText: 'NEW_KEY' }).press('Enter');
  await press('Edit description');
  await page.getByLabel('Description').fill('Changed');
  await keyboard.press('Enter');
  await page.shows('Described NEW_KEY.');
  await press('Replace value');
  await keyboard.type('second-dummy-value\n');
  await page.shows('Replaced NEW_KEY.');
  expect(await page.evaluate('document.activeElement.textContent')).toBe('Replace value');
  await press('Delete');
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).press('Enter');
  await page.shows('1 secret');
  await press('Undo');
  await page.shows('2 secrets');
  await page.getByRole('button', { name: 'staging' }).press('Enter');
  await page.getByRole('heading', { name: 'staging' }).waitFor();

  expect(await home.json('list')).toMatchObject([
    { name: 'NEW_KEY', description: 'Changed', exposure: 'use-only', version: 2 },
    { name: 'OLD' },
  ]);
  await home.ok(['run', 'sh', '-c', 'test $NEW_KEY = second-dummy-value']);
  expect((await Promise.all(page.seen.bodies)).join() + (await page.content())).not.toContain('dummy');
  expect(page.seen.addresses.filter((address) => !address.startsWith(new URL(ui.url).origin))).toEqual([]);
  expect(page.seen.faults).toEqual([]);
  expect(await home.json('audit --action delete')).toMatchObject([{ front_end: 'web' }]);
  await press('Close');
  expect((await ui.result).status).toBe(0);
});

test.for([
  ['light', 1280],
  ['dark', 360],
])(
  'charts share a period, and in %s at %i px nothing overflows or bars a screen reader',
  async ([colorScheme, width], context) => {
    const home = await homeWith({
      A: KEY,
      [`B_${'LONG'.repeat(30)}`]: { value: KEY, description: 'word'.repeat(100), hosts: ['api.test'] },
    });
    const entry = (daysAgo) =>
      JSON.stringify({
        time: new Date(Date.now() - daysAgo * 86_400_000),
        action: 'run',
        project: 'default',
        names: ['A'],
        front_end: 'cli',
        program: 'deploy',
        outcome: 'ok',
      });
    home.write('.tvault/audit.jsonl', `${[20, 20, 2].map(entry).join('\n')}\n`);
    const page = await openPage(context, (await startLink(home, 'ui')).url, {
      colorScheme,
      viewport: { width, height: 800 },
    });
    await page.shows(/2 days ago[^]*run A\s+deploy/);
    for (const summary of await page.locator('summary').all()) await summary.click();
    const totals = () => page.locator('figcaption').allInnerTexts();
    await expect.poll(totals).toEqual(['3 uses in the last 30 days', '0 uses in the last 30 days']);
    await page.getByRole('combobox').selectOption('7');
    await expect.poll(totals).toEqual(['1 use in the last 7 days', '0 uses in the last 7 days']);
    expect([await page.barriers(), await page.scrollsSideways()]).toEqual([[], false]);
  },
);

test('a thousand items can be filtered', async (context) => {
  const home = await homeWith({});
  await home.ok('import -', {
    input: Array.from({ length: 1000 }, (_, index) => `KEY_${index}=dummy-value-${index}\n`).join(''),
  });
  const page = await openPage(context, (await startLink(home, 'ui')).url);
  await page.shows('1,000 secrets');
  await page.keyboard.type('/y_99');
  await page.shows('11 of 1,000 secrets');
  expect(await page.locator('summary:visible').count()).toBe(11);
});

test('the link is traded once for a credential of that browser alone, and lock or idleness ends it', async (context) => {
  const home = await homeWith();
  const ui = await startLink(home, 'ui');
  await fetch(ui.url);
  const page = await openPage(context, ui.url);
  await page.shows('1 secret');
  await page.reload();
  await page.shows('1 secret');
  expect([page.url(), await page.context().cookies()]).toEqual([ui.url.split('#')[0], []]);
  await (await openPage(context, ui.url)).shows('This page is closed');
  const call = (name, bearer) =>
    fetch(new URL(`api/${name}`, ui.url), {
      method: 'POST',
      headers: { authorization: `Bearer ${bearer}` },
      body: 'name=KEY',
    });
  for (const name of ['session', 'overview']) expect((await call(name, ui.url.split('#')[1])).status).toBe(404);
  expect((await call('get', await page.evaluate("localStorage['tvault-credential']"))).status).toBe(400);
  await home.ok('lock');
  expect((await ui.result).stderr).toContain('locked');
  expect((await (await startLink(home, 'ui --idle 0.3s')).result).stderr).toContain('not used');
});
