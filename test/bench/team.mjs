// A sync with a team file, by the number of secrets.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { secrets } from './data.mjs';
import { median, report } from './measure.mjs';
import { scratch, vault } from './workspace.mjs';

export function team() {
  const teams = [10, 1000].map((count) => {
    const tvault = vault(`team-${count}`, { FIRST: 'dummy-first-value' });
    const [file, values] = ['yaml', 'json'].map((ending) => join(scratch, `team-${count}.${ending}`));
    writeFileSync(values, JSON.stringify(secrets(count)));
    for (const args of [
      ['projects', 'create', 'app'],
      ['import', '-p', 'app', values],
      ['sync', '-p', 'app', file],
    ])
      tvault.now(args);
    return { tvault, file };
  });
  const changes = {
    'no change': () => undefined,
    'one change': ({ tvault }, round) => tvault.now(['set', '-p', 'app', 'SECRET_0', `dummy-value-of-round-${round}`]),
  };
  for (const [kind, change] of Object.entries(changes)) {
    const rounds = Array.from({ length: 15 }, (_, round) =>
      teams.map((each) => {
        change(each, round);
        const start = performance.now();
        each.tvault.now(['sync', each.file]);
        return performance.now() - start;
      }),
    );
    const [few, many] = [0, 1].map((at) => median(rounds.map((round) => round[at])));
    report(`sync, ${kind}, 1,000 secrets / 10`, many, few, 3);
  }
}
