// Versions, deletion and its undoing.
import { errors, inShell, ledBy, tvault } from '../../errors.js';
import { DAY_MS } from '../../formats/time.js';
import { isTooShortToHide } from '../../guess/hiding.js';
import { didYouMean } from '../../names.js';
import { changesOf } from '../../vault/ancestry.js';
import type { Contents } from '../../vault/contents.js';
import { type Item, type Kind, KINDS } from '../../vault/records.js';
import { type Context, NeedsValues } from '../context.js';
import { requireNotKept } from '../gate/policy.js';
import { requireNoNewRecipient } from '../projects/recipients.js';
import { type ItemSummary, summarize, versionsOf } from './catalog.js';
import { unlessItQuotes } from './descriptions.js';
import {
  isRevealable,
  needFor,
  NO_PROTECTION,
  requireRightToLoosen,
  requireShowable,
  strictestOf,
} from './exposure.js';
import { findItem, requireItem, requireItemOrDeleted, requireOwn, subjectOf } from './lookup.js';
import { requireRightToRefer, valueOf } from './references.js';
import { type Named, namesChosen } from './selection.js';
import { copyOf, type Stored, storeVersion } from './store.js';
import { checkName } from './validate.js';

const UNDELETE_MS = 30 * DAY_MS;
const CONFIRMATION_MS = 7 * DAY_MS;

interface Wanted {
  readonly name: string;
  readonly version?: number;
}

export function getValue(context: Context, wanted: Wanted): NeedsValues<{ value: string; version: number }> {
  const item = versionToReveal(context, wanted, 'value');
  return new NeedsValues([item], () => ({ value: valueOf(context, item), version: item.record.version }));
}

/** Bytes travel as base64. `replacing` is what the file that it will be written over holds. */
export function getFile(
  context: Context,
  input: Wanted & { replacing?: string },
): { content: string; version: number } {
  const { contents, keys, project } = context;
  const item = versionToReveal(context, input, 'file');
  const versions = input.replacing ? versionsOf(contents, requireItem(contents, project, input.name, 'file')) : [];
  if (input.replacing && !versions.some((each) => keys.decrypt(each).toString('base64') === input.replacing)) {
    const message = `The output file is no version of ${input.name}, and what it holds would be lost.`;
    throw errors.exists(message, inShell('Give another path, or add --force.'));
  }
  return { content: keys.decrypt(item).toString('base64'), version: item.record.version };
}

function versionToReveal(context: Context, { name, version }: Wanted, kind: Kind): Item {
  const { contents, project, touch } = context;
  const last = requireItem(contents, project, name, kind);
  touch(last.project, name, kind);
  const item = version === undefined ? last : earlierVersion(contents, last, version);
  requireShowable(context, [item]);
  return item;
}

/** The operation that stores an earlier version again. For a file, that also brings back one that was removed. */
export const rollingBack =
  (kind: Kind) =>
  (context: Context, { name, version }: Required<Wanted>): Stored => {
    const { contents, project } = context;
    const last = (kind === 'file' ? requireItemOrDeleted : requireItem)(contents, project, name, kind);
    const old = earlierVersion(contents, requireOwn(last, project), version);
    const { exposure } = old.record;
    const copy = copyOf(context, old);
    if (typeof copy.content === 'string' && exposure !== 'plain' && isTooShortToHide(copy.content)) {
      const message = `Version ${version} of ${name} is too short to hide, and ${name} has been ${exposure} since.`;
      throw errors.invalid_input(message, ledBy('Store the value again', tvault`set ${name} --plain`));
    }
    const replaced = findItem(contents, project, name, kind) ?? old;
    const protection = strictestOf(name, copy.content, [old.record, replaced.record]);
    if (protection.hosts?.length === 0)
      throw errors.denied(
        `Version ${version} of ${name} and the one in use have no host in common.`,
        tvault`file add KEY --host HOST`,
      );
    const description = kind === 'file' ? unlessItQuotes(context, old.record.description, copy.content) : undefined;
    return storeVersion(context, { ...copy, description }, protection);
  };

/** A version is as protected as the strictest one since: they may well hold the same value. */
function earlierVersion(contents: Contents, last: Item, version: number): Item {
  const { name } = last.record;
  const since = versionsOf(contents, last).flatMap(({ record }) => (record.version >= version ? record : []));
  if (since[0]?.version === version)
    return { ...last, record: { ...since[0], ...NO_PROTECTION, ...strictestOf(name, undefined, since) } };
  const remedy = last.kind === 'file' ? tvault`file history ${name}` : tvault`history ${name}`;
  throw errors.not_found(`${name} has no version ${version}.`, remedy, subjectOf(name, last.kind));
}

