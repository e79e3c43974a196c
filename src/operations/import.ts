import { TvaultError } from '../errors.js';
import { isStricter } from '../vault/records.js';
import type { Context } from './context.js';
import { isTooShortToHide, protectionFor } from './exposure.js';
import { findSecret, predecessorOf } from './lookup.js';
import { type Details, storeVersion } from './secrets.js';
import { checkName } from './validate.js';

export interface ImportInput {
  readonly entries: readonly (readonly [
    name: string,
    value: string,
    sealedAs?: Pick<Details, 'exposure' | 'description'>,
  ])[];
  readonly overwrite: boolean;
  readonly useOnly: boolean;
}

export type ImportReport = Record<'created' | 'changed' | 'unchanged' | 'skipped' | 'plain', string[]>;

export function importValues(context: Context, { entries, overwrite, useOnly }: ImportInput): ImportReport {
  const { contents, keys, project } = context;
  const report: ImportReport = { created: [], changed: [], unchanged: [], skipped: [], plain: [] };
  for (const [name, value, sealedAs] of entries) {
    const found = findSecret(contents, project, checkName(name));
    if (found) context.touch(project, name);
    const isOwn = found?.project === project;
    const isSame = found !== undefined && keys.openValue(found.project, found.record) === value;
    if (isOwn && !isSame && !overwrite) {
      report.skipped.push(name);
      continue;
    }
    const previous = predecessorOf(contents, project, name);
    if (previous && previous.exposure !== 'plain' && isTooShortToHide(value)) {
      const message = `${name} is ${previous.exposure} in the vault, and the file's value is empty or too short to hide.`;
      throw new TvaultError('invalid_input', message, `Fill in ${name}, or take it out of the file.`, [name]);
    }
    let protection = isSame && sealedAs ? found.record : protectionFor(name, value, undefined, previous);
    // A sealed file can tighten a secret, and keep a new setting plain until it is replaced. It cannot loosen one.
    if (sealedAs?.exposure === 'plain' && !previous) protection = { exposure: 'plain', guessed: true };
    else if (sealedAs?.exposure && isStricter(sealedAs.exposure, protection.exposure))
      protection = { exposure: sealedAs.exposure };
    // A file mixes secrets with settings, and hiding `true` would wreck ordinary output.
    if (useOnly && protection.exposure === 'secret') protection = { exposure: 'use-only' };
    if (isSame && !isStricter(protection.exposure, found.record.exposure)) {
      report.unchanged.push(name);
      continue;
    }
    storeVersion(
      context,
      { name, value, description: previous?.description ? undefined : sealedAs?.description },
      protection,
    );
    report[isOwn ? 'changed' : 'created'].push(name);
    if (protection.exposure === 'plain') report.plain.push(name);
  }
  return report;
}
