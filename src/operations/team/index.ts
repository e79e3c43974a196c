// `tvault sync`: a project and a committed file, merged in both directions. members.ts settles who is in the team, entries.ts
// settles each secret, and sealing.ts encrypts. It runs where the keys are, so its caller sees no value and no file key.
import { hash } from 'node:crypto';
import { errors, ledBy, tvault } from '../../errors.js';
import { type Member, parseTeamFile, renderTeamFile } from '../../formats/team-file.js';
import { DEFAULT_PROJECT, KINDS, OWN_IDENTITY } from '../../vault/records.js';
import type { Context } from '../context.js';
import { type Choices, type Copy, copyFrom } from '../merge/index.js';
import { createProject } from '../projects/projects.js';
import { requireShareable } from '../projects/scopes.js';
import { keptKeys } from '../transfer/kept-identities.js';
import { entriesFor, type LeftOut, type Moves, takeIn } from './entries.js';
import {
  isSameTeam,
  keepTeam,
  knownTeam,
  membersOf,
  mergedTeams,
  notAmong,
  titleOfMember,
  withKnown,
  withOwnChanges,
} from './members.js';
import { newKey, openEntry, openTeams, type SealedTeam, sealTeam, type Team } from './sealing.js';

export interface Syncing extends Choices {
  readonly path: string;
  /** Absent where there is no file yet. */
  readonly text?: string;
  /** The caller's own recipient, for a new file. */
  readonly self?: Member;
}

export interface Synced {
  /** The file as it should now be. */
  readonly text: string;
  readonly file_changed: boolean;
  readonly joined: boolean;
  readonly to_vault: Moves;
  readonly to_file: Moves;
  /** Each with the rules that it has now. */
  readonly loosened: string[];
  readonly left_out: LeftOut[];
  readonly recipients: { added: string[]; removed: string[] };
  readonly key_changed: boolean;
  /** For each recipient that was removed, the secrets that still have a value that they knew. */
  readonly known_to_removed: { label: string; names: string[] }[];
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
  const opened = (file?.entries ?? []).map((entry) => {
    const { copy, key } = openEntry(entry, accepted.keys, path);
    return { entry, copy, key, isDoubtful: key !== accepted.keys[0] };
  });
  const own = membersOf(contents.project(project)!);
  // The file may be from an older branch, so what the vault has synced counts too.
  const readable = (): string[] =>
    [...opened.map(({ copy }) => copy), ...heldIn(context, contents.team(project)?.updated_at)].map(digestOf);
  let team = withOwnChanges(accepted, own, known?.members ?? [], readable);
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
  const { to_vault, loosened } = takeIn(context, opened, { ...input, isJoining: !known });
  const { entries, to_file, left_out } = entriesFor(context, opened, team.keys[0]!, input);
  const held =
    team.departed.length > 0 ? Map.groupBy(heldIn(context, context.now), digestOf) : new Map<string, Copy[]>();
  // Somebody who has not heard of a removal yet writes under the key that was given up.
  team = withKnown(
    team,
    opened.flatMap(({ copy, isDoubtful }) => (isDoubtful && held.has(digestOf(copy)) ? digestOf(copy) : [])),
  );

  // 3. What a file only offers, a person accepts.
  const about = [hash('sha256', input.text ?? '')];
  const everybody = team.members.map(titleOfMember).join(', ');
  const sent = [...to_file.added, ...to_file.changed].join(', ');
  const gained = notAmong(team.members, own);
  if (!known)
    context.needsPerson({
      what: `Sync project ${project} through ${path} with ${everybody}${sent && `, and send them ${sent}`}`,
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
  const hasMoved = [to_vault, to_file].some((moves) => Object.values(moves).flat().length > 0);
  if (sealed.sealed !== known?.sealed || hasMoved) keepTeam(context, sealed);
  const before = known?.members ?? [];
  const text = renderTeamFile({ project: team.project, members: team.members, keys: [sealed.sealed], entries });
  return {
    text,
    file_changed: text !== input.text?.replace(/^\ufeff/, '').replaceAll('\r\n', '\n'),
    loosened,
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
      const names = knew
        .flatMap((digest) => held.get(digest) ?? [])
        .flatMap(({ name, exposure }) => (exposure === 'plain' ? [] : name));
      return names.length > 0 ? { label, names: names.sort() } : [];
    }),
  };
}

/** The project's own items that have not changed since a time. */
const heldIn = (context: Context, time = ''): Copy[] =>
  KINDS.flatMap((kind) =>
    [...context.contents.items(context.project, kind).values()].flatMap((record) =>
      record.updated_at <= time ? copyFrom(context, { kind, project: context.project, record }) : [],
    ),
  );

/** A key is encrypted afresh only when something has changed, so that a sync with no change changes no byte. */
async function sealedAs(team: Team, candidates: readonly SealedTeam[]): Promise<SealedTeam> {
  const serial = Math.max(0, ...candidates.map((each) => each.serial)) + 1;
  return candidates.find((each) => isSameTeam(each, team)) ?? sealTeam({ ...team, serial });
}

function notARecipient({ contents }: Context, path: string): Error {
  const own = contents.identities().get(OWN_IDENTITY);
  return errors.denied(
    `You are not a recipient of ${path}.`,
    `Send a teammate your recipient, for \`projects share\` and a sync of that file: ${own?.description ?? 'RECIPIENT'}`,
  );
}
