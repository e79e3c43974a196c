// Versions, deletion and its undoing.
import { TvaultError } from '../errors.js';
import { DAY_MS } from '../formats/time.js';
import { didYouMean } from '../names.js';
import type { Contents } from '../vault/contents.js';
import type { SecretRecord } from '../vault/records.js';
import { type SecretSummary, summarize, versionsOf } from './catalog.js';
import type { Context } from './context.js';
import { isTooShortToHide, NO_PROTECTION, requireRevealable, requireRightToLoosen, strictestOf } from './exposure.js';
import { findSecret, type Found, requireOwnSecret, requireSecret } from './lookup.js';
import { requireRightToRefer, valueOf } from './references.js';
import { type Stored, storeVersion } from './secrets.js';
import { checkName } from './validate.js';

const UNDELETE_MS = 30 * DAY_MS;

export function getSecret(
  context: Context,
  input: { name: string; version?: number },
): { value: string; version: number } {
  const found = requireSecret(context.contents, context.project, input.name);
  context.touch(found.project, input.name);
  const record = input.version === undefined ? found.record : oldVersion(context.contents, found, input.version);
  requireRevealable([record], context.policy);
  return { value: valueOf(context, { ...found, record }), version: record.version };
}

export function rollBack(context: Context, { name, version }: { name: string; version: number }): Stored {
  const { contents, keys, project } = context;
  const record = requireOwnSecret(contents, project, name, `rollback --to ${version}`);
  const old = oldVersion(contents, { project, record }, version);
  const value = keys.openValue(project, old);
  if (old.exposure !== 'plain' && isTooShortToHide(value)) {
    const message = `Version ${version} of ${name} is too short to hide, and ${name} has been ${old.exposure} since.`;
    throw new TvaultError('invalid_input', message, `Store the value again: tvault set ${name} --plain`);
  }
  return storeVersion(context, { name, value, ref: old.ref }, strictestOf(name, value, [old]));
}

/** A version is as protected as the strictest one since: they may well hold the same value. */
function oldVersion(contents: Contents, found: Found, version: number): SecretRecord {
  const { name } = found.record;
  const [record, ...later] = versionsOf(contents, found).filter((each) => each.version >= version);
  if (record?.version !== version)
    throw new TvaultError('not_found', `${name} has no version ${version}.`, `tvault history ${name}`, [name]);
  return { ...record, ...NO_PROTECTION, ...strictestOf(name, undefined, [record, ...later]) };
}

export interface Deleted {
  readonly name: string;
  readonly project: string;
  readonly deleted: true;
  readonly purged: boolean;
  /** The project whose value applies now that this override has gone. */
  readonly now_inherited_from: string | null;
}

export function deleteSecret(context: Context, { name }: { name: string }): Deleted {
  const { contents, project, now } = context;
  const record = requireOwnSecret(contents, project, name, 'delete');
  contents.putSecret(project, { ...record, deleted_at: now });
  return afterDeleting(context, name, record, false);
}

export function purgeSecret(context: Context, { name }: { name: string }): Deleted {
  const { contents, project } = context;
  const inUse = contents.deleted(project).has(name)
    ? undefined
    : requireOwnSecret(contents, project, name, 'delete --purge');
  contents.purge(project, name);
  return afterDeleting(context, name, inUse, true);
}

function afterDeleting(context: Context, name: string, wasInUse: SecretRecord | undefined, purged: boolean): Deleted {
  const { contents, project } = context;
  context.touch(project, name);
  // What is purged may belong to a deleted project.
  const inherited = contents.project(project) && findSecret(contents, project, name);
  if (inherited) requireRightToLoosen(context, wasInUse, inherited.record);
  return { name, project, deleted: true, purged, now_inherited_from: inherited?.project ?? null };
}

export function undeleteSecret(context: Context, { name }: { name: string }): SecretSummary {
  const { contents, keys, project, touch } = context;
  const applying = findSecret(contents, project, checkName(name));
  if (applying?.project === project) {
    throw new TvaultError('exists', `${name} is in use in project ${project}.`, `tvault history ${name}`);
  }
  const deleted = contents.deleted(project).get(name);
  if (!deleted) {
    const suggestion = didYouMean(name, contents.deleted(project).keys());
    throw new TvaultError(
      'not_found',
      `There is no deleted secret ${name} in project ${project}.${suggestion}`,
      'tvault list --deleted',
    );
  }
  requireRightToRefer(context, name, deleted, applying?.record);
  // It becomes an override again, which is no looser than what it hides.
  const protection = strictestOf(name, keys.openValue(project, deleted), [deleted, applying?.record ?? deleted]);
  const record = { ...deleted, ...NO_PROTECTION, ...protection, deleted_at: undefined };
  touch(project, name);
  contents.putSecret(project, record);
  return summarize({ project, record });
}

/** Removes for good what was deleted over 30 days ago. The gate does this before each change. */
export function purgeExpired({ contents, now }: Context): void {
  const isExpired = ({ deleted_at }: SecretRecord): boolean =>
    Date.parse(now) - Date.parse(deleted_at ?? now) > UNDELETE_MS;
  for (const project of contents.projectsWithRemovedFiles()) {
    for (const { name } of [...contents.files(project).values()].filter(isExpired)) contents.purgeFile(project, name);
  }
  for (const project of contents.projectsWithDeleted()) {
    for (const { name } of [...contents.deleted(project).values()].filter(isExpired)) contents.purge(project, name);
  }
}