export interface Deleted {
  readonly name: string;
  readonly project: string;
  readonly deleted: true;
  readonly purged: boolean;
  /** The project whose value applies now that this override has gone. */
  readonly now_inherited_from: string | null;
}

export const deleteValues = (context: Context, chosen: Named): Deleted[] =>
  namesChosen(context, chosen).map((name) => removeValue(context, name, false));

export const purgeValues = (context: Context, chosen: Named): Deleted[] =>
  namesChosen(context, chosen, { orDeleted: true }).map((name) => removeValue(context, name, true));

function removeValue(context: Context, name: string, purged: boolean): Deleted {
  const { inherited } = removeItem(context, name, 'value', purged);
  return { name, project: context.project, deleted: true, purged, now_inherited_from: inherited?.project ?? null };
}

export const removeFile = (context: Context, { name, purge }: { name: string; purge: boolean }): ItemSummary =>
  summarize(removeItem(context, name, 'file', purge).removed);

function removeItem(context: Context, name: string, kind: Kind, purge: boolean): { removed: Item; inherited?: Item } {
  const { contents, project, now } = context;
  const { record } = requireOwn((purge ? requireItemOrDeleted : requireItem)(contents, project, name, kind), project);
  const removed = { kind, project, record: { ...record, deleted_at: now } };
  context.touch(project, name, kind);
  requireNotKept(context.policy, record);
  if (purge && versionsOf(contents, removed).some((each) => !isRevealable(each.record.exposure)))
    context.needsPerson(needFor([removed], (listed) => `Remove ${listed} and every earlier version for good`));
  if (purge) contents.purge(project, name, kind);
  else contents.putItem(removed);
  // What is purged may belong to a deleted project.
  const inherited = contents.project(project) && contents.unrestricted(() => findItem(contents, project, name, kind));
  if (inherited && !record.deleted_at) requireRightToLoosen(context, record, inherited.record, kind);
  if (inherited && !record.deleted_at && kind === 'value')
    requireNoNewRecipient(context, [inherited], project, { wasOverridden: true });
  return { removed, inherited: inherited && contents.shows(inherited.project, name) ? inherited : undefined };
}

export const undeleteValues = (context: Context, { names }: Named): ItemSummary[] =>
  namesChosen(context, { names }).map((name) => undeleteValue(context, name));

function undeleteValue(context: Context, name: string): ItemSummary {
  const { contents, keys, project, touch } = context;
  const applying = findItem(contents, project, checkName(name));
  if (applying?.project === project) {
    throw errors.exists(`${name} is in use in project ${project}.`, tvault`history ${name}`);
  }
  const deleted = contents.deletedItems(project).get(name);
  if (!deleted) {
    const suggestion = didYouMean(name, contents.deletedItems(project).keys());
    throw errors.not_found(
      `There is no deleted secret ${name} in project ${project}.${suggestion}`,
      tvault`list --deleted`,
    );
  }
  requireRightToRefer(context, name, deleted, applying?.record);
  // It becomes an override again, which is no looser than what it hides.
  const item: Item = { kind: 'value', project, record: deleted };
  const protection = strictestOf(name, keys.decryptText(item), [deleted, applying?.record ?? deleted]);
  const record = { ...deleted, ...NO_PROTECTION, ...protection, deleted_at: undefined, expired_at: undefined };
  requireNoNewRecipient(context, [item], project);
  touch(project, name);
  contents.putItem({ ...item, record });
  return summarize({ ...item, record });
}

/**
 * Removes for good what was deleted over 30 days ago. The gate does this before each change.
 * One reading of the clock may be wrong, so the first change only notes the expiry, and one a week later acts on it.
 */
export function purgeExpired({ contents, now }: Context): void {
  const since = (time = now): number => Date.parse(now) - Date.parse(time);
  for (const kind of KINDS) {
    for (const project of contents.projectsWithDeleted(kind)) {
      for (const record of [...contents.deletedItems(project, kind).values()]) {
        const isExpired = since(record.deleted_at) > UNDELETE_MS;
        const expired_at = isExpired ? (since(record.expired_at) > 0 ? record.expired_at : now) : undefined;
        if (isExpired && since(record.expired_at) > CONFIRMATION_MS) contents.purge(project, record.name, kind);
        else if (expired_at !== record.expired_at)
          contents.putItem({ kind, project, record: { ...record, expired_at } }, changesOf(record).join(' '));
      }
    }
  }
}
