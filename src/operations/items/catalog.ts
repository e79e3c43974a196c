// What is known of items without their values.
import type { TimeRange } from '../../formats/time.js';
import { matchesGlob } from '../../names.js';
import type { Contents } from '../../vault/contents.js';
import { type Item, type ItemRecord, type Kind, rulesOf } from '../../vault/records.js';
import { type FilePlace, placeOf } from './file-places.js';
import { byName, itemsOf, requireItemOrDeleted, requireProject } from './lookup.js';

export interface ItemSummary
  extends Omit<ItemRecord, 'value' | 'variable' | 'expired_at' | 'login' | 'changes'>, Partial<FilePlace> {
  /** The project that holds it. */
  readonly project: string;
  readonly description: string;
}

export interface Query extends TimeRange {
  /** Looked for in names and descriptions. */
  readonly text?: string;
  readonly nameLike?: string;
  readonly prefix?: string;
  readonly minVersion?: number;
  readonly limit?: number;
}

export function summarize({ kind, project, record }: Item): ItemSummary {
  const {
    name,
    description = '',
    exposure,
    ref,
    version,
    created_at,
    updated_at,
    deleted_at,
    expires_at,
    local,
  } = record;
  const about = { name, project, description, exposure, ref, version };
  const summary = Object.assign(about, rulesOf(record), { created_at, updated_at, deleted_at, expires_at, local });
  return kind === 'file' ? { ...summary, ...placeOf(record) } : summary;
}

/** What applies in a project or, with none, what every project holds. */
export function itemsIn(contents: Contents, project?: string, kind: Kind = 'value'): Item[] {
  if (project !== undefined) return [...itemsOf(contents, project, kind).values()];
  return contents.projectNames().flatMap((holder) => heldBy(holder, kind, contents.items(holder, kind)));
}

export function deletedIn(contents: Contents, project: string, kind: Kind = 'value'): Item[] {
  requireProject(contents, project);
  return heldBy(project, kind, contents.deletedItems(project, kind));
}

export const heldBy = (project: string, kind: Kind, records: ReadonlyMap<string, ItemRecord>): Item[] =>
  [...records.values()].map((record) => ({ kind, project, record }));

export const summarizeProject = (
  contents: Contents,
  name: string,
): { name: string; description: string; secrets: number } => ({
  name,
  description: requireProject(contents, name).description ?? '',
  secrets: itemsOf(contents, name).size,
});

/** Sorted by name. */
export const summariesOf = (secrets: readonly Item[], query: Query = {}): ItemSummary[] =>
  secrets
    .filter(({ record }) => matches(record, query))
    .map(summarize)
    .sort(byName)
    .slice(0, query.limit);

/** Oldest first. */
export const versionsOf = (contents: Contents, { kind, project, record: last }: Item): Item[] =>
  [...contents.history(project, last.name, kind), last].map((record) => ({ kind, project, record }));

/** Newest first. It includes a deleted item, until that is purged. */
export function historyOf(contents: Contents, project: string, name: string, kind: Kind = 'value'): ItemSummary[] {
  return versionsOf(contents, requireItemOrDeleted(contents, project, name, kind))
    .map(summarize)
    .reverse();
}

function matches(record: ItemRecord, { text, nameLike, prefix = '', since, until, minVersion = 0 }: Query): boolean {
  const pattern = nameLike?.toLowerCase().replaceAll('%', '*');
  return (
    record.name.startsWith(prefix) &&
    record.version >= minVersion &&
    (since === undefined || Date.parse(record.updated_at) >= since) &&
    (until === undefined || Date.parse(record.updated_at) <= until) &&
    (!pattern || matchesGlob(pattern.includes('*') ? pattern : `*${pattern}*`, record.name.toLowerCase())) &&
    (!text ||
      `${record.name} ${record.description ?? ''} ${record.hosts?.map((host) => host.split('?')[0]).join(' ') ?? ''}`
        .toLowerCase()
        .includes(text.toLowerCase()))
  );
}
