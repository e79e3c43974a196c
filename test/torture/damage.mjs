// Each byte of a small vault flipped, and each truncation, read by the built command.
import { readFileSync, writeFileSync } from 'node:fs';
import { inParallel, outcomeOf, showsCrash } from './processes.mjs';
import { randomFor } from './random.mjs';
import { withRightChecksum } from './reader.mjs';
import { Home } from './workspace.mjs';

const VALUE = 'dummy-undamaged-value';
const [WRONG_PASSPHRASE, DAMAGED, WRAPPER_FAILED] = [6, 9, 125];
const UNLOCKING = ['get KEY', 'env', 'set KEY dummy-other-value', 'run --no-redact printenv KEY'];

function* casesFor(whole) {
  const random = randomFor('damage');
  for (let at = 0; at < whole.length; at++) {
    const bit = random.below(8);
    const flipped = Buffer.from(whole);
    flipped[at] ^= 1 << bit;
    const place = `bit ${bit} of byte ${at}`;
    const anyCommand = () => random.pick([...UNLOCKING, 'list']);
    yield { kind: 'flips', place, bytes: flipped, args: anyCommand(), statuses: [DAMAGED] };
    yield {
      kind: 'truncations',
      place: `${at} bytes`,
      bytes: whole.subarray(0, at),
      args: anyCommand(),
      statuses: [DAMAGED],
    };
    // The checksum catches all of those. With it made right, only the keys can.
    const forged = withRightChecksum(flipped);
    if (forged.equals(whole)) continue;
    const statuses = at < whole.indexOf('\n', whole.indexOf('header')) ? [DAMAGED, WRONG_PASSPHRASE] : [DAMAGED];
    yield { kind: 'flips with a right checksum', place, bytes: forged, args: random.pick(UNLOCKING), statuses };
  }
}

export async function damage(tally) {
  const original = await new Home().seed({ KEY: VALUE });
  const whole = readFileSync(original.vaultFile);
  tally.check((await original.ok('get KEY')) === VALUE, 'the whole vault gives a wrong value');
  tally.count('bytes', whole.length);
  const homes = [];
  await inParallel([...casesFor(whole)], async ({ kind, place, bytes, args, statuses }, lane) => {
    const home = (homes[lane] ??= await new Home().seed({}));
    writeFileSync(home.vaultFile, bytes);
    const result = await home.tvault(args);
    const isRefused = (args.startsWith('run') ? [WRAPPER_FAILED] : statuses).includes(result.status);
    const isExplained = /damaged|newer format|Wrong passphrase/.test(result.stderr) && !showsCrash(result.stderr);
    const label = `${kind}, ${place}, ${args}`;
    tally.check(isRefused && isExplained && result.stdout === '', `${label}: ${outcomeOf(result)}`);
    tally.check(readFileSync(home.vaultFile).equals(bytes), `${label}: the damaged file was written to`);
    tally.count(kind);
  });
}
