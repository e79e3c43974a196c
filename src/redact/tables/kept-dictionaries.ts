// A process that stays, as the unlock agent does, keeps the dictionaries that it made last. The next command then starts at once.
import { Analyser } from '../analysis/analysis.js';
import type { Secret } from '../secret.js';
import { finish } from '../work.js';
import { type Dictionary, dictionaryOf } from './dictionary.js';

const MOST_KEPT = 8;
/** A dictionary of more values than this is too slow to make afresh for each choice of a few of them. */
const MANY = 300;

/** The latest first. */
let kept: { readonly madeOf: readonly unknown[]; readonly dictionary: Dictionary }[] = [];

export function keptDictionariesFor(secrets: readonly Secret[], shown: readonly string[]): Dictionary[] {
  const given = secrets.filter(({ isGiven }) => isGiven);
  if (secrets.length - given.length < Math.max(MANY, given.length)) return [keptDictionaryOf(secrets, shown)];
  // One dictionary of whole values serves every such choice. A given one with several lines stays out: it would delay each line.
  const wholes = secrets.flatMap((secret) =>
    !secret.isGiven ? secret : /[\r\n]/.test(secret.value) ? [] : { ...secret, value: secret.value, isGiven: false },
  );
  return [keptDictionaryOf(given, shown), keptDictionaryOf(wholes, [])];
}

let guardedAnalyser: Analyser | undefined;

/** For values that never leave this process. Nor does its seed: with that, a caller could aim at single hashes. */
export function guardedDictionaryOf(secrets: readonly Secret[], shown: readonly string[] = []): Dictionary {
  guardedAnalyser ??= new Analyser(process.getBuiltinModule('node:crypto').randomInt(2 ** 48 - 1));
  return keptDictionaryOf(secrets, shown, guardedAnalyser);
}

function keptDictionaryOf(secrets: readonly Secret[], shown: readonly string[], analyser?: Analyser): Dictionary {
  const madeOf: unknown[] = [analyser, shown.length, ...shown];
  for (const secret of secrets) madeOf.push(secret.name, secret.isGiven, secret.key ?? secret.value);
  const found = kept.find(
    (each) => each.madeOf.length === madeOf.length && each.madeOf.every((part, at) => part === madeOf[at]),
  ) ?? { madeOf, dictionary: finish(dictionaryOf(secrets, shown, analyser)) };
  kept = [found, ...kept.filter((each) => each !== found)].slice(0, MOST_KEPT);
  return found.dictionary;
}
