// A command that is given a use-only value could store it under another name, and then ask for that one.
import { isEverydayValue } from '../../guess/hiding.js';
import type { Contents } from '../../vault/contents.js';
import { type Exposure, type Item, type Kind, KINDS, rulesOf } from '../../vault/records.js';
import type { Context } from '../context.js';
import { requireNoNewRecipient } from '../projects/recipients.js';
import { itemsIn, versionsOf } from './catalog.js';
import { isLooser, isRevealable, needForHeld, type Protection, protectionText } from './exposure.js';

const TELLING_LENGTH = 12;

/** An import stores many, and opens the guarded ones once. */
const opened = new WeakMap<Context, { item: Item; value: string }[]>();

/** For a new version. One that only holds a guarded value, as a URL holds its password, must be no looser either, and gain no recipient. */
export function requireNoLooserTwin(
  context: Context,
  next: { kind: Kind; name: string; content: string | Buffer; ref?: string },
  protection: Protection,
): void {
  if (context.isPerson || next.ref !== undefined) return;
  if (!opened.has(context)) opened.set(context, guardedValues(context));
  const text = next.content.toString();
  const twins = opened
    .get(context)!
    .flatMap(({ item, value }) =>
      (value.length >= TELLING_LENGTH ? text.includes(value) : text.trim() === value) ? item : [],
    );
  if (next.kind === 'value') requireNoNewRecipient(context, twins, context.project);
  const isItself = ({ project, kind, record }: Item): boolean =>
    project === context.project && kind === next.kind && record.name === next.name;
  const stricter = twins.filter((item) => !isItself(item) && isLooser(protection, item.record));
  if (stricter.length === 0) return;
  const what = (listed: string): string =>
    `Store ${next.name} as ${protectionText(protection)}, although it holds the better protected value of ${listed}`;
  context.needsPerson({ ...needForHeld(context, stricter, what), names: next.kind === 'value' ? [next.name] : [] });
}

/** The secrets in use that have one of these exposures, of any project, by their values. */
export const itemsByValue = ({ contents, keys }: Context, ...exposures: Exposure[]): Map<string, Item[]> =>
  Map.groupBy(
    itemsIn(contents).filter(({ record }) => exposures.includes(record.exposure)),
    (item) => keys.decryptText(item),
  );

function guardedValues({ contents, keys }: Context): { item: Item; value: string }[] {
  const held = (project: string, kind: Kind): Item[] =>
    [contents.items(project, kind), contents.deletedItems(project, kind)].flatMap((records) =>
      [...records.values()].flatMap((record) =>
        isRevealable(record.exposure) ? [] : guardedVersions(contents, { kind, project, record }),
      ),
    );
  return contents
    .unrestricted(() =>
      KINDS.flatMap((kind) =>
        [...new Set([...contents.projectNames(), ...contents.projectsWithDeleted(kind)])].flatMap((project) =>
          held(project, kind),
        ),
      ),
    )
    .map((item) => ({
      item,
      value: (item.kind === 'file' ? keys.decrypt(item).toString() : keys.decryptText(item)).trim(),
    }))
    .filter(({ value }) => !isEverydayValue(value));
}

/** An earlier version is as protected as the last. */
const guardedVersions = (contents: Contents, last: Item): Item[] =>
  versionsOf(contents, last)
    .filter(({ record }) => record.ref === undefined)
    .map((item) =>
      item.record === last.record
        ? item
        : { ...item, record: { ...item.record, exposure: last.record.exposure, ...rulesOf(last.record) } },
    );
