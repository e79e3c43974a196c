// `tvault sync`, through real git.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { newKey, openEntry, sealEntry } from '../../src/operations/team/sealing.ts';
import { ready } from '../../src/vault/cipher.ts';
import { FILE, personWith, recipientOf, teamOf, valueNumber } from '../support/team.mjs';
import { Home, LOCKED, ROOT } from '../support/tvault.mjs';

const [A, B, ONE, TWO] = ['a', 'b', 1, 2].map(valueNumber);
const linesOnlyIn = (text, other) => text.split('\n').filter((line) => !other.includes(line));

async function unlocked(person) {
  await person.ok('unlock');
  onTestFinished(() => person.ok('lock'));
}

test('the file can be reviewed, holds no value, and changes by one line for one secret', async () => {
  const [first, second] = await teamOf(
    2,
    `tvault set C ${ONE} --host api.test -d 'The API: "live"'; echo pem > a.pem; tvault file add a.pem --env PEM; rm a.pem`,
  );
  const before = first.text();
  expect(parse(before)).toMatchObject({
    project: 'app',
    secrets: { C: { hosts: ['api.test'], description: 'The API: "live"' } },
  });
  expect(Object.values(parse(before).recipients)).toContain('person-1');
  expect(before).not.toContain('Zq8v');
  expect(await second.json('sync')).toMatchObject({ file_changed: false });
  expect([second.text(), await second.ok('get A'), await second.ok('file get a.pem')]).toEqual([before, A, 'pem\n']);
  await first.ok(`set A ${TWO}`);
  expect(await first.json('sync --dry-run')).toMatchObject({ to_file: { changed: ['A'] } });
  expect(first.text()).toBe(before);
  await first.ok('sync');
  expect(linesOnlyIn(first.text(), before)).toEqual([expect.stringMatching(/^ {2}A: /)]);
});

test("both sides' changes survive, and an older file undoes nothing", async () => {
  const [first, second] = await teamOf(2);
  const old = first.text();
  await first.sh(`tvault set A ${ONE}; tvault set C ${TWO}c; tvault sync`);
  await first.push();
  await second.sh(`tvault delete B -y; tvault set D ${TWO}d; tvault sync`);
  await second.pull();
  expect((await second.tvault('run true')).stderr).toContain('has changes that you have not synced');
  expect((await second.json('sync')).to_vault).toEqual({ added: ['C'], changed: ['A'], deleted: [] });
  second.edit(() => old);
  expect((await second.tvault('run true')).stderr).toBe('');
  await second.ok('sync');
  expect(await second.values()).toEqual({ A: ONE, C: `${TWO}c`, D: `${TWO}d` });
});

test.for(['ours', 'theirs'])('where both changed a name, conflict markers and all, --%s decides', async (side) => {
  const [first, second] = await teamOf(2);
  await first.sh(`tvault set A ${ONE}; tvault set B ${ONE}b; tvault sync`);
  await first.push();
  await second.sh(`tvault set A ${TWO}; tvault sync; mkdir -p .git/info; echo '* merge=text' > .git/info/attributes`);
  await expect(second.pull()).rejects.toThrow('CONFLICT');
  expect(await second.error(`run --sealed ${FILE} true`)).toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('conflict markers'),
  });
  expect(await second.error('sync')).toMatchObject({
    code: 'conflict',
    message: expect.stringMatching(/^A changed both/),
  });
  expect(await second.values()).toEqual({ A: TWO, B });
  await second.ok(`sync --${side} A`);
  const versions = await Promise.all(
    (await second.json('history A')).map(({ version }) => second.ok(`get A --version ${version}`)),
  );
  expect(versions).toEqual(expect.arrayContaining([ONE, TWO]));
  await second.push();
  await first.sh('git pull -q origin main; tvault sync');
  expect(await first.values()).toEqual({ A: side === 'ours' ? TWO : ONE, B: `${ONE}b` });
});

test('a personal override stays out of the file and out of a seal, until it is shared', async () => {
  const [first, second] = await teamOf(2);
  const before = second.text();
  await second.sh(`tvault set A ${ONE} --local; echo L=${TWO} > ../.env.local; tvault import ../.env.local`);
  expect((await second.json('sync')).left_out).toEqual(['A', 'L'].map((name) => ({ name, reason: 'local' })));
  expect([second.text(), (await second.json('seal')).names]).toEqual([before, ['B']]);
  await second.sh('tvault edit L --shared; tvault delete A -y; tvault sync');
  await second.push();
  await first.sh('git pull -q origin main; tvault sync');
  for (const person of [first, second]) expect(await person.values()).toEqual({ A, B, L: TWO });
});

