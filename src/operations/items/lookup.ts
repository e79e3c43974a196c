import { errors, type Subject, tvault, type TvaultError } from '../../errors.js';
import { didYouMean } from '../../names.js';
import type { Contents } from '../../vault/contents.js';
import {
  isScope,
  isStricter,
  type Item,
  type ItemRecord,
  type Kind,
  type ProjectRecord,
  rulesOf,
} from '../../vault/records.js';
import { checkItemName, checkProjectName } from './validate.js';

export function requireProject(contents: Contents, project: string): ProjectRecord {
  const record = contents.project(project);
  if (record) return record;
  const suggestion = didYouMean(checkProjectName(project), contents.projectNames());
  throw errors.not_found(`There is no project ${project}.${suggestion}`, tvault`projects list`);
}

/** For people: a scope goes by its PLATFORM:ID, and not by the hash of that. */
export const titleOf = (contents: Contents, project: string): string =>
  (isScope(project) && contents.project(project)?.description) || project;

/** A project, then those that it inherits from. */
export function lineageOf(contents: Contents, project: string): string[] {
  const lineage = new Set<string>();
  for (let next: string | undefined = project; next !== undefined && !lineage.has(next);) {
    lineage.add(next);
    next = requireProject(contents, next).extends;
  }
  return [...lineage];
}

/** The items that apply in a project, by name. */
export function itemsOf(contents: Contents, project: string, kind: Kind = 'value'): Map<string, Item> {
  const items = new Map<string, Item>();
  for (const holder of lineageOf(contents, project).reverse()) {
    for (const record of contents.items(holder, kind).values())
      items.set(record.name, { kind, project: holder, record });
  }
  return items;
}

export function findItem(contents: Contents, project: string, name: string, kind: Kind = 'value'): Item | undefined {
  for (const holder of requireProject(contents, project).extends ? lineageOf(contents, project) : [project]) {
    const record = contents.item(holder, name, kind);
    if (record) return { kind, project: holder, record };
  }
  return undefined;
}

/** The record whose protection a new item under this name takes on. Deleting a use-only one does not shed that. */
export function predecessorOf(
  contents: Contents,
  project: string,
  name: string,
  kind: Kind = 'value',
): ItemRecord | undefined {
  const applying = contents.unrestricted(() => findItem(contents, project, name, kind))?.record;
  const deleted = contents.deletedItem(project, name, kind);
  const isGuarded = deleted && isStricter(deleted.exposure, 'secret');
  return isGuarded && !isStricter(applying?.exposure ?? 'plain', deleted.exposure) ? deleted : applying;
}

export function requireItem(contents: Contents, project: string, name: string, kind: Kind = 'value'): Item {
  const item = findItem(contents, project, checkItemName(name, kind), kind);
  if (item) return item;
  const deleted = contents.deletedItem(project, name, kind);
  if (!deleted) throw noSuchItem(project, name, itemsOf(contents, project, kind).keys(), kind);
  const [message, undo] =
    kind === 'file'
      ? [`The file ${name} was removed`, tvault`file rollback ${name} --to ${deleted.version}`]
      : [`${name} was deleted`, tvault`undelete ${name}`];
  throw errors.not_found(`${message} from project ${project}.`, undo, subjectOf(name, kind));
}

/** The same, but one of the project's own that was deleted, and not yet purged, comes first. */
export function requireItemOrDeleted(contents: Contents, project: string, name: string, kind: Kind): Item {
  const record = contents.deletedItem(project, name, kind);
  return record ? { kind, project, record } : requireItem(contents, project, name, kind);
}

/** A change to an inherited item would reach every project that shares it, so it must be asked for where it is held. */
export function requireOwn(item: Item, project: string): Item {
  if (item.project === project) return item;
  const { name } = item.record;
  const message = `${name} is inherited from project ${item.project}.`;
  throw errors.denied(message, { kind: 'repeat-in', project: item.project }, subjectOf(name, item.kind));
}

export function noSuchItem(project: string, name: string, known: Iterable<string>, kind: Kind = 'value'): TvaultError {
  const suggestion = didYouMean(name, known);
  const rest = `${name} in project ${project}.${suggestion}`;
  return kind === 'file'
    ? errors.not_found(`There is no file ${rest}`, tvault`file list`)
    : errors.not_found(`There is no secret ${rest}`, tvault`list`, {
        names: [name],
        isUnknown: true,
        hasNearName: suggestion !== '',
      });
}

/** The audit log keeps files apart from the names of secrets. */
export const subjectOf = (name: string, kind: Kind): Subject => ({ names: kind === 'file' ? [] : [name] });

export const byName = <Named extends { readonly name: string }>(a: Named, b: Named): number =>
  a.name < b.name ? -1 : a.name > b.name ? 1 : 0;

/** It changes with the value and with the rules, and can be read while locked. */
export const stampOf = ({ project, record }: Item): string => JSON.stringify([project, record.value, rulesOf(record)]);
