// An item is a value or a credential file: a name in a project, with numbered versions and an exposure. This file is the
// one way that a new version gets in. lookup.ts finds items, history.ts reads and removes them, and exposure.ts says
// what may be revealed and what counts as loosening.
import { errors } from '../../errors.js';
import { type Item, type ItemRecord, type Kind, rulesOf } from '../../vault/records.js';
import type { Context } from '../context.js';
import { requireKeysAllowed, requireNotKept } from '../gate/policy.js';
import { type ItemSummary, summarize } from './catalog.js';
import { requireInert } from './code-names.js';
import { checkDescription, isGuardedFrom, requireUnquoted } from './descriptions.js';
import { type Protection, requireRightToLoosen } from './exposure.js';
import { findItem, predecessorOf } from './lookup.js';
import { requireRightToRefer } from './references.js';
import { requireNoLooserTwin } from './twins.js';
import { checkValue, MAX_FILE_BYTES } from './validate.js';

export interface NewVersion extends Pick<ItemRecord, 'name' | 'ref' | 'variable' | 'expires_at' | 'login'> {
  readonly kind: Kind;
  /** Text for a value, and bytes for a file. For a reference it is the URI. */
  readonly content: string | Buffer;
  /** Left as it is when absent; empty removes it. */
  readonly description?: string;
  /** A personal override stays one when absent. */
  readonly local?: boolean;
  /** It is a copy of a value that the caller must learn no part of. */
  readonly isGuarded?: boolean;
}

export interface Stored extends ItemSummary {
  readonly created: boolean;
  readonly guessed_plain?: boolean;
  /** It is not plain, but its value is a literal or a stock placeholder, which is never hidden. */
  readonly too_common_to_hide?: boolean;
}

const UNREMARKABLE = { guessed_plain: false, too_common_to_hide: false };

/** Checks that the caller may store this, and stores it. */
export function storeVersion(context: Context, next: NewVersion, protection: Protection): Stored {
  const { contents, project, policy } = context;
  const { kind, name, content } = next;
  context.touch(project, name, kind);
  requireKeysAllowed(policy, [name]);
  if (typeof content === 'string') checkValue(name, content);
  else if (content.length > MAX_FILE_BYTES)
    throw errors.invalid_input(`${name} is too large: the limit is 1 MiB.`, 'Store only the credential.');
  if (policy && typeof content === 'string') requireInert(name, content, 'an MCP client');
  const previous = predecessorOf(contents, project, name, kind);
  requireNotKept(policy, findItem(contents, project, name, kind)?.record);
  requireRightToLoosen(context, previous, protection, kind);
  requireNoLooserTwin(context, next, protection);
  requireRightToRefer(
    context,
    name,
    next,
    previous && contents.unrestricted(() => findItem(contents, project, name, kind))?.record,
  );
  checkDescription(context, name, next.description);
  const description = next.description ?? (previous && findItem(contents, project, name, kind))?.record.description;
  const isPublic = next.ref !== undefined || (kind === 'file' && protection.exposure === 'plain');
  if (description && !isPublic) requireUnquoted(name, description, content, next.isGuarded ?? false);
  return putVersion(context, next, protection, description);
}

/** It becomes the next version, and the one before goes into the history. Nothing is checked. */
export function putVersion(context: Context, next: NewVersion, protection: Protection, description?: string): Stored {
  const { contents, keys, project, now } = context;
  const { kind, name } = next;
  const current = contents.item(project, name, kind);
  const last = current ?? contents.deletedItem(project, name, kind);
  const version = (last?.version ?? 0) + 1;
  const record: ItemRecord = {
    name,
    version,
    exposure: protection.exposure,
    ...rulesOf(protection),
    ref: next.ref,
    variable: next.variable,
    expires_at: next.expires_at,
    login: next.login,
    local: (next.local ?? current?.local) || undefined,
    description: description || undefined,
    created_at: current?.created_at ?? now,
    updated_at: now,
    value: keys.encrypt(kind, project, name, version, next.content),
  };
  if (last) contents.addToHistory({ kind, project, record: last });
  contents.putItem({ kind, project, record });
  // Not a spread, which takes a fifth of a large import's time.
  return Object.assign(summarize({ kind, project, record }), { created: !current }, kind === 'value' && UNREMARKABLE);
}

/** What would store this version again, here or in another project. */
export function copyOf(context: Context, item: Item): NewVersion {
  const { kind, project, record } = item;
  const { contents, keys } = context;
  const content = kind === 'file' ? keys.decrypt(item) : keys.decryptText(item);
  const last = contents.item(project, record.name, kind) ?? record;
  const isGuarded = isGuardedFrom(context, record) || isGuardedFrom(context, last);
  const { name, ref, variable, expires_at, login, local = false } = record;
  return { kind, name, content, ref, variable, expires_at, login, local, isGuarded };
}
