import { findSecrets, type Query, readLocked } from '../../operations/catalog.js';
import type { Invocation } from '../invocation.js';
import { asLines, localTime, note, painter, print, printJson, table } from '../output.js';

export const list = (invocation: Invocation): Promise<void> => show(invocation, { prefix: invocation.text('prefix') });

export const search = (invocation: Invocation): Promise<void> =>
  show(invocation, {
    text: invocation.args[0],
    nameLike: invocation.text('name-like'),
    prefix: invocation.text('prefix'),
    ...invocation.timeRange,
    minVersion: invocation.count('min-version'),
    limit: invocation.count('limit'),
  });

async function show(invocation: Invocation, query: Query): Promise<void> {
  const found = findSecrets(readLocked(invocation.folder), invocation.project, query);
  if (invocation.has('names-only')) {
    const names = found.map(({ name }) => name);
    return invocation.show(names, () => asLines(names));
  }
  if (invocation.json) return printJson(found);
  if (found.length === 0) {
    const isFiltered = Object.values(query).some((condition) => condition !== undefined);
    return note(
      isFiltered ? 'No secret matches.' : `Project ${invocation.project} has no secrets. Add one: tvault set NAME`,
    );
  }
  const rows = found.map((secret) => [
    secret.name,
    secret.exposure,
    String(secret.version),
    localTime(secret.updated_at),
    secret.description,
  ]);
  print(table([['NAME', 'EXPOSURE', 'VERSION', 'CHANGED', 'DESCRIPTION'], ...rows], await painter(1)));
}
