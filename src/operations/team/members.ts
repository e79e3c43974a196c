// Who is in a team, and under which key, once the vault's view and the file's are merged.
// Under one key the recipients only grow. To remove one makes a new key, so an older copy of the file cannot bring them back.
import { errors } from '../../errors.js';
import type { Member } from '../../formats/team-file.js';
import { ALL_PROJECTS, type ProjectRecord } from '../../vault/records.js';
import type { Context } from '../context.js';
import { newKey, type SealedTeam, type Team } from './sealing.js';

export function knownTeam({ contents, keys, project }: Context): SealedTeam | undefined {
  const record = contents.team(project);
  return record && (JSON.parse(keys.decryptText({ kind: 'file', project: ALL_PROJECTS, record })) as SealedTeam);
}

export function keepTeam({ contents, keys, project, now }: Context, team: SealedTeam): void {
  const [name, version] = [`team.${project}`, (contents.team(project)?.version ?? 0) + 1];
  const value = keys.encrypt('file', ALL_PROJECTS, name, version, JSON.stringify(team));
  contents.putTeam({ name, version, exposure: 'use-only', created_at: now, updated_at: now, value });
  contents.putProject(project, {
    ...contents.project(project)!,
    recipients: team.members.map(({ recipient }) => recipient),
    labels: Object.fromEntries(team.members.map(({ recipient, label }) => [recipient, label])),
  });
}

export const membersOf = ({ recipients = [], labels = {} }: ProjectRecord): Member[] =>
  recipients.map((recipient) => ({ recipient, label: labels[recipient] ?? '' }));

export const titleOfMember = ({ recipient, label }: Member): string => (label ? `${label} (${recipient})` : recipient);

export const notAmong = (members: readonly Member[], others: readonly Member[]): Member[] =>
  members.filter(({ recipient }) => !others.some((other) => other.recipient === recipient));

/** The later labels win. */
const unionOf = (...lists: (readonly Member[])[]): Member[] =>
  [...new Map(lists.flat().map((member) => [member.recipient, member])).values()].sort((a, b) =>
    a.recipient < b.recipient ? -1 : 1,
  );

export function mergedTeams(ours: Team, theirs: Team, path: string): Team {
  const [ourKey, theirKey] = [ours.keys[0]!, theirs.keys[0]!];
  const [earlier, later] = theirs.serial >= ours.serial ? [ours, theirs] : [theirs, ours];
  if (ourKey === theirKey)
    return {
      ...later,
      members: unionOf(earlier.members, later.members),
      departed: [...earlier.departed, ...later.departed],
    };
  if (ours.keys.includes(theirKey)) return ours;
  if (theirs.keys.includes(ourKey)) return theirs;
  if (!theirs.keys.some((key) => ours.keys.includes(key)))
    throw errors.denied(
      `${path} has a key that does not follow from this team's, so anybody could have made it. Nothing was taken from it.`,
      'Find out who replaced it, with `git log -p`. If it is meant for another team, sync it with another --project.',
    );
  // Two people have each removed somebody.
  return {
    ...later,
    keys: [...new Set([newKey(), ...ours.keys, ...theirs.keys])],
    members: notAmong(later.members, notAmong(later.members, earlier.members)),
    departed: [...earlier.departed, ...later.departed],
  };
}

/** Adds what `projects share` and `unshare` have changed since the last sync. `digests` are those of the values in the file. */
export function withOwnChanges(
  team: Team,
  own: readonly Member[],
  base: readonly Member[],
  digests: () => string[],
): Team {
  const isNew = ({ recipient, label }: Member): boolean => {
    const [before, there] = [base, team.members].map((list) => list.find((each) => each.recipient === recipient));
    return before ? !!there && before.label !== label : !there || label !== '';
  };
  const staying = notAmong(team.members, notAmong(base, own));
  const removed = notAmong(team.members, staying);
  const members = unionOf(staying, own.filter(isNew));
  if (removed.length === 0) return { ...team, members };
  const knew = digests();
  const stillKnown = team.departed.map((each) => ({
    ...each,
    knew: each.knew.filter((digest) => knew.includes(digest)),
  }));
  return {
    ...team,
    keys: [newKey(), ...team.keys],
    members,
    departed: [...stillKnown, ...removed.map(({ label, recipient }) => ({ label: label || recipient, knew }))].filter(
      (each) => each.knew.length > 0,
    ),
  };
}

/** Gives each who was removed one entry, in order, which these digests are added to. One who is back has none. */
export function withKnown(team: Team, digests: readonly string[]): Team {
  const gone = team.departed.filter(
    ({ label }) => !team.members.some((each) => (each.label || each.recipient) === label),
  );
  const departed = [...Map.groupBy(gone, ({ label }) => label)].map(([label, entries]) => ({
    label,
    knew: [...new Set([...entries.flatMap(({ knew }) => knew), ...digests])].sort(),
  }));
  return { ...team, departed: departed.sort((a, b) => (a.label < b.label ? -1 : 1)) };
}

const stateOf = ({ keys, members, departed }: Team): string => JSON.stringify([keys[0], unionOf(members), departed]);

export const isSameTeam = (a: Team, b: Team): boolean => stateOf(a) === stateOf(b);
