// Taking in another copy of an item, from a team file or from another copy of the vault. The later of two wins, by their
// ancestry. Where both have changed, nothing does until somebody says which to keep, and the other stays in the history.
import { errors } from '../../errors.js';
import { asChanges, changesOf, newChange, purgeMarkOf } from '../../vault/ancestry.js';
import { type Item, type ItemRecord, type Kind, type Rules, rulesOf } from '../../vault/records.js';
import type { Context, ReadContext } from '../context.js';
import { isLooser, protectionText } from '../items/exposure.js';
import { requireRightToRefer } from '../items/references.js';
import { putVersion } from '../items/store.js';
import { requireNoLooserTwin } from '../items/twins.js';

/** One state of an item, apart from any vault. */
export interface Copy
  extends
    Rules,
    Pick<ItemRecord, 'name' | 'exposure' | 'description' | 'ref' | 'variable' | 'expires_at' | 'login' | 'local'> {
  readonly kind: Kind;
  /** A team file keeps none for what is deleted. */
  readonly content?: Buffer;
  readonly isDeleted: boolean;
  readonly changes: readonly string[];
}

export const keyOf = ({ kind, name }: Pick<Copy, 'kind' | 'name'>): string => `${kind} ${name}`;

export type Side = 'ours' | 'theirs';

/** `purged` is for a copy of what this vault has since removed for good. */
export type Verdict = Side | 'same' | 'conflict' | 'purged';

export function copyFrom({ keys }: Pick<ReadContext, 'keys'>, item: Item): Copy {
  const { kind, record } = item;
  const { name, exposure, description, ref, variable, expires_at, login, local } = record;
  const about = { kind, name, exposure, description, ref, variable, expires_at, login, local, ...rulesOf(record) };
  return { ...about, content: keys.decrypt(item), isDeleted: !!record.deleted_at, changes: changesOf(record) };
}

/** All that people can see of it, and that a value in a team file is bound to. */
export const detailsOf = ({ exposure, description, ref, variable, ...rules }: Copy): object => ({
  exposure,
  description,
  ...rulesOf(rules),
  ref,
  variable,
});

const areAlike = (a: Copy, b: Copy): boolean =>
  a.isDeleted || b.isDeleted
    ? a.isDeleted === b.isDeleted
    : a.content!.equals(b.content!) && JSON.stringify(detailsOf(a)) === JSON.stringify(detailsOf(b));

export class Merge {
  private readonly purged: Set<string>;

  constructor(private readonly context: Context) {
    this.purged = context.contents.purgedChanges(context.project);
  }

  verdictOn(theirs: Copy): Verdict {
    const { contents, project } = this.context;
    const { kind, name, changes } = theirs;
    const last = contents.lastOf(project, name, kind);
    const id = changes[0]!;
    if (this.purged.has(purgeMarkOf(id, name))) return last ? 'ours' : 'purged';
    if (!last) return 'theirs';
    const own = changesOf(last);
    if (own[0] === id) return 'same';
    if (own.includes(id)) return 'ours';
    if (changes.includes(own[0]!)) return 'theirs';
    if (contents.history(project, name, kind).some((earlier) => changesOf(earlier)[0] === id)) return 'ours';
    const ours = copyFrom(this.context, { kind, project, record: last });
    if (areAlike(ours, theirs)) return 'same';
    // To delete one secret says nothing of another that merely has its name.
    if (ours.isDeleted !== theirs.isDeleted && !own.some((each) => changes.includes(each)))
      return ours.isDeleted ? 'theirs' : 'ours';
    return 'conflict';
  }

