// A team file for `list`, `check` and `diff`, which have no key. Without one, nothing shows that it has not been edited.
import { errors } from '../../errors.js';
import { isTeamFile, MAX_TEAM_BYTES, parseTeamFile } from '../../formats/team-file.js';
import { readText } from '../../formats/text.js';
import { hasVault } from '../../vault/folder.js';
import type { Invocation } from '../invocation.js';
import { teamFileAbove } from '../synced.js';

export interface Shown {
  readonly name: string;
  readonly exposure?: unknown;
  readonly description?: unknown;
}

export function secretsShownIn(path: string, text = readText(path, path, MAX_TEAM_BYTES)): Shown[] {
  const { entries, hasConflictMarkers } = parseTeamFile(text, path);
  if (hasConflictMarkers) throw errors.conflict(`${path} has conflict markers, from a merge in git.`, 'tvault sync');
  const inUse = entries.filter(({ kind, details }) => kind === 'value' && !details.deleted);
  return [...new Map(inUse.map(({ name, details }) => [name, { ...details, name }])).values()];
}

/** Nothing for another kind of file. */
export const namesIfTeamFile = (path: string, text: string): string[] | undefined =>
  isTeamFile(text) ? secretsShownIn(path, text).map(({ name }) => name) : undefined;

/** The one after --file, or the repository's where there is no vault. */
export const teamFileChosen = (invocation: Invocation): string | undefined =>
  invocation.text('file') ?? (hasVault(invocation.folder) ? undefined : teamFileAbove(process.cwd()));