test('somebody who can only edit the file changes nothing, and gets nothing', async () => {
  const [first] = await teamOf(1, `tvault set C ${ONE} --host api.test`);
  const outsider = await personWith(first.origin);
  const recipient = await recipientOf(outsider);
  const [own] = Object.keys(parse(first.text()).recipients);
  await outsider.sh(
    `rm ${FILE}; tvault projects create app; tvault use app --here; tvault set A ${TWO}; tvault projects share ${own}; tvault sync`,
  );
  const [good, forged] = [first.text(), outsider.text()];
  const line = (text, key) => new RegExp(`^ *${key}: .*`, 'm').exec(text)[0];
  for (const bad of [
    good.replace('api.test', 'evil.test'),
    good.replace('"exposure":"secret"', '"exposure":"plain"'),
    good.replace('  A:', '  Z:'),
    good.replace(line(good, 'A'), line(forged, 'A')),
    good.replace('recipients:', `recipients:\n  ${recipient}: "new"`),
    good.replace(line(good, 'key'), `${line(good, 'key')}\n${line(forged, 'key')}`),
    forged,
  ]) {
    first.edit(() => bad);
    expect((await first.error('sync')).code).toMatch(/^(?:damaged|denied)$/);
    expect(first.text()).toBe(bad);
  }
  first.edit(() => good.replace(line(good, 'B'), ''));
  await first.ok('sync');
  expect([Object.keys(parse(first.text()).secrets), await first.ok('get A'), await first.ok('get B')]).toEqual([
    ['A', 'B', 'C'],
    A,
    B,
  ]);
});

test('a new recipient, a new key and a looser rule each take a person, once', async () => {
  const [first, second] = await teamOf(2, `tvault set C ${ONE} --host api.test`);
  await unlocked(second);
  const another = await recipientOf(await personWith(first.origin));
  for (const [change, code] of [
    [`set A ${TWO}`, undefined],
    [`projects share ${another} --label third`, 'approval_required'],
    ['projects unshare third', 'approval_required'],
    ['edit C --host api.test --host other.test', 'approval_required'],
  ]) {
    await first.sh(`tvault ${change}; tvault sync`);
    second.edit(first.text);
    expect([change, (await second.error('sync', LOCKED)).code]).toEqual([change, code]);
    expect((await second.json('sync')).loosened).toHaveLength(change.startsWith('edit') ? 1 : 0);
    await second.ok('sync', LOCKED);
  }
  second.write('work/key.age', Buffer.from(parse(second.text()).key, 'base64'));
  expect(await second.error('open -i key.age --identity me', LOCKED)).toMatchObject({ code: 'invalid_input' });
});

test('removing a recipient shuts them out, and lists what they knew until it is replaced', async () => {
  const [first, second] = await teamOf(2);
  await first.sh(`tvault projects unshare person-1; tvault set A ${ONE}`);
  expect(await first.json('sync')).toMatchObject({
    key_changed: true,
    known_to_removed: [{ label: 'person-1', names: ['B'] }],
  });
  const current = first.text();
  await second.sh(`tvault set B ${TWO}; tvault sync`);
  await unlocked(first);
  first.edit(second.text);
  expect(await first.error('sync')).toMatchObject({
    code: 'conflict',
    message: expect.stringMatching(/^B changed .* under an earlier key/),
  });
  expect((await first.error('sync --theirs B', LOCKED)).code).toBe('approval_required');
  expect((await first.json('sync --theirs B')).known_to_removed).toEqual([{ label: 'person-1', names: ['B'] }]);
  second.edit(() => current);
  expect(await second.error('sync')).toMatchObject({ code: 'denied' });
  first.edit(() => current);
  await first.ok(`set B ${ONE}b`);
  expect((await first.json('sync')).known_to_removed).toEqual([]);
});

test('CI runs from the frozen file, and a newcomer can read its names', async () => {
  const home = new Home();
  copyFileSync(join(ROOT, 'test/fixtures/team-1.yaml'), join(home.dir, FILE));
  expect((await home.error('run true')).message).toContain('To join its team');
  expect(await home.json('list --names-only')).toEqual(['API_KEY', 'TOKEN']);
  home.write('.env.example', 'TOKEN=\nMISSING=\n');
  expect((await home.tvault('check')).stdout).toBe('MISSING\n');
  copyFileSync(join(ROOT, 'test/fixtures/format-2.tvault'), join(home.dir, 'backup'));
  const elsewhere = { env: { TVAULT_DIR: join(home.dir, 'other'), TVAULT_PASSPHRASE: 'frozen café vault' } };
  await home.ok('restore backup', elsewhere);
  expect(await home.json(`diff ${FILE} -p app`, elsewhere)).toMatchObject({
    in_both: ['API_KEY', 'TOKEN'],
    only_in_vault: ['MINE'],
  });
  expect(await home.json('sync', elsewhere)).toMatchObject({ file_changed: false });
  const env = { TVAULT_IDENTITY_KEY: await home.ok('identity export me --force', elsewhere) };
  const script = 'test "$TOKEN" = dummy-frozen-token-2 && cat "$PEM" | wc -c && echo "$API_KEY"';
  expect(await home.ok(['run', '--sealed', FILE, '-c', script], { env })).toMatch(/^ *17\n.*sec_handle_/);
});

