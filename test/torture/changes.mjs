// The changes that `faults` and `disk` make fail, and what must hold afterwards.
import { copyFileSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { outcomeOf, showsCrash } from './processes.mjs';
import { makeFormat1, readVault } from './reader.mjs';
import { Home, PASSPHRASE } from './workspace.mjs';

const NEW_PASSPHRASE = 'dummy rotated passphrase';
/** The vault spans several pages, so that a write can stop half-way. */
const BALLAST = 'dummy-ballast-'.repeat(500);
const BACKED_UP = [`BALLAST 1 ${BALLAST}`, 'KEY 1 dummy-first'];
const BEFORE = [...BACKED_UP, 'KEY 2 dummy-second'];

const stateText = (passphrase, versions) => [passphrase, ...[...versions].sort()].join('\n');

const EVERYDAY = [
  { name: 'set', args: 'set KEY dummy-third', after: [...BEFORE, 'KEY 3 dummy-third'] },
  { name: 'import', args: 'import new.env', after: [...BEFORE, 'A_KEY 1 dummy-a', 'B_KEY 1 dummy-b'] },
  { name: 'rollback', args: 'rollback KEY --to 1', after: [...BEFORE, 'KEY 3 dummy-first'] },
];

export const CHANGES = [
  ...EVERYDAY,
  ...EVERYDAY.map((change) => ({ ...change, name: `${change.name} through the agent`, viaAgent: true })),
  { name: 'key rotate', args: 'key rotate', after: BEFORE, passphrase: NEW_PASSPHRASE },
  { name: 'restore', args: 'restore backup.tvault', after: BACKED_UP },
  { name: 'merge', args: 'restore --merge later.tvault', after: [...BEFORE, 'LATER 1 dummy-later'] },
  { ...EVERYDAY[0], name: 'the migration from format 1', isMigration: true },
];

let template;

async function makeTemplate() {
  const home = await new Home().seed({ BALLAST, KEY: 'dummy-first' });
  await home.ok('backup backup.tvault');
  await home.ok('set KEY dummy-second');
  await home.ok('backup before.tvault');
  await home.ok('set LATER dummy-later');
  return home;
}

/** A home in the state before any of the changes. */
export async function homeBefore({ isMigration }, vaultParent) {
  const source = await (template ??= makeTemplate());
  const home = await new Home(vaultParent).seed({});
  copyFileSync(join(source.dir, 'before.tvault'), home.vaultFile);
  for (const name of readdirSync(home.folder)) if (name.startsWith('written-')) rmSync(join(home.folder, name));
  if (isMigration) await makeFormat1(home.vaultFile, PASSPHRASE);
  copyFileSync(source.vaultFile, join(home.dir, 'later.tvault'));
  copyFileSync(join(source.dir, 'backup.tvault'), join(home.dir, 'backup.tvault'));
  home.write('new.env', 'A_KEY=dummy-a\nB_KEY=dummy-b\n');
  home.env.TVAULT_NEW_PASSPHRASE = NEW_PASSPHRASE;
  return home;
}

async function stateOf(home) {
  for (const passphrase of existsSync(home.vaultFile) ? [PASSPHRASE, NEW_PASSPHRASE] : []) {
    const vault = await readVault(home.vaultFile, passphrase).catch(() => undefined);
    if (vault) return { passphrase, text: stateText(passphrase, vault.versions) };
  }
  return {};
}

/** The vault is in the old state or the new, the command told the truth about which, and the next write works. */
export async function checkAftermath(tally, label, { home, change, result, wasKilled = false, env }) {
  const check = (holds, problem) => tally.check(holds, `${label}: ${problem} (${outcomeOf(result).split('\n')[0]})`);
  const { passphrase, text } = await stateOf(home);
  const isNew = text === stateText(change.passphrase ?? PASSPHRASE, change.after);
  if (!check(isNew || text === stateText(PASSPHRASE, BEFORE), 'the vault is neither as before nor as after')) return;
  if (isNew && change.isMigration) {
    const kept = readdirSync(home.folder).filter((name) => name.startsWith('format-1-'));
    const old = await readVault(join(home.folder, String(kept[0])), PASSPHRASE).catch(() => undefined);
    check(old && stateText('', old.versions) === stateText('', BEFORE), 'the old file is not kept');
  }
  if (result.status === 0) check(isNew, 'a reported change is lost');
  if (!wasKilled) {
    check(result.status === 0 || (result.status === 1 && result.stderr !== ''), 'it did not end with an error');
    check(!isNew || !/change is not saved|Nothing was/.test(result.stderr), 'the change is saved, but it says not');
    check(!showsCrash(result.stderr), 'it crashed');
    check(!readdirSync(home.folder).some((name) => name.endsWith('.tmp')), 'a temporary file is left');
  }
  const next = await home.tvault('set NEXT dummy-next', { env: { TVAULT_PASSPHRASE: passphrase, ...env } });
  if (!tally.check(next.status === 0, `${label}: the next write fails (${outcomeOf(next)})`)) return;
  // An agent that kept the failed change in memory would commit it now.
  const later = (await stateOf(home)).text?.replace('\nNEXT 1 dummy-next', '');
  check(later === text, 'the next write changed something else');
}
