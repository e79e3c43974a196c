// What can be read without the passphrase. It never includes a value, and is not authenticated.
import { matchesGlob } from '../names.js';
import { Contents } from '../vault/contents.js';
import { readVault } from '../vault/folder.js';
import type { Exposure, SecretRecord } from '../vault/records.js';
import { secretsOf } from './lookup.js';

export interface SecretSummary {
  readonly name: string;
  readonly project: string;
  readonly description: string;
  readonly exposure: Exposure;
  readonly version: number;
  readonly created_at: string;
  readonly updated_at: string;
}

export interface Query {
  /** Looked for in names and descriptions. */
  readonly text?: string;
  readonly nameLike?: string;
  readonly prefix?: string;
  readonly since?: number;
  readonly until?: number;
  readonly minVersion?: number;
  readonly limit?: number;
}

export function readLocked(folder: string): Contents {
  const { path, sections } = readVault(folder);
  return new Contents(path, sections);
}

export function summarize(project: string, record: SecretRecord): SecretSummary {
  const { name, description = '', exposure, version, created_at, updated_at } = record;
  return { name, project, description, exposure, version, created_at, updated_at };
}

/** Sorted by name. */
export function findSecrets(contents: Contents, project: string, query: Query): SecretSummary[] {
  return [...secretsOf(contents, project).values()]
    .filter((record) => matches(record, query))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .slice(0, query.limit)
    .map((record) => summarize(project, record));
}

function matches(record: SecretRecord, { text, nameLike, prefix = '', since, until, minVersion = 0 }: Query): boolean {
  const pattern = nameLike?.toLowerCase().replaceAll('%', '*');
  return (
    record.name.startsWith(prefix) &&
    record.version >= minVersion &&
    (since === undefined || Date.parse(record.updated_at) >= since) &&
    (until === undefined || Date.parse(record.updated_at) <= until) &&
    (!pattern || matchesGlob(pattern.includes('*') ? pattern : `*${pattern}*`, record.name.toLowerCase())) &&
    (!text || `${record.name} ${record.description ?? ''}`.toLowerCase().includes(text.toLowerCase()))
  );
}
