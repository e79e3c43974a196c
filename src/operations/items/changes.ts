// The operations that store an item, or change how it is described and protected.
import { randomInt } from 'node:crypto';
import { changedSshRules } from '../../broker/rules.js';
import { errors, inShell } from '../../errors.js';
import { isTooCommonToHide } from '../../guess/hiding.js';
import { parseUri } from '../../sources/uri.js';
import { type Exposure, hasRules, type Item, type ItemRecord, type Rules } from '../../vault/records.js';
import type { Context } from '../context.js';
import { plainValuesOf } from '../use/hiding.js';
import { type ItemSummary, summarize } from './catalog.js';
import { type Charset, CHARSETS } from './charsets.js';
import { checkDescription, isGuardedFrom, requireUnquoted } from './descriptions.js';
import {
  isLooser,
  isRevealable,
  NO_PROTECTION,
  protectionAsked,
  requireRightToLoosen,
  requireShowable,
} from './exposure.js';
import { findItem, predecessorOf, requireItem, requireOwn } from './lookup.js';
import { type Named, namesChosen } from './selection.js';
import { type Stored, storeVersion } from './store.js';
import { itemsByValue } from './twins.js';
import { requireBrokerable } from './unbrokerable.js';
import { checkItemName, checkName } from './validate.js';

export interface Details extends Rules {
  readonly name: string;
  /** Left as it is when absent; empty removes it. */
  readonly description?: string;
  readonly exposure?: Exposure;
  /** Whether it is a personal override. Left as it is when absent. */
  readonly local?: boolean;
}

export function setValue(
  context: Context,
  input: Details & { value: string; ref?: string; onlyIfNew?: boolean },
): Stored {
  const { contents, project } = context;
  const { name, value, ref, description } = input;
  if (ref !== undefined) parseUri(ref);
  if (input.hosts) requireBrokerable(checkName(name), value, input.hosts);
  if (input.onlyIfNew && findItem(contents, project, name))
    throw errors.exists(`There is already a secret ${name}.`, 'Replace its value, or choose another name.');
  const protection = protectionAsked(name, value, input, predecessorOf(contents, project, checkName(name)));
  const next = { kind: 'value', name, content: value, ref, description, local: input.local } as const;
  // A reference's URI says nothing about the value behind it.
  const isGuessed = protection.exposure === 'plain' && input.exposure === undefined;
  if (isGuessed && ref !== undefined) return storeVersion(context, next, { exposure: 'secret' });
  const stored = storeVersion(context, next, protection);
  const too_common_to_hide = stored.exposure !== 'plain' && isTooCommonToHide(value, plainValuesOf(context));
  return { ...stored, guessed_plain: isGuessed, too_common_to_hide };
}

export function generateValue(context: Context, input: Details & { length: number; charset: Charset }): Stored {
  const { length, charset, ...details } = input;
  if (!Number.isInteger(length) || length < 4 || length > 4096)
    throw errors.invalid_input('The length must be from 4 to 4096.', 'Give one in that range, such as 32.');
  const alphabet = CHARSETS[charset];
  const value = Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join('');
  const current = predecessorOf(context.contents, context.project, input.name)?.exposure;
  const exposure = input.exposure ?? (current === undefined || current === 'plain' ? 'secret' : current);
  return setValue(context, { ...details, exposure, value });
}

/** The bytes come as base64. The variable stays as it is when absent, and an empty one is removed. */
export function addFile(context: Context, input: Details & { content: string; variable?: string }): Stored {
  const name = checkItemName(input.name, 'file');
  const previous = predecessorOf(context.contents, context.project, name, 'file');
  // As with a value, being plain does not carry over to new contents.
  const kept = previous && !isRevealable(previous.exposure) ? previous.exposure : 'secret';
  const { variable = previous?.variable, exposure = hasRules(input) ? 'brokered' : kept, description } = input;
  const rules = exposure === 'brokered' ? changedSshRules(input, previous) : {};
  if (variable === 'HOME' || variable === 'PATH')
    throw errors.usage(`${variable} cannot name a file.`, inShell('Give --env another variable.'));
  const file = { kind: 'file', name, content: Buffer.from(input.content, 'base64'), description } as const;
  return storeVersion(
    context,
    { ...file, variable: variable ? checkName(variable) : undefined },
    { exposure, ...rules },
  );
}

/** `looser_copies` are PROJECT/NAME: brokered secrets with the same value that allow more. */
type Edited = ItemSummary & { readonly looser_copies?: string[] };

/** All or nothing. */
export function editValues(context: Context, input: Named & Omit<Details, 'name'>): Edited[] {
  const edited = namesChosen(context, input).map((name) => editValue(context, { ...input, name }));
  const brokered = hasRules(input) ? itemsByValue(context, 'brokered') : undefined;
  return edited.map((item) => {
    const looser =
      brokered?.get(context.keys.decryptText(item))?.filter((twin) => isLooser(twin.record, item.record)) ?? [];
    const looser_copies = looser.map(({ project, record }) => `${project}/${record.name}`);
    return { ...summarize(item), looser_copies: looser.length > 0 ? looser_copies : undefined };
  });
}

export function editValue(context: Context, input: Details): Item {
  const { contents, keys, project, now } = context;
  const { name, exposure } = input;
  const item = requireOwn(requireItem(contents, project, name), project);
  const { record: current } = item;
  context.touch(project, name);
  const value = keys.decryptText(item);
  if (input.hosts && current.exposure !== 'brokered') requireBrokerable(name, value, input.hosts);
  const changesProtection = exposure !== undefined || hasRules(input);
  const record: ItemRecord = {
    ...current,
    ...(changesProtection && { ...NO_PROTECTION, ...protectionAsked(name, value, input, current) }),
    description: (input.description ?? current.description) || undefined,
    local: (input.local ?? current.local) || undefined,
    updated_at: now,
  };
  if (current.local && !record.local && !isRevealable(current.exposure))
    context.needsPerson({ what: `Share ${name}, which is your own, with the project's recipients` });
  checkDescription(context, name, input.description);
  if (record.description && !record.ref)
    requireUnquoted(name, record.description, value, isGuardedFrom(context, current));
  requireRightToLoosen(context, current, record);
  if (record.exposure === 'plain' && current.exposure === 'secret')
    requireShowable(context, [item], ', by making it plain');
  contents.putItem({ ...item, record });
  return { ...item, record };
}
