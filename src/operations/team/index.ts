// `tvault sync`: a project and a committed file, merged in both directions. members.ts settles who is in the team, ../merge/
// settles each secret, and sealing.ts encrypts. It runs where the keys are, so its caller sees no value and no file key.
import { hash } from 'node:crypto';
import { errors, inShell, ledBy, tvault } from '../../errors.js';
import { type Entry, type Member, parseTeamFile, renderTeamFile } from '../../formats/team-file.js';
import { asChanges, newChange } from '../../vault/ancestry.js';
import { DEFAULT_PROJECT, KINDS, OWN_IDENTITY } from '../../vault/records.js';
import type { Context } from '../context.js';
import { runsCode } from '../items/code-names.js';
import { itemsOf } from '../items/lookup.js';
import { choiceAmong, type Choices, type Copy, copyFrom, keyOf, Merge, requireNoConflict } from '../merge/index.js';
import { createProject } from '../projects/projects.js';
import { requireShareable } from '../projects/scopes.js';
import { keptKeys } from '../transfer/kept-identities.js';
import {
  isSameTeam,
  keepTeam,
  knownTeam,
  membersOf,
  mergedTeams,
  notAmong,
  titleOfMember,
  withOwnChanges,
} from './members.js';
import { newKey, openEntry, openTeams, sealEntry, type SealedTeam, sealTeam, type Team } from './sealing.js';

export interface Syncing extends Choices {
  readonly path: string;
  /** Absent where there is no file yet. */
  readonly text?: string;
  /** The caller's own recipient, for a new file. */
  readonly self?: Member;
}

type Moves = Record<'added' | 'changed' | 'deleted', string[]>;

export interface Synced {
  /** The file as it should now be. */
  readonly text: string;
  readonly joined: boolean;
  readonly to_vault: Moves;
  readonly to_file: Moves;
  readonly left_out: { name: string; reason: 'local' | 'inherited' | 'runs_code' | 'login' }[];
  readonly recipients: { added: string[]; removed: string[] };
  readonly key_changed: boolean;
  /** For each recipient that was removed, the secrets that still have a value that they knew. */
  readonly known_to_removed: { label: string; names: string[] }[];
}

interface Opened {
  readonly entry: Entry;
  readonly copy: Copy;
  readonly key: string;
}

const digestOf = ({ content = Buffer.alloc(0) }: Copy): string => hash('sha256', content, 'base64').slice(0, 12);

export async function syncTeam(context: Context, input: Syncing): Promise<Synced> {
  const { contents, project } = context;
  const { path } = input;
  const file = input.text === undefined ? undefined : parseTeamFile(input.text, path);
  if (file && !contents.hasProject(project)) createProject(context, {});
  requireShareable(contents, project, 'shared with a team');
  if (project === DEFAULT_PROJECT)
    throw errors.denied(
      "The default project is everybody's own, and is not synced.",
      ledBy('Give the team its own', tvault`projects create NAME`),
    );

  // 1. The file's key and recipients, merged with those that the vault knows.
  const known = knownTeam(context);
  const inFile = file ? await openTeams(file, path, keptKeys(context), known) : [];
  if (file && inFile.length === 0) throw notARecipient(context, path);
  const first: Team = { project, keys: [newKey()], members: [input.self!], departed: [], serial: 0 };
  const accepted = inFile.reduce<Team>((ours, theirs) => mergedTeams(ours, theirs, path), known ?? inFile[0] ?? first);
  const opened = (file?.entries ?? []).map((entry) => ({ entry, ...openEntry(entry, accepted.keys, path) }));
  const own = membersOf(contents.project(project)!);
  const team = withOwnChanges(accepted, own, known?.members ?? [], () => opened.map(({ copy }) => digestOf(copy)));
  if (
    !contents
      .identities()
      .values()
      .some(({ description }) => team.members.some(({ recipient }) => recipient === description))
  )
    throw errors.denied(
      `You would no longer be a recipient of ${path}.`,
      'Have a teammate remove you, or share the project with yourself again.',
    );

  // 2. Each secret.
  const to_vault = takeIn(context, opened, input, { key: accepted.keys[0]!, isJoining: !known });
  const { entries, copies, to_file, left_out } = entriesFor(context, opened, team.keys[0]!);

  // 3. What a file only offers, a person accepts.
  const about = [hash('sha256', input.text ?? '')];
  const everybody = team.members.map(titleOfMember).join(', ');
  const sent = [...to_file.added, ...to_file.changed].join(', ') || 'nothing yet';
  const gained = notAmong(team.members, own);
  if (!known)
    context.needsPerson({
      what: `Share project ${project} through ${path} with ${everybody}, and send them ${sent}`,
      about,
    });
  else if (accepted.keys[0] !== known.keys[0])
    context.needsPerson({ what: `Accept a new key for ${path}, whose recipients are now ${everybody}`, about });
  else if (gained.length > 0)
    context.needsPerson({
      what: `Share project ${project} with ${gained.map(titleOfMember).join(', ')}, as ${path} now says`,
      about,
    });

  const sealed = await sealedAs(team, [...inFile, ...(known ? [known] : [])]);
  if (sealed.sealed !== known?.sealed) keepTeam(context, sealed);
  const before = known?.members ?? inFile[0]?.members ?? [];
  return {
    text: renderTeamFile({ project: team.project, members: team.members, keys: [sealed.sealed], entries }),
    joined: !known,
    to_vault,
    to_file,
    left_out,
    recipients: {
      added: notAmong(team.members, before).map(titleOfMember),
      removed: notAmong(before, team.members).map(titleOfMember),
    },
    key_changed: !!known && team.keys[0] !== known.keys[0],
    known_to_removed: team.departed.flatMap(({ label, knew }) => {
      const digests = new Set(knew);
      const names = copies.flatMap((copy) =>
        copy.exposure !== 'plain' && !copy.isDeleted && digests.has(digestOf(copy)) ? copy.name : [],
      );
      return names.length > 0 ? { label, names } : [];
    }),
  };
}

