import { errors, ledBy, tvault } from '../../errors.js';
import type { TeamFile } from '../../formats/team-file.js';
import { type Copy, keyOf } from '../merge/index.js';
import { openEntry, openTeams } from './sealing.js';

/** For a job that has a key and no vault. It cannot merge, so the file must be settled. */
export async function readTeamFile(file: TeamFile, path: string, identities: readonly string[]): Promise<Copy[]> {
  const unsettled = (what: string): Error =>
    errors.conflict(
      `${path} has ${what}, from a merge in git.`,
      ledBy('Have a recipient settle it, and commit the file', tvault`sync ${path}`),
    );
  if (file.hasConflictMarkers) throw unsettled('conflict markers');
  if (file.keys.length > 1) throw unsettled('two keys');
  const [team] = await openTeams(file, path, identities);
  if (!team)
    throw errors.denied(
      `${path} is not sealed to this identity.`,
      ledBy('Have a teammate add your recipient', tvault`identity list`),
    );
  const opened = file.entries.map((entry) => openEntry(entry, team.keys, path));
  // Somebody who has been removed still has that key.
  if (opened.some(({ key }) => key !== team.keys[0])) throw unsettled('a secret under an earlier key');
  return [
    ...Map.groupBy(
      opened.map(({ copy }) => copy),
      keyOf,
    ).values(),
  ].flatMap((copies) => {
    const latest = copies.find(({ changes }) => copies.every((other) => changes.includes(other.changes[0]!)));
    if (!latest) throw unsettled(`two values for ${copies[0]!.name}`);
    return latest.isDeleted ? [] : latest;
  });
}
