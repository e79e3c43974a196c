// Three people change and sync at random.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { teamOf, valueNumber } from '../support/team.mjs';

const NAMES = ['A', 'B', 'C'];
const step = fc.record({
  who: fc.nat(2),
  act: fc.constantFrom('set', 'set', 'set', 'delete', 'sync', 'pull', 'share', 'share'),
  name: fc.constantFrom(...NAMES),
  side: fc.constantFrom('ours', 'theirs'),
});

/** Only a name that the refusal gave is decided. */
async function sync(person, side) {
  const { code, message } = await person.error('sync');
  if (code === undefined) return;
  expect(code, message).toBe('conflict');
  const names = /^(.*) changed both/.exec(message)[1].split(', ');
  for (const name of names) person.named.add(name);
  await person.ok(['sync', ...names.flatMap((name) => [`--${side}`, name])]);
}

async function share(person, side) {
  await person.pull();
  await sync(person, side);
  await person.push();
}

const RUNS = await fc.sample(fc.array(step, { minLength: 24, maxLength: 24 }), {
  seed: 19,
  numRuns: Number(process.env.TEAM_RUNS ?? 3),
});

test.for(RUNS.map((steps, at) => [at, steps]))('they converge, and lose no value unseen: %i', async ([, steps]) => {
  const [people, named] = [await teamOf(3), new Set()];
  for (const person of people) person.named = named;
  // A value ends only when somebody who has it replaces or deletes it.
  const live = new Map(
    [
      ['a', 'A'],
      ['b', 'B'],
    ].map(([number, name]) => [valueNumber(number), name]),
  );
  for (const [at, { who, act, name, side }] of steps.entries()) {
    const person = people[who];
    if (act === 'set' || act === 'delete') live.delete((await person.tvault(`get ${name}`)).stdout);
    if (act === 'set') live.set(valueNumber(at), name);
    if (act === 'set') await person.ok(`set ${name} ${valueNumber(at)}`);
    else if (act === 'delete') await person.tvault(`delete ${name} -y`);
    else await { sync, share, pull: person.pull }[act](person, side);
  }
  for (const person of [...people, ...people]) await share(person, 'ours');
  const [values, ...others] = await Promise.all(people.map((person) => person.values()));
  expect(others).toEqual([values, values]);
  expect(new Set(people.map((person) => person.text())).size).toBe(1);
  for (const [value, name] of live) {
    if (values[name] === value) continue;
    expect([...named]).toContain(name);
    const everyVersion = `for n in $(seq 30); do tvault get ${name} --version $n 2>/dev/null || [ $n = 1 ] || break; done`;
    const kept = await Promise.all(people.map((person) => person.bash(`tvault undelete ${name}; ${everyVersion}`)));
    expect(kept.map(({ stdout }) => stdout).join()).toContain(value);
  }
});
