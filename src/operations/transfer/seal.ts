import { errors, tvault } from '../../errors.js';
import { encodeSealed, type SealedSecret } from '../../formats/sealed.js';
import { rulesOf } from '../../vault/records.js';
import { type Context, NeedsValues } from '../context.js';
import { isUseOnlyUnder } from '../gate/policy.js';
import { requireInert, runsCode } from '../items/code-names.js';
import { isRevealable, requireRevealable, requireShowable } from '../items/exposure.js';
import { itemsOf, requireProject } from '../items/lookup.js';
import { valueOf } from '../items/references.js';
import { hasSelectors, select, type Selectors } from '../items/selection.js';
import type { Replaced } from './resealing.js';

export interface Sealed {
  /** The armored age file. */
  readonly sealed: string;
  readonly recipients: readonly string[];
  readonly names: string[];
  /** Names that no sealed file may set. */
  readonly left_out: string[];
  /** Personal overrides, which are sealed only by name. */
  readonly local: string[];
}

/** It encrypts here, so that the caller never has the values. With no recipients given, they are the project's. */
export function sealValues(
  context: Context,
  input: Selectors & { recipients: readonly string[]; replaced?: Replaced },
): NeedsValues<Promise<Sealed>> {
  const { contents, project, policy } = context;
  const trusted = requireProject(contents, project).recipients ?? [];
  const recipients = [...new Set(input.recipients.length > 0 ? input.recipients : trusted)];
  if (recipients.length === 0)
    throw errors.usage(`Project ${project} has no recipients.`, tvault`projects share RECIPIENT`);

  const named = new Set(select(itemsOf(contents, project), project, { only: input.only }).keys());
  const selected = [...select(itemsOf(contents, project), project, input)];
  const local = selected.flatMap(([name, { record }]) =>
    record.local && !(input.only?.length && named.has(name)) ? name : [],
  );
  const chosen = selected.filter(([name]) => !local.includes(name));
  const items = chosen.map(([, item]) => item);
  requireRevealable(
    items.filter(({ record }) => isUseOnlyUnder(policy, record.name)),
    policy,
  );
  const guarded = items.flatMap(({ record }) => (isRevealable(record.exposure) ? [] : record.name));
  if (guarded.length > 0 && !recipients.every((recipient) => trusted.includes(recipient))) {
    const message = `${guarded.join(', ')} can be sealed only to the recipients of project ${project}, being use-only or brokered.`;
    throw errors.denied(message, tvault`projects share RECIPIENT`, { names: guarded });
  }

  // A recipient of the caller's own choice may well be the caller.
  const strangers = recipients.filter((recipient) => !trusted.includes(recipient));
  if (strangers.length > 0) requireShowable(context, items, `, by sealing to ${strangers.join(', ')}`);

  return new NeedsValues(items, async () => {
    const left_out: string[] = [];
    const secrets: SealedSecret[] = [];
    for (const [name, item] of chosen) {
      const { project: holder, record } = item;
      const value = valueOf(context, item);
      if (hasSelectors(input)) requireInert(name, value, 'a sealed file');
      if (runsCode(name, value)) {
        left_out.push(name);
        continue;
      }
      context.touch(holder, record.name);
      secrets.push({ name, value, exposure: record.exposure, description: record.description, ...rulesOf(record) });
    }
    if (input.replaced) {
      const next = { recipients, chosen: new Map(chosen), local, areRecipientsGiven: input.recipients.length > 0 };
      await (await import('./resealing.js')).requireNothingLost(context, input.replaced, next);
    }
    const sealed = await (await import('../../formats/age.js')).encryptTo(recipients, encodeSealed(secrets));
    return { sealed, recipients, names: secrets.map(({ name }) => name), left_out, local };
  });
}