  /** Carries out a verdict. `choice` decides a conflict. */
  apply(theirs: Copy, verdict: Verdict, choice?: Side): void {
    const { context } = this;
    const { contents, project } = context;
    const { kind, name, changes } = theirs;
    const last = contents.lastOf(project, name, kind);
    const own = last ? changesOf(last) : [];
    if (verdict === 'purged' || (verdict !== 'theirs' && own.includes(changes[0]!))) return;
    const kept = last && ({ kind, project, record: last } as const);
    if (verdict === 'same') return contents.putItem(kept!, asChanges(changes[0]!, own[0]!, ...changes, ...own));
    if (verdict === 'theirs') return this.take(theirs, asChanges(changes[0]!, ...own.slice(0, 1), ...changes, ...own));
    // Other copies must see that this comes after both.
    const both = asChanges(newChange(), changes[0]!, own[0]!, ...changes, ...own);
    if (choice === 'theirs' && verdict === 'conflict') return this.take(theirs, both);
    if (verdict === 'conflict' && theirs.content) this.addHistory([theirs]);
    contents.putItem({ kind, project, record: contents.lastOf(project, name, kind)! }, both);
  }

  /** For a copy that takes the place of something unrelated, whose ancestry must not become its own. */
  adopt(theirs: Copy): void {
    this.take(theirs, asChanges(...theirs.changes));
  }

  /** Adds earlier versions of one item. What is in use stays so, under a later number. */
  addHistory(copies: readonly Copy[]): void {
    if (copies.length === 0) return;
    const { contents, keys, project } = this.context;
    const { kind, name } = copies[0]!;
    const last = contents.lastOf(project, name, kind);
    if (!last) return copies.forEach((copy) => this.addVersion(copy));
    const content = keys.decrypt({ kind, project, record: last });
    for (const copy of copies) this.addVersion(copy);
    const added = contents.lastOf(project, name, kind)!;
    const version = added.version + 1;
    contents.addToHistory({ kind, project, record: added });
    const record = { ...last, version, value: keys.encrypt(kind, project, name, version, content) };
    contents.putItem({ kind, project, record }, asChanges(...changesOf(last)));
  }

  private addVersion(copy: Copy): void {
    const { kind, name, content, ref, variable, expires_at, login, local = false } = copy;
    const { contents, project } = this.context;
    const next = { kind, name, content: content!, ref, variable, expires_at, login, local };
    putVersion(this.context, next, copy, copy.description);
    contents.putItem({ kind, project, record: contents.lastOf(project, name, kind)! }, asChanges(...copy.changes));
  }

  private take(theirs: Copy, changes: string): void {
    const { context } = this;
    const { contents, project, now } = context;
    const { kind, name, content, isDeleted } = theirs;
    const last = contents.lastOf(project, name, kind);
    // An older copy must not bring back what this vault has only seen deleted.
    if (!last && !content) return contents.notePurged(project, name, theirs.changes);
    context.touch(project, name, kind);
    if (content) {
      if (last && isLooser(theirs, last))
        context.needsPerson({
          what: `Loosen ${name} from ${protectionText(last)} to ${protectionText(theirs)}`,
          about: [theirs.changes[0]!],
        });
      if (theirs.ref !== last?.ref) requireRightToRefer(context, name, theirs, last);
      requireNoLooserTwin(context, { ...theirs, content }, theirs);
      this.addVersion(theirs);
    }
    const record = contents.lastOf(project, name, kind)!;
    contents.putItem(
      { kind, project, record: { ...record, deleted_at: isDeleted ? (record.deleted_at ?? now) : undefined } },
      changes,
    );
  }
}

/** The names after --ours and --theirs. */
export interface Choices {
  readonly ours?: readonly string[];
  readonly theirs?: readonly string[];
}

export function choiceAmong({ ours = [], theirs = [] }: Choices, name: string): Side | undefined {
  if (ours.includes(name) && theirs.includes(name))
    throw errors.usage(`${name} is after both --ours and --theirs.`, 'Leave one of them out.');
  return ours.includes(name) ? 'ours' : theirs.includes(name) ? 'theirs' : undefined;
}

export function requireNoConflict(names: readonly string[], other: string): void {
  if (names.length === 0) return;
  throw errors.conflict(
    `${names.join(', ')} changed both here and in ${other}, so nothing was changed.`,
    `Add --ours ${names[0]} to keep yours, or --theirs ${names[0]}. The other value stays in the history.`,
  );
}
