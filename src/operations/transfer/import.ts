// This folder moves values in and out of the vault in bulk: as plain text, or sealed to age recipients.
// This file stores an import, and decides each value's exposure.
import { errors } from '../../errors.js';
import { isTooCommonToHide, isTooShortToHide } from '../../guess/hiding.js';
import { looksLikeSetting } from '../../guess/index.js';
import type { Context } from '../context.js';
import { isUseOnlyUnder, requireKeysAllowed } from '../gate/policy.js';
import type { Details } from '../items/changes.js';
import {
  isLooser,
  isRevealable,
  type Protection,
  protectionAsked,
  protectionFor,
  strictestOf,
} from '../items/exposure.js';
import { findItem, predecessorOf } from '../items/lookup.js';
import { storeVersion } from '../items/store.js';
import { checkName } from '../items/validate.js';
import { plainValuesOf } from '../use/hiding.js';

/** What is known of a value besides: how it was sealed, or which variables were expanded into it. */
type Origin = Omit<Details, 'name'> & { readonly uses?: readonly string[] };

export type ImportEntry = readonly [name: string, value: string, origin?: Origin];

export interface ImportInput {
  readonly entries: readonly ImportEntry[];
  readonly overwrite: boolean;
  readonly useOnly: boolean;
  /** The names that the caller has sorted, in place of the guess. */
  readonly plain?: readonly string[];
  readonly secret?: readonly string[];
}

/** Each name is in one of the first four lists and, unless it was skipped, in one of the last three. */
export type ImportReport = Record<
  'created' | 'changed' | 'unchanged' | 'skipped' | 'hidden' | 'plain' | 'too_common_to_hide',
  string[]
>;

export function importValues(context: Context, input: ImportInput): ImportReport {
  const { contents, keys, project } = context;
  const report: ImportReport = {
    created: [],
    changed: [],
    unchanged: [],
    skipped: [],
    hidden: [],
    plain: [],
    too_common_to_hide: [],
  };
  const hidden: ImportEntry[] = [];
  for (const entry of input.entries) {
    const [name, value, origin] = entry;
    requireKeysAllowed(context.policy, [name, ...(origin?.uses ?? [])]);
    const found = findItem(contents, project, checkName(name));
    if (found) context.touch(project, name);
    const isOwn = found?.project === project;
    const same = found && !found.record.ref && keys.decryptText(found) === value ? found.record : undefined;
    if (isOwn && !same && !input.overwrite) {
      report.skipped.push(name);
      continue;
    }
    const previous = predecessorOf(contents, project, name);
    const protection = protectionOf(context, input, entry, previous, same);
    const isUnchanged = same && !isLooser(same, protection) && !isLooser(protection, same);
    const description = previous?.description ? undefined : origin?.description;
    if (!isUnchanged)
      storeVersion(context, { kind: 'value', name, content: value, description, local: origin?.local }, protection);
    report[isUnchanged ? 'unchanged' : isOwn ? 'changed' : 'created'].push(name);
    if (protection.exposure === 'plain') report.plain.push(name);
    else hidden.push(entry);
  }
  const shown = plainValuesOf(context);
  for (const [name, value] of hidden)
    report[isTooCommonToHide(value, shown) ? 'too_common_to_hide' : 'hidden'].push(name);
  return report;
}

/** `same` is the protection of a secret that has this very value. */
function protectionOf(
  { contents, project, policy }: Context,
  { useOnly, plain, secret }: ImportInput,
  [name, value, origin]: ImportEntry,
  previous?: Protection,
  same?: Protection,
): Protection {
  const used = origin?.uses?.map(
    (each) => [each, predecessorOf(contents, project, each)?.exposure ?? 'secret'] as const,
  );
  // A URL built from a use-only password must not be a way to read it.
  const isBuiltFromUseOnly =
    used !== undefined &&
    !isTooShortToHide(value) &&
    used.some(([each, exposure]) => !isRevealable(exposure) || (exposure !== 'plain' && isUseOnlyUnder(policy, each)));
  if (plain?.includes(name) && !isBuiltFromUseOnly) return { exposure: 'plain' };

  const wasProtected = previous !== undefined && previous.exposure !== 'plain';
  if (wasProtected && isTooShortToHide(value)) {
    const message = `${name} is ${previous.exposure} in the vault, and the file's value is empty or too short to hide.`;
    throw errors.invalid_input(message, `Fill in ${name}, or take it out of the file.`, { names: [name] });
  }
  let protection: Protection;
  if (wasProtected) protection = protectionFor(name, value, undefined, previous);
  else if (secret?.includes(name)) protection = protectionFor(name, value, 'secret');
  // A sealed file can keep a new setting plain. It cannot loosen a secret, or vouch for a new value.
  else if (same || (origin?.exposure === 'plain' && !previous)) protection = { exposure: 'plain' };
  else protection = { exposure: looksLikeSetting(name, value) ? 'plain' : 'secret' };

  if (origin?.exposure && origin.exposure !== 'plain')
    protection = strictestOf(name, value, [protection, protectionAsked(name, value, origin)]);
  const becomesUseOnly = isBuiltFromUseOnly || (useOnly && protection.exposure === 'secret');
  return becomesUseOnly && isRevealable(protection.exposure) ? { exposure: 'use-only' } : protection;
}
