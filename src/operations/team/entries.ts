// Each secret's way from a team file into the vault, and from the vault into the file.
import { errors } from '../../errors.js';
import type { Entry } from '../../formats/team-file.js';
import { asChanges, newChange } from '../../vault/ancestry.js';
import { KINDS } from '../../vault/records.js';
import type { Context } from '../context.js';
import { runsCode } from '../items/code-names.js';
import { isLooser, protectionText } from '../items/exposure.js';
import { itemsOf } from '../items/lookup.js';
import { choiceAmong, type Choices, type Copy, copyFrom, keyOf, Merge, requireNoConflict } from '../merge/index.js';
import { sealEntry } from './sealing.js';

export type Moves = Record<'added' | 'changed' | 'deleted', string[]>;

export interface LeftOut {
  readonly name: string;
  readonly reason: 'local' | 'inherited' | 'runs_code' | 'login';
}

export interface Opened {
  readonly entry: Entry;
  readonly copy: Copy;
  readonly key: string;
  /** Its key is one that somebody who has been removed still has. */
  readonly isDoubtful: boolean;
}

export function takeIn(
  context: Context,
  opened: readonly Opened[],
  input: Choices & { path: string; isJoining: boolean },
): { to_vault: Moves; loosened: string[] } {
  const { contents, project } = context;
  const moves: Moves = { added: [], changed: [], deleted: [] };
  const [merge, conflicts, doubtful, loosened] = [
    new Merge(context),
    new Set<string>(),
    new Set<string>(),
    [] as string[],
  ];
  // Where git has kept two lines for a name, the earlier must not be taken for a rival of what is here.
  for (const { copy, isDoubtful } of opened.toSorted((a, b) => b.copy.changes.length - a.copy.changes.length)) {
    const { kind, name } = copy;
    const last = contents.lastOf(project, name, kind);
    if (last?.local && !last.deleted_at) continue;
    let verdict = merge.verdictOn(copy);
    // A deleted override uncovers the team's value. Nor does what was deleted before joining count against the team.
    const isVoid = last ? !!last.deleted_at && (!!last.local || input.isJoining) : input.isJoining;
    const isAdopted = isVoid && !copy.isDeleted;
    if (isAdopted) verdict = 'theirs';
    const choice = choiceAmong(input, name);
    if (isDoubtful && verdict === 'theirs' && choice !== 'theirs' && (last || !copy.isDeleted)) {
      if (!choice) doubtful.add(name);
      if (!last || isAdopted) continue;
      verdict = 'conflict';
    }
    if (verdict === 'conflict' && !choice) conflicts.add(name);
    const isTaken = verdict === 'theirs' || (verdict === 'conflict' && choice === 'theirs');
    if (isTaken && last && !copy.isDeleted && isLooser(copy, last)) loosened.push(`${name} (${protectionText(copy)})`);
    if (isTaken && isDoubtful)
      context.needsPerson({
        what: `Take ${name} from ${input.path}, although somebody who has been removed could have written it`,
        about: [copy.changes[0]!],
      });
    const wasInUse = !!last && !last.deleted_at;
    if (isTaken && (wasInUse || !copy.isDeleted))
      moves[copy.isDeleted ? 'deleted' : wasInUse ? 'changed' : 'added'].push(name);
    if (isAdopted) merge.adopt(copy);
    else merge.apply(copy, verdict, choice);
  }
  const [first] = doubtful;
  if (first !== undefined)
    throw errors.conflict(
      `${[...doubtful].join(', ')} changed in ${input.path} under an earlier key, which somebody who has been removed still has. Nothing was changed.`,
      `See who did it, with \`git log -p\`. Then add --theirs ${first} to take it, or --ours ${first} to refuse it.`,
    );
  requireNoConflict([...conflicts], input.path);
  return { to_vault: moves, loosened };
}

export function entriesFor(
  context: Context,
  opened: readonly Opened[],
  key: string,
  choices: Choices,
): { to_file: Moves; left_out: LeftOut[]; entries: Entry[] } {
  const { contents, project } = context;
  const merge = new Merge(context);
  const there = Map.groupBy(opened, ({ copy }) => keyOf(copy));
  const to_file: Moves = { added: [], changed: [], deleted: [] };
  const left_out: LeftOut[] = [];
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
  const untouched: Entry[] = [];
  for (const { entry, copy, isDoubtful } of opened.filter((each) => !settled.has(keyOf(each.copy)))) {
    const isPurged = !copy.isDeleted && merge.verdictOn(copy) === 'purged';
    // To encrypt it afresh would vouch for it.
    if (isDoubtful && !isPurged)
      untouched.push(...(choiceAmong(choices, copy.name) === 'ours' || copy.isDeleted ? [] : [entry]));
    else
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
  return { entries: [...entries, ...untouched], to_file, left_out };
}
