// A project's recipients can be sent what is use-only or brokered, so a secret that gains one is loosened.
import { errors } from '../../errors.js';
import { tvault } from '../../remedies.js';
import type { Item } from '../../vault/records.js';
import type { Context } from '../context.js';
import { isRevealable, needFor, needForHeld } from '../items/exposure.js';
import { findItem, itemsOf, lineageOf, requireProject } from '../items/lookup.js';

export function share(context: Context, { recipient, label }: { recipient: string; label?: string }): string[] {
  const { contents, project } = context;
  if (label !== undefined && !/^[^\p{C}]{1,60}$/u.test(label))
    throw errors.invalid_input('A label is one line of up to 60 characters.', 'Give a name.');
  const record = requireProject(contents, project);
  const guarded = [...itemsOf(contents, project).values()].filter((item) => !isRevealable(item.record.exposure));
  const what = (listed: string): string =>
    `Add the recipient ${recipient}${listed && `, who can then be sent ${listed}`}`;
  context.needsPerson(needFor(guarded, what));
  const recipients = [...new Set([...(record.recipients ?? []), recipient])];
  const labels = label === undefined ? record.labels : { ...record.labels, [recipient]: label };
  contents.putProject(project, { ...record, recipients, labels });
  return recipients;
}

/** By the recipient itself, or by a label that only one has. */
export function unshare({ contents, project }: Context, { recipient: named }: { recipient: string }): string[] {
  const record = requireProject(contents, project);
  const labelled = record.recipients?.filter((each) => record.labels?.[each] === named) ?? [];
  const recipient = labelled.length === 1 ? labelled[0]! : named;
  if (!record.recipients?.includes(recipient)) {
    throw errors.not_found(`That is not a recipient of project ${project}.`, tvault`projects recipients`);
  }
  const recipients = record.recipients.filter((each) => each !== recipient);
  contents.putProject(project, { ...record, recipients });
  return recipients;
}

/** For a value that is about to apply in the project `to`, and so in its heirs. `versions` are the stored ones that hold it. */
export function requireNoNewRecipient(
  context: Context,
  versions: readonly Item[],
  to: string,
  { wasOverridden = false } = {},
): void {
  const { contents } = context;
  const guarded = versions.filter(({ record }) => !isRevealable(record.exposure));
  if (guarded.length === 0) return;
  const gained = contents.unrestricted(() => {
    const shared = contents.projectNames().filter((project) => contents.project(project)!.recipients?.length);
    const recipientsOf = (projects: string[]): string[] =>
      projects.flatMap((each) => contents.project(each)!.recipients!);
    const isThere = (project: string): boolean => lineageOf(contents, project).includes(to);
    // An earlier or deleted version may be from before they became recipients, so it does not count.
    const hadIt = (project: string): boolean =>
      !(wasOverridden && isThere(project)) &&
      guarded.some(({ record }) => findItem(contents, project, record.name)?.record.value === record.value);
    const known = recipientsOf(shared.filter(hadIt));
    return [...new Set(recipientsOf(shared.filter(isThere)))].filter((recipient) => !known.includes(recipient));
  });
  if (gained.length > 0)
    context.needsPerson(
      needForHeld(
        context,
        guarded,
        (listed) => `Let the value of ${listed} be sealed to ${gained.join(', ')}, by way of project ${to}`,
      ),
    );
}
