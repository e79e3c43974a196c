import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { secrets } from './data.mjs';
import { race, report, reportAdded } from './measure.mjs';
import { askAgent, scratch, vault } from './workspace.mjs';

export function sandbox() {
  const tvault = vault('sandboxed', secrets(50));
  tvault.now(['edit', 'SECRET_0', '--host', 'api.test']);
  tvault.now(['unlock', '--max', '10m']);
  const cwd = join(scratch, 'work');
  mkdirSync(cwd, { recursive: true });
  const run = (name, ...flags) => ({ ...tvault.withAgent('run', '--only', name, ...flags, 'true'), cwd });
  const [plain, confined, brokered] = race(
    [run('SECRET_1'), run('SECRET_1', '--sandbox', 'bwrap'), run('SECRET_0', '--sandbox', 'bwrap')],
    21,
  );
  reportAdded('run --sandbox bwrap / run', confined, plain, 40);
  reportAdded('the same with the broker / without', brokered, confined, 100);
}

function startScope(tvault, label) {
  const project = `scope-${createHash('sha256').update(label).digest('hex').slice(0, 40)}`;
  return askAgent(tvault, { action: 'scope-start', project, input: {}, scope: { label, profile: 'default' } });
}

export async function scopes() {
  const [one, many] = ['one-scope', 'many-scopes'].map((name) => vault(name, secrets(10)));
  for (const each of [one, many]) each.now(['unlock', '--max', '10m']);
  await startScope(one, 'slack:C500');
  for (let index = 0; index < 1000; index++) await startScope(many, `slack:C${index}`);
  const args = ['run', '--scope', 'slack:C500', '--profile', 'default', 'true'];
  for (const [name, pick] of [
    ['agent', (each) => each.withAgent],
    ['passphrase', (each) => each],
  ]) {
    const [baseline, time] = race(
      [one, many].map((each) => pick(each)(...args)),
      21,
    );
    report(`${name}: run in one of 1,000 scopes / the only one`, time, baseline, 1.5);
  }
}