test("a seal does not undo a teammate's change, or lock anybody out", async () => {
  const [first, second] = await teamOf(2);
  const [[{ recipient: own }], others] = [await second.json('identity list'), await second.json('projects recipients')];
  await first.sh(
    `tvault set A ${ONE}; tvault seal -o secrets.age; tvault set A ${TWO}; tvault seal -o secrets.age; cp secrets.age ${second.dir}/work`,
  );
  const refusal = async (flags) => (await second.error(`seal -o secrets.age${flags}`)).message;
  expect(await refusal('')).toContain('lose its value of A');
  await second.ok('import --sealed secrets.age --identity me --overwrite');
  expect(await refusal(` -r ${own}`)).toContain('lock out 1 of its 2');
  const stranger = await recipientOf(await personWith(first.origin));
  expect(await refusal(` -r ${stranger} -r ${others.find((each) => each !== own)}`)).toContain('lock you out');
  expect(await refusal('')).toBe(undefined);
  expect((await second.error(`seal -o ${FILE}`)).code).toBe('exists');
});

test('what a removed person writes under an override is not vouched for', async () => {
  const [first, second] = await teamOf(2);
  await first.sh(`tvault projects unshare person-1; tvault sync; tvault set A ${ONE} --local`);
  await second.sh(`tvault set A ${TWO}; tvault sync`);
  const [theirs] = /^ {2}A: .*/m.exec(second.text());
  first.edit((text) => text.replace(/^ {2}A: .*/m, theirs));
  await first.ok('sync');
  expect(first.text()).toContain(theirs);
  expect((await first.error(`run --sealed ${FILE} true`)).message).toContain('under an earlier key');
});

test('a removal on an older branch lists the later values too', async () => {
  const [first] = await teamOf(2);
  const old = first.text();
  await first.sh(`tvault set A ${ONE}; tvault sync; tvault projects unshare person-1`);
  first.edit(() => old);
  expect((await first.json('sync')).known_to_removed).toEqual([{ label: 'person-1', names: ['A', 'B'] }]);
});

test("a file that is swapped for one with another project's name gets nothing", async () => {
  const [first] = await teamOf(1, `tvault projects create own; tvault set -p own BANK ${ONE}`);
  expect((await first.error('sync -p own')).code).toBe('usage');
  const [outsider, [own]] = [await personWith(first.origin), Object.keys(parse(first.text()).recipients)];
  await outsider.sh(`rm ${FILE}; tvault projects create own; tvault projects share -p own ${own}; tvault sync -p own`);
  first.edit(outsider.text);
  expect((await first.error('sync')).code).toBe('denied');
  expect((await first.error('sync -p own')).hint).toContain('--yes');
  expect(first.text()).toBe(outsider.text());
});

test('the unlock agent alone gets no guarded value from an older file, and shares no override', async () => {
  const [first] = await teamOf(1);
  await first.sh(
    `cp ${FILE} old.yaml; tvault edit A --host api.test; tvault edit B --use-only; tvault set MINE ${ONE} --local --use-only`,
  );
  await unlocked(first);
  for (const args of ['open -i old.yaml --only A', 'open -i old.yaml --only B', 'edit MINE --shared'])
    expect((await first.error(args, LOCKED)).code).toMatch(/^(?:approval_required|denied)$/);
});

test("an override that is purged, rolled back or deleted on an old branch leaves the team's value", async () => {
  const [first, second] = await teamOf(2);
  const old = first.text();
  await first.sh(`tvault set A ${ONE}; tvault sync`);
  second.edit(first.text);
  await second.sh(
    `tvault sync; tvault set B ${TWO} --local; tvault delete B --purge -y; tvault set A ${TWO} --local; tvault delete A -y`,
  );
  for (const text of [old, first.text()]) {
    second.edit(() => text);
    expect(await second.json('sync')).toMatchObject({ file_changed: false });
  }
  expect(await second.values()).toEqual({ A: ONE, B });
  await second.sh(`tvault set B ${TWO} --local; tvault rollback B --to 1`);
  expect((await second.json('sync')).left_out).toEqual([]);
});

test('an older file does not bring back what a newcomer has only seen deleted', async () => {
  const [first] = await teamOf(1);
  const second = await personWith(first.origin);
  await first.sh(`tvault projects share ${await recipientOf(second)}; tvault sync`);
  const old = first.text();
  await first.sh('tvault delete B -y; tvault sync');
  for (const text of [first.text(), old]) {
    second.edit(() => text);
    await second.ok('sync');
  }
  expect(await second.values()).toEqual({ A });
});

test('even a recipient cannot send a name that runs code', async () => {
  await ready;
  const [key, content] = [newKey(), Buffer.from('--require /tmp/a.js')];
  const entry = sealEntry({ kind: 'value', name: 'NODE_OPTIONS', exposure: 'plain', content, changes: ['a'] }, key);
  expect(() => openEntry(entry, [key], FILE)).toThrow('NODE_OPTIONS');
});
