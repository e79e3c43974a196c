// Versions, deletion and its undoing.
import { TvaultError } from '../errors.js';
import { DAY_MS } from '../formats/time.js';
import type { Contents } from '../vault/contents.js';
import type { SecretRecord } from '../vault/records.js';
import { type SecretSummary, summarize, versionsOf } from './catalog.js';
import type { Context } from './context.js';
import { requireRevealable, strictestOf } from './exposure.js';
import { findSecret, type Found, noSuchSecret, requireOwnSecret, requireProject, requireSecret } from './lookup.js';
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
  requireRevealable([record]);
  return { value: context.keys.openValue(found.project, record), version: record.version };
}

export function rollBack(context: Context, { name, version }: { name: string; version: number }): Stored {
  const { contents, keys, project } = context;
  const record = requireOwnSecret(contents, project, name, `rollback --to ${version}`);
  const old = oldVersion(contents, { project, record }, version);
  const value = keys.openValue(project, old);
  return storeVersion(context, { name, value }, strictestOf(name, value, [old]));
}

/** A version is as protected as the strictest one since: they may well hold the same value. */
function oldVersion(contents: Contents, found: Found, version: number): SecretRecord {
  const { name } = found.record;
  const [record, ...later] = versionsOf(contents, found).filter((each) => each.version >= version);
  if (record?.version !== version)
    throw new TvaultError('not_found', `${name} has no version ${version}.`, `tvault history ${name}`, [name]);
  return { ...record, guessed: undefined, ...strictestOf(name, undefined, [record, ...later]) };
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
  contents.putSecret(project, { ...requireOwnSecret(contents, project, name, 'delete'), deleted_at: now });
  return reportDeleted(context, name, false);
}

export function purgeSecret(context: Context, { name }: { name: string }): Deleted {
  const { contents, project } = context;
  if (!contents.deleted(project).has(name)) requireOwnSecret(contents, project, name, 'delete --purge');
  contents.purge(project, name);
  return reportDeleted(context, name, true);
}

function reportDeleted({ contents, project, touch }: Context, name: string, purged: boolean): Deleted {
  touch(project, name);
  return {
    name,
    project,
    deleted: true,
    purged,
    now_inherited_from: findSecret(contents, project, name)?.project ?? null,
  };
}

export function undeleteSecret({ contents, project, touch }: Context, { name }: { name: string }): SecretSummary {
  requireProject(contents, project);
  if (contents.secrets(project).has(checkName(name))) {
    throw new TvaultError('exists', `${name} is in use in project ${project}.`, `tvault history ${name}`);
  }
  const deleted = contents.deleted(project).get(name);
  if (!deleted) {
    const { message } = noSuchSecret(project, name, contents.deleted(project).keys());
    throw new TvaultError('not_found', message.replace('no secret', 'no deleted secret'), 'tvault list --deleted');
  }
  const record = { ...deleted, deleted_at: undefined };
  touch(project, name);
  contents.putSecret(project, record);
  return summarize({ project, record });
}

/** Removes for good what was deleted over 30 days ago. The gate does this before each change. */
export function purgeExpired({ contents, now }: Context): void {
  for (const project of contents.projectsWithDeleted()) {
    for (const { name, deleted_at } of [...contents.deleted(project).values()]) {
      if (Date.parse(now) - Date.parse(deleted_at!) > UNDELETE_MS) contents.purge(project, name);
    }
  }
}
