// strace lists each write, sync and rename that a change makes in the vault folder, then fails each in turn.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHANGES, checkAftermath, homeBefore } from './changes.mjs';
import { inParallel, outcomeOf, requireWorking } from './processes.mjs';
import { WITHOUT_PASSPHRASE } from './workspace.mjs';

const CALLS = 'write,pwrite64,writev,fsync,fdatasync,?rename,?renameat,?renameat2';
const FAULTS = ['error=ENOSPC', 'error=EIO', 'signal=KILL'];
const ATTEMPTS = 25;

/** The calls in a trace that touch the folder, numbered as strace counts: among all such calls, and those on the file. */
function stepsIn(trace, folder) {
  const counts = {};
  const count = (key) => (counts[key] = (counts[key] ?? 0) + 1);
  return trace.split('\n').flatMap((line) => {
    const call = /^\w+(?=\()/.exec(line)?.[0];
    const nth = count(call);
    const [, path] = /^\w+\((?:\d+<|(?:AT_FDCWD[^,]*, )?")([^>"]*)/.exec(line) ?? [];
    if (!path?.startsWith(folder)) return [];
    const file = path.slice(folder.length + 1).replace(/\d+/g, '*') || '.';
    return [{ call, file, nth, nthOnFile: count(`${call} ${file}`), wasHit: /INJECTED|= \?$/.test(line) }];
  });
}

/** Makes the change with its writer under strace. Without -f only the main thread is traced, which does the writing. */
async function traced(change, optionsFor = () => []) {
  const home = await homeBefore(change);
  const log = join(home.dir, 'trace');
  const under = ['strace', '-y', '-o', log, '-e', `trace=${CALLS}`, ...optionsFor(home)];
  const steps = () => stepsIn(readFileSync(log, 'utf8'), home.folder);
  const agent = change.viaAgent ? await home.startAgent({ under }) : undefined;
  const startUpSteps = agent ? steps().length : 0;
  const result = await home.tvault(change.args, agent ? { env: WITHOUT_PASSPHRASE } : { under });
  return { home, change, result, agent, steps: () => steps().slice(startUpSteps) };
}

async function inject(tally, { change, step, fault }) {
  const { call, file, nthOnFile } = step;
  const label = `${change.name}, ${fault} at ${call} of ${file === '.' ? 'the folder' : file}`;
  const wasKilled = fault.startsWith('signal');
  // A file with the time in its name can be aimed at only by a count that Node's own writes shift, so that may miss.
  const isNamed = !file.includes('*');
  for (let attempt = 0, nth = isNamed ? nthOnFile : step.nth; attempt < ATTEMPTS; attempt++) {
    const run = await traced(change, ({ folder }) => [
      ...(isNamed ? ['-P', join(folder, file)] : []),
      ...['-e', `inject=${call}:${fault}:when=${nth}`],
    ]);
    if (wasKilled && run.result.status !== 0) await run.agent?.result;
    const aimedAt = run
      .steps()
      .find((each) => each.call === call && each.file === file && each.nthOnFile === nthOnFile);
    if (aimedAt?.wasHit) {
      tally.count('faults injected');
      // The machine's own copy is made once the change is saved.
      if (!wasKilled && !file.startsWith('written-'))
        tally.check(run.result.status !== 0, `${label}: it reports success`);
      const env = run.agent && !wasKilled ? WITHOUT_PASSPHRASE : {};
      await checkAftermath(tally, label, { ...run, wasKilled, env });
    }
    await run.agent?.end();
    if (aimedAt?.wasHit) return;
    nth = aimedAt?.nth ?? nth;
  }
  tally.fail(`${label}: the fault could not be injected`);
}

/** A kill cannot show a missing sync, since the page cache outlives it. The order of the calls can. */
function checkOrder(tally, change, steps) {
  const order = steps.map(({ call, file }) => `${call.replace(/at2?$/, '')} ${file}`).join(', ');
  const durable = 'write vault.tvault.tmp, fsync vault.tvault.tmp, rename vault.tvault.tmp, fsync .';
  tally.check(order.includes(durable), `${change.name} does not commit durably: ${order}`);
}

export async function faults(tally) {
  requireWorking('strace', '-o', '/dev/null', 'true');
  tally.declare('changes', 'steps', 'faults injected');
  const cases = [];
  await inParallel(CHANGES, async (change) => {
    const run = await traced(change);
    const steps = run.steps();
    tally.check(run.result.status === 0, `${change.name} fails without a fault: ${outcomeOf(run.result)}`);
    await checkAftermath(tally, change.name, run);
    await run.agent?.end();
    checkOrder(tally, change, steps);
    tally.count('changes');
    tally.count('steps', steps.length);
    cases.push(...steps.flatMap((step) => FAULTS.map((fault) => ({ change, step, fault }))));
  });
  await inParallel(cases, (each) => inject(tally, each));
}
