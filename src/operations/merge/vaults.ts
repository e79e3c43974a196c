// Two copies of a whole vault.
import { changesOf, purgeMarkOf } from '../../vault/ancestry.js';
import type { Contents } from '../../vault/contents.js';
import type { Keys } from '../../vault/keys.js';
import { ALL_PROJECTS, type Item, type ItemRecord, KINDS, NO_PROJECT } from '../../vault/records.js';
import type { Context } from '../context.js';
import { versionsOf } from '../items/catalog.js';
import { choiceAmong, type Choices, copyFrom, Merge, requireNoConflict } from './index.js';

export interface OtherVault {
  readonly contents: Contents;
  readonly keys: Keys;
}

export interface Merged {
  /** Each is PROJECT/NAME. */
  readonly taken: string[];
  readonly deleted: string[];
  readonly projects: string[];
  /** What differs between the two, and stays as it is here. */
  readonly kept: string[];
}

/** The last state of every item, in use or deleted. */
function allItemsIn(contents: Contents): Item[] {
  return KINDS.flatMap((kind) =>
    [...new Set([...contents.projectNames(), ...contents.projectsWithDeleted(kind)])].flatMap((project) =>
      [...contents.items(project, kind).values(), ...contents.deletedItems(project, kind).values()].map((record) => ({
        kind,
        project,
        record,
      })),
    ),
  );
}

/** The changes in `own` that `other` has not seen, as PROJECT/NAME. It takes no key. */
export function missingFrom(other: Contents, own: Contents): string[] {
  const theirs = new Set(
    other
      .identities()
      .values()
      .map(({ description }) => description),
  );
  const identities = [...own.identities().values()].flatMap(({ name, description }) =>
    theirs.has(description) ? [] : `the identity ${name}`,
  );
  const items = allItemsIn(own).flatMap(({ kind, project, record }) => {
    const { name } = record;
    const [id, last] = [changesOf(record)[0]!, other.lastOf(project, name, kind)];
    const known = last ? [last, ...other.history(project, name, kind)].flatMap(changesOf) : [];
    const isPurged = !known.includes(id) && other.purgedChanges(project).has(purgeMarkOf(id, name));
    return known.includes(id) || isPurged || (record.deleted_at && !last) ? [] : `${project}/${name}`;
  });
  return [...items, ...identities];
}

export function mergeVaults(context: Context, other: OtherVault, choices: Choices): Merged {
  const { contents } = context;
  const merged: Merged = { taken: [], deleted: [], projects: [], kept: [] };
  const conflicts: string[] = [];
  // A project that was deleted here comes back only with a secret that is still wanted.
  const wasDeleted = new Set(KINDS.flatMap((kind) => contents.projectsWithDeleted(kind)));
  for (const [project, items] of Map.groupBy(allItemsIn(other.contents), (item) => item.project)) {
    const merge = new Merge({ ...context, project });
    for (const item of items) {
      const [theirs, title] = [copyFrom(other, item), `${project}/${item.record.name}`];
      const verdict = merge.verdictOn(theirs);
      const choice = choiceAmong(choices, title) ?? choiceAmong(choices, theirs.name);
      if (verdict === 'conflict' && !choice) conflicts.push(title);
      if (verdict === 'theirs' || verdict === 'conflict') takeHistory({ ...context, project }, merge, other, item);
      if (verdict === 'theirs' || (verdict === 'conflict' && choice === 'theirs'))
        merged[theirs.isDeleted ? 'deleted' : 'taken'].push(title);
      merge.apply(theirs, verdict, choice);
    }
  }
  requireNoConflict(conflicts, 'the other copy');
  // What the other copy has purged or renamed is only deleted here, and can be brought back.
  const purged = new Map(contents.projectNames().map((name) => [name, other.contents.purgedChanges(name)]));
  for (const { kind, project, record } of allItemsIn(contents)) {
    if (record.deleted_at || !purged.get(project)?.has(purgeMarkOf(changesOf(record)[0]!, record.name))) continue;
    contents.putItem({ kind, project, record: { ...record, deleted_at: context.now } });
    merged.deleted.push(`${project}/${record.name}`);
  }
  for (const name of other.contents.projectNames()) {
    const [ours, theirs] = [contents.hasProject(name) && contents.project(name), other.contents.project(name)!];
    const isEmpty = KINDS.every((kind) => contents.items(name, kind).size === 0);
    if (ours && theirs.recipients?.some((each) => !ours.recipients?.includes(each)))
      merged.kept.push(`the recipients of project ${name}`);
    if (ours || (isEmpty && wasDeleted.has(name))) continue;
    contents.putProject(name, theirs);
    merged.projects.push(name);
  }
  takeVaultsOwn(context, other, merged);
  return merged;
}

/** The other copy's earlier versions go into the history, below what is in use here. */
function takeHistory(context: Context, merge: Merge, other: OtherVault, item: Item): void {
  const { contents, keys, project } = context;
  const {
    kind,
    record: { name },
  } = item;
  const last = contents.lastOf(project, name, kind);
  const known = last ? versionsOf(contents, { kind, project, record: last }) : [];
  const isKnown = (earlier: Item): boolean =>
    known.some((each) => keys.decrypt(each).equals(other.keys.decrypt(earlier)));
  const missing = versionsOf(other.contents, item)
    .slice(0, -1)
    .filter((earlier) => !isKnown(earlier));
  merge.addHistory(missing.map((earlier) => copyFrom(other, earlier)));
}

/** Identities, OAuth clients and logins belong to no project. */
function takeVaultsOwn({ contents, keys }: Context, other: OtherVault, { kept, projects }: Merged): void {
  const contentOf = (from: Pick<OtherVault, 'keys'>, project: string, record: ItemRecord): Buffer =>
    from.keys.decrypt({ kind: 'file', project, record });
  const moved = (project: string, record: ItemRecord, name = record.name): ItemRecord => ({
    ...record,
    name,
    value: keys.encrypt('file', project, name, record.version, contentOf(other, project, record)),
  });
  for (const record of other.contents.identities().values()) {
    if (
      contents
        .identities()
        .values()
        .some(({ description }) => description === record.description)
    )
      continue;
    // A private key is never lost for its name.
    const name = contents.identities().has(record.name)
      ? `${record.name}-${record.description!.slice(-6)}`
      : record.name;
    contents.putIdentity(moved(NO_PROJECT, record, name));
  }
  for (const record of other.contents.oauthClients().values()) {
    const ours = contents.oauthClients().get(record.name);
    if (!ours) contents.putOAuthClient(record.name, moved(ALL_PROJECTS, record));
    else if (!contentOf({ keys }, ALL_PROJECTS, ours).equals(contentOf(other, ALL_PROJECTS, record)))
      kept.push(`the OAuth client for ${record.name}`);
  }
  for (const record of other.contents.logins().values())
    if (record.version > (contents.logins().get(record.name)?.version ?? 0))
      contents.putLogin(moved(ALL_PROJECTS, record));
  for (const record of projects.flatMap((name) => other.contents.team(name) ?? []))
    contents.putTeam(moved(ALL_PROJECTS, record));
}
