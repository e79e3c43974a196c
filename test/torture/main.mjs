// `npm run torture -- kills fuzz` runs only those parts. TORTURE_SEED picks other random choices, and TORTURE_SCALE
// multiplies the number of kills and of fuzzed cases.
import { canary } from './canary/index.mjs';
import { damage } from './damage.mjs';
import { faults } from './faults.mjs';
import { fullDisk } from './full-disk.mjs';
import { fuzz } from './fuzz/index.mjs';
import { kills } from './kills.mjs';
import { limits } from './limits.mjs';
import { endAll, Skipped } from './processes.mjs';
import { SCALE, SEED } from './random.mjs';
import { Tally } from './tally.mjs';

const SHOWN_FAILURES = 20;

/** Each with the seconds after which it counts as hung. */
const PARTS = {
  kills: [kills, 420],
  faults: [faults, 150],
  disk: [fullDisk, 90],
  damage: [damage, 180],
  fuzz: [fuzz, 120],
  canary: [canary, 180],
  limits: [limits, 90],
};

function report(name, tally) {
  console.log(`${name.padEnd(7)} ${tally.failures.length > 0 ? 'FAILED' : 'ok    '} ${tally}`);
  for (const failure of tally.failures.slice(0, SHOWN_FAILURES))
    console.log(`  - ${failure.replaceAll('\n', '\n    ')}`);
  if (tally.failures.length > SHOWN_FAILURES) console.log(`  and ${tally.failures.length - SHOWN_FAILURES} more`);
  if (tally.failures.length > 0) process.exitCode = 1;
}

async function runPart(name) {
  const [part, seconds] = PARTS[name];
  const tally = new Tally();
  function giveUp() {
    tally.fail(`not done after ${seconds} seconds, so the run ends here`);
    report(name, tally);
    process.exit(1);
  }
  const timer = setTimeout(giveUp, seconds * Math.max(1, SCALE) * 1000);
  try {
    await part(tally);
  } catch (error) {
    if (error instanceof Skipped) return console.log(`${name.padEnd(7)} skipped: ${error.message}`);
    tally.fail(error.stack);
  } finally {
    clearTimeout(timer);
    endAll();
  }
  report(name, tally);
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
if (!names.every((name) => Object.hasOwn(PARTS, name))) {
  console.error(`The parts are: ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}
console.log(`Node ${process.versions.node}, seed ${SEED}, scale ${SCALE}.`);
for (const name of names) await runPart(name);
// A part that failed half-way may have left a server listening.
process.exit();