/** A key is encrypted afresh only when something has changed, so that a sync with no change changes no byte. */
async function sealedAs(team: Team, candidates: readonly SealedTeam[]): Promise<SealedTeam> {
  const serial = Math.max(0, ...candidates.map((each) => each.serial)) + 1;
  return candidates.find((each) => isSameTeam(each, team)) ?? sealTeam({ ...team, serial });
}

function takeIn(
  context: Context,
  opened: readonly Opened[],
  input: Syncing,
  team: { key: string; isJoining: boolean },
): Moves {
  const { contents, project } = context;
  const moves: Moves = { added: [], changed: [], deleted: [] };
  const [merge, conflicts] = [new Merge(context), new Set<string>()];
  // Where git has kept two lines for a name, the earlier must not be taken for a rival of what is here.
  for (const { copy, key } of opened.toSorted((a, b) => b.copy.changes.length - a.copy.changes.length)) {
    const { kind, name } = copy;
    const last = contents.lastOf(project, name, kind);
    if (last?.local && !last.deleted_at) continue;
    let verdict = merge.verdictOn(copy);
    // A deleted override uncovers the team's value. Nor does what was deleted before joining count against the team.
    const isVoid = last ? !!last.deleted_at && (!!last.local || team.isJoining) : team.isJoining;
    if (isVoid && !copy.isDeleted) verdict = 'theirs';
    const choice = choiceAmong(input, name);
    if (verdict === 'conflict' && !choice) conflicts.add(name);
    const isTaken = verdict === 'theirs' || (verdict === 'conflict' && choice === 'theirs');
    if (isTaken && key !== team.key)
      context.needsPerson({
        what: `Take ${name} from ${input.path}, although somebody who has been removed could have written it`,
        about: [copy.changes[0]!],
      });
    const wasInUse = !!last && !last.deleted_at;
    if (isTaken && (wasInUse || !copy.isDeleted))
      moves[copy.isDeleted ? 'deleted' : wasInUse ? 'changed' : 'added'].push(name);
    merge.apply(copy, verdict, choice);
  }
  requireNoConflict([...conflicts], input.path);
  return moves;
}

function entriesFor(
  context: Context,
  opened: readonly Opened[],
  key: string,
): Pick<Synced, 'to_file' | 'left_out'> & { entries: Entry[]; copies: Copy[] } {
  const { contents, project } = context;
  const merge = new Merge(context);
  const there = Map.groupBy(opened, ({ copy }) => keyOf(copy));
  const to_file: Moves = { added: [], changed: [], deleted: [] };
  const left_out: Synced['left_out'] = [];
  const wanted: Copy[] = [];
  const settled = new Set<string>();
  for (const kind of KINDS) {
    for (const { project: holder, record } of itemsOf(contents, project, kind).values())
      if (holder !== project) left_out.push({ name: record.name, reason: 'inherited' });
    for (const record of [
      ...contents.items(project, kind).values(),
      ...contents.deletedItems(project, kind).values(),
    ]) {
      const copy = copyFrom(context, { kind, project, record });
      const isCode = runsCode(kind === 'value' ? record.name : (record.variable ?? ''), copy.content!.toString());
      const reason = record.local ? 'local' : isCode ? 'runs_code' : record.expires_at ? 'login' : undefined;
      if (reason && !copy.isDeleted) left_out.push({ name: record.name, reason });
      if (reason || (copy.isDeleted && !there.has(keyOf(copy)))) continue;
      wanted.push(copy);
      settled.add(keyOf(copy));
    }
  }
  // What the vault has no say in stays as the file has it, unless it has been purged here.
  for (const { copy } of opened.filter((each) => !settled.has(keyOf(each.copy)))) {
    const isPurged = !copy.isDeleted && merge.verdictOn(copy) === 'purged';
    wanted.push(
      isPurged ? { ...copy, isDeleted: true, changes: asChanges(newChange(), ...copy.changes).split(' ') } : copy,
    );
  }
  const entries = wanted.map((copy) => {
    const earlier = there.get(keyOf(copy)) ?? [];
    const same = earlier.find((each) => each.copy.changes[0] === copy.changes[0]);
    const wasInUse = earlier.some((each) => !each.copy.isDeleted);
    if (!same && (wasInUse || !copy.isDeleted))
      to_file[copy.isDeleted ? 'deleted' : wasInUse ? 'changed' : 'added'].push(copy.name);
    if (!same) context.touch(project, copy.name, copy.kind);
    return same?.key === key ? same.entry : sealEntry(copy, key);
  });
  return { entries, copies: wanted, to_file, left_out };
}

function notARecipient({ contents }: Context, path: string): Error {
  const own = contents.identities().get(OWN_IDENTITY);
  return errors.denied(
    `You are not a recipient of ${path}.`,
    inShell(
      `Ask a teammate to run \`tvault projects share ${own?.description ?? 'RECIPIENT'} --label YOUR_NAME\` and \`tvault sync\`, and to commit the file.`,
    ),
  );
}
