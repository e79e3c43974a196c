import { TvaultError } from '../errors.js';
import type { Context } from './context.js';
import { isLooser, isRevealable, isTooShortToHide, protectionAsked, protectionFor, strictestOf } from './exposure.js';
import { findSecret, predecessorOf } from './lookup.js';
import { isUseOnlyUnder } from './policy.js';
import { type Details, storeVersion } from './secrets.js';
import { checkName } from './validate.js';

/** What is known of a value besides: how it was sealed, or which variables were expanded into it. */
type Origin = Omit<Details, 'name'> & { readonly uses?: readonly string[] };

export type ImportEntry = readonly [name: string, value: string, origin?: Origin];

export interface ImportInput {
  readonly entries: readonly ImportEntry[];
  readonly overwrite: boolean;
  readonly useOnly: boolean;
}

export type ImportReport = Record<'created' | 'changed' | 'unchanged' | 'skipped' | 'plain', string[]>;

export function importValues(context: Context, { entries, overwrite, useOnly }: ImportInput): ImportReport {
  const { contents, keys, project } = context;
  const report: ImportReport = { created: [], changed: [], unchanged: [], skipped: [], plain: [] };
  const isUseOnly = (name: string): boolean => {
    const exposure = predecessorOf(contents, project, name)?.exposure ?? 'secret';
    return !isRevealable(exposure) || (exposure !== 'plain' && isUseOnlyUnder(context.policy, name));
  };
  for (const [name, value, origin] of entries) {
    const found = findSecret(contents, project, checkName(name));
    if (found) context.touch(project, name);
    const isOwn = found?.project === project;
    const isSame = found !== undefined && !found.record.ref && keys.openValue(found.project, found.record) === value;
    if (isOwn && !isSame && !overwrite) {
      report.skipped.push(name);
      continue;
    }
    const previous = predecessorOf(contents, project, name);
    if (previous && previous.exposure !== 'plain' && isTooShortToHide(value)) {
      const message = `${name} is ${previous.exposure} in the vault, and the file's value is empty or too short to hide.`;
      throw new TvaultError('invalid_input', message, `Fill in ${name}, or take it out of the file.`, [name]);
    }
    let protection = isSame && origin?.exposure ? found.record : protectionFor(name, value, undefined, previous);
    // A sealed file can tighten a secret, and keep a new setting plain until it is replaced. It cannot loosen one.
    if (origin?.exposure === 'plain' && !previous) protection = { exposure: 'plain', guessed: true };
    else if (origin?.exposure && origin.exposure !== 'plain')
      protection = strictestOf(name, value, [protection, protectionAsked(name, value, origin)]);
    // A file mixes secrets with settings, and hiding `true` would wreck ordinary output.
    if (useOnly && protection.exposure === 'secret') protection = { exposure: 'use-only' };
    // A URL built from a use-only password must not be a way to read it.
    if (origin?.uses?.some(isUseOnly) && isRevealable(protection.exposure) && !isTooShortToHide(value))
      protection = { exposure: 'use-only' };
    if (isSame && !isLooser(found.record, protection)) {
      report.unchanged.push(name);
      continue;
    }
    storeVersion(
      context,
      { name, value, description: previous?.description ? undefined : origin?.description },
      protection,
    );
    report[isOwn ? 'changed' : 'created'].push(name);
    if (protection.exposure === 'plain') report.plain.push(name);
  }
  return report;
}
