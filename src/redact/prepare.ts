// Turns secrets into what a search needs. The unlock agent does this once for each value, and keeps the result.
import { isEverydayValue, isHiddenOnlyAsToken, MIN_HIDDEN_LENGTH } from '../guess/hiding.js';
import { FIELDS, Fingerprinter, IS_INNER, IS_TOKEN, OWNER } from './fingerprints.js';
import { encodedForms, textForms } from './forms.js';
import { partsOf, withoutShown } from './parts.js';
import type { Part, Prepared, Secret } from './secret.js';
import { View } from './view.js';

/** Of a value's start, as much as can come before its first piece is complete. */
export const START_LENGTH = 64;

const LONG_FORM = 4096;

interface Analysis {
  readonly fingerprints: Int32Array;
  readonly parts: readonly Part[];
  readonly starts: readonly string[];
  readonly leads: string;
  readonly spansLines: boolean;
}

/** It is never shown, and no hash that it keys is, so this generator is good enough. */
export const OWN_SEED = Math.floor(Math.random() * 2 ** 52);

const kept = { given: new WeakMap<object, Analysis>(), notGiven: new WeakMap<object, Analysis>() };

/** Work that can be done in slices: it yields wherever it may be interrupted. */
export type Work<Result> = Generator<void, Result>;

export function finish<Result>(work: Work<Result>): Result {
  for (let step = work.next(); ; step = work.next()) if (step.done) return step.value;
}

export function* prepare(secrets: readonly Secret[], shown: readonly string[] = [], seed = OWN_SEED): Work<Prepared> {
  const fingerprinter = new Fingerprinter(seed);
  const analyses: Analysis[] = [];
  for (const secret of secrets) {
    const [cache, key] = [secret.isGiven ? kept.given : kept.notGiven, seed === OWN_SEED ? secret.key : undefined];
    let analysis = key && cache.get(key);
    if (!analysis) {
      analysis = yield* analyse(secret, fingerprinter);
      if (key) cache.set(key, analysis);
    }
    analyses.push(analysis);
  }
  yield;
  const records = new Int32Array(analyses.reduce((sum, { fingerprints }) => sum + fingerprints.length, 0));
  for (let owner = 0, at = 0; owner < analyses.length; owner++) {
    records.set(analyses[owner]!.fingerprints, at);
    for (const end = at + analyses[owner]!.fingerprints.length; at < end; at += FIELDS) records[at + OWNER] = owner;
  }
  return {
    seed,
    names: secrets.map(({ name }) => name),
    fingerprints: Buffer.from(records.buffer).toString('base64'),
    parts: withoutShown(
      analyses.flatMap(({ parts }, owner) => parts.map((part) => ({ ...part, owner }))),
      shown,
    ),
    leads: analyses.map(({ leads }) => leads).join(''),
    starts: analyses.flatMap(({ starts }) => starts),
    spansLines: analyses.some(({ spansLines }) => spansLines),
  };
}

function* analyse({ value, isGiven = false, everywhere }: Secret, fingerprinter: Fingerprinter): Work<Analysis> {
  if (Buffer.byteLength(value) < MIN_HIDDEN_LENGTH || isEverydayValue(value))
    return { fingerprints: new Int32Array(0), parts: [], starts: [], leads: '', spansLines: false };
  const records: number[] = [];
  let leads = '';
  const isOneLine = !/[\r\n]/.test(value.trim());
  const { parts, credentials, lines } = isGiven ? partsOf(value) : { parts: [], credentials: [], lines: [] };
  function* add(text: string, flags: number, isEncoded: boolean): Work<void> {
    const asToken = !everywhere && isHiddenOnlyAsToken(text.trim()) && !/[\r\n]/.test(text.trim()) ? IS_TOKEN : 0;
    const share = anchorShareOf(text);
    for (const form of textForms(text)) leads += fingerprinter.add(records, form, flags | asToken, isGiven, share);
    yield;
    for (const form of isEncoded ? encodedForms(text) : []) {
      leads += fingerprinter.add(records, form, flags, isGiven, share);
      if (form.length > LONG_FORM) yield;
    }
  }
  yield* add(value, 0, true);
  for (const credential of credentials) yield* add(credential, IS_INNER, true);
  for (const line of lines) yield* add(line, IS_INNER, false);
  const starts = (isGiven ? [value, ...credentials] : []).map((text) =>
    View.of(Buffer.from(text.trim().slice(0, START_LENGTH)).toString('latin1')),
  );
  const spansLines = !isOneLine && parts.length + lines.length === 0;
  return { fingerprints: Int32Array.from(records), parts, starts, leads: isGiven ? leads : '', spansLines };
}

/** An anchor goes at the end of the longest run of letters and digits: that is what others do not share, or know. */
function anchorShareOf(value: string): number {
  let [longest, end] = [0, value.length];
  for (const { 0: run, index } of value.slice(-4096).matchAll(/[A-Za-z\d+/_-]{12,}/g)) {
    const weight = /\d/.test(run) ? 2 * run.length : run.length;
    if (weight >= longest) [longest, end] = [weight, Math.max(0, value.length - 4096) + index + run.length];
  }
  return end / value.length;
}
