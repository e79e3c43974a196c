import { isPostgres } from '../../../broker/postgres/rule.js';
import { errors } from '../../../errors.js';
import { tooCommonNotice } from '../../../guess/hiding.js';
import type { Details } from '../../../operations/items/changes.js';
import type { Charset } from '../../../operations/items/charsets.js';
import { type Named, namesChosen } from '../../../operations/items/selection.js';
import type { Stored } from '../../../operations/items/store.js';
import { checkName } from '../../../operations/items/validate.js';
import type { Rules } from '../../../vault/records.js';
import { Access, perform } from '../../access.js';
import { catalogOf } from '../../caller.js';
import { askForValue, givenValue } from '../../input/value.js';
import type { Call, Invocation } from '../../invocation.js';
import { exposureOf } from '../../options/common.js';
import { withRootsPinned } from '../../options/hosts.js';
import { isTerminal } from '../../output.js';
import { projectTitle } from '../../text/project.js';

export async function set(invocation: Call<'set'>): Promise<void> {
  const details = { ...detailsOf(invocation), name: nameOf(invocation) };
  // So that nobody types a value only to hear that a host is misspelt.
  if (details.hosts) (await import('../../../broker/rules.js')).changedRules(details.name, details);
  const access = new Access(invocation);
  const ref = invocation.text('ref');
  if (ref !== undefined && invocation.args.length > 1)
    throw errors.usage('A reference has no value of its own.', 'Leave out one of them.');
  const value =
    ref ??
    givenValue(invocation, details.name) ??
    (await askForValue(invocation, details.name, () => access.prepare()));
  confirmStored(invocation, 'Stored', await access.perform('set', { ...details, value, ref }));
}

export async function generate(invocation: Call<'generate'>): Promise<void> {
  const input = {
    ...detailsOf(invocation),
    name: nameOf(invocation),
    length: invocation.count('length')!,
    charset: invocation.text('charset') as Charset,
  };
  confirmStored(invocation, 'Generated', await perform(invocation, 'generate', input));
}

export async function edit(invocation: Call<'edit'>): Promise<void> {
  const [chosen, details] = [chosenIn(invocation), detailsOf(invocation)];
  if (Object.values(details).every((each) => each === undefined)) {
    throw errors.usage(
      'Give a description, an exposure or a rule to change.',
      `To change the value: tvault set ${chosen.names[0] ?? 'NAME'}`,
    );
  }
  const edited = await perform(invocation, 'edit', { ...chosen, ...details });
  const named = edited.map(({ name, exposure }) => `${name} (${exposure})`).join(', ');
  invocation.confirm(
    oneOrAll(invocation, edited),
    `Updated ${named}.${edited.length === 1 ? rulesText(edited[0]!) : ''}`,
  );
  const looser = edited.flatMap(({ looser_copies = [] }) => looser_copies);
  if (looser.length > 0 && !invocation.json)
    invocation.note(
      `The same value is also in ${looser.join(', ')}, whose rules allow more. Edit that too, or delete it.`,
    );
}

export async function rename(invocation: Call<'rename'>): Promise<void> {
  const [name = '', to = ''] = invocation.args.map(checkName);
  const renamed = await perform(invocation, 'rename', { name, to });
  const inherited = renamed.now_inherited_from
    ? ` ${name} is now the one in project ${renamed.now_inherited_from}.`
    : '';
  invocation.confirm(
    renamed,
    `Renamed ${name} to ${to} in project ${renamed.project}, with its history and usage.${inherited}`,
  );
}

export async function get(invocation: Call<'get'>): Promise<void> {
  const name = nameOf(invocation);
  const { value, version } = await perform(invocation, 'get', { name, version: invocation.count('version') });
  invocation.show({ name, project: invocation.project, version, value }, () =>
    isTerminal(1) && !value.endsWith('\n') ? `${value}\n` : value,
  );
}

export async function remove(invocation: Call<'delete'>): Promise<void> {
  const purge = invocation.has('purge');
  const chosen = invocation.has('yes') ? chosenIn(invocation) : await confirmedIn(invocation);
  const deleted = await perform(invocation, purge ? 'purge' : 'delete', chosen);
  const names = deleted.map(({ name }) => name);
  const inherited = deleted.map(({ name, now_inherited_from: holder }) =>
    holder ? ` ${names.length > 1 ? `For ${name}, the` : 'The'} value in project ${holder} applies now.` : '',
  );
  const undo = purge
    ? (await import('../../text/older-copies.js')).olderCopiesText(invocation.folder)
    : ` For 30 days, \`tvault undelete ${names.join(' ')}\` brings ${names.length > 1 ? 'them' : 'it'} back.`;
  invocation.confirm(
    oneOrAll(invocation, deleted),
    `${purge ? 'Removed every version of' : 'Deleted'} ${names.join(', ')} from project ${invocation.project}.${inherited.join('')}${undo}`,
  );
}

/** The question spells out what a prefix stands for, and only those names go. */
async function confirmedIn(invocation: Invocation): Promise<Named> {
  const { requireConsent } = await import('../../input/consent.js');
  const [chosen, purge] = [chosenIn(invocation), invocation.has('purge')];
  const names = invocation.has('prefix')
    ? namesChosen({ contents: catalogOf(invocation), project: invocation.project }, chosen, {
        orDeleted: purge,
      })
    : chosen.names;
  const what = `${names.join(', ')} from ${projectTitle(invocation)}`;
  await requireConsent(invocation, purge ? `Remove every version of ${what}, for good?` : `Delete ${what}?`);
  return { names };
}

export async function undelete(invocation: Call<'undelete'>): Promise<void> {
  const secrets = await perform(invocation, 'undelete', { names: invocation.args.map(checkName) });
  const named = secrets.map(({ name, version }) => `${name} (version ${version})`).join(', ');
  invocation.confirm(oneOrAll(invocation, secrets), `Brought back ${named} in project ${invocation.project}.`);
}

export async function rollback(invocation: Call<'rollback'>): Promise<void> {
  const version = invocation.count('to')!;
  confirmStored(
    invocation,
    `Restored version ${version} of`,
    await perform(invocation, 'rollback', { name: nameOf(invocation), version }),
  );
}

const nameOf = (invocation: Invocation): string => checkName(invocation.args[0]!);

function chosenIn(invocation: Invocation): Named {
  if (invocation.args.length > 0 || invocation.has('prefix'))
    return { names: invocation.args.map(checkName), prefix: invocation.list('prefix') };
  throw errors.usage('NAME is missing.', 'Give one or more names, or --prefix.');
}

/** The JSON is an object where one name was given, and otherwise an array. */
const oneOrAll = (invocation: Invocation, results: readonly object[]): object =>
  invocation.args.length === 1 && !invocation.has('prefix') ? results[0]! : results;

const detailsOf = (invocation: Invocation): Omit<Details, 'name'> => ({
  description: invocation.text('description'),
  exposure: exposureOf(invocation),
  hosts: invocation.givenList('host')?.map(withRootsPinned),
  methods: invocation.givenList('method'),
  places: invocation.givenList('in'),
  ask: invocation.givenList('ask'),
  deny: invocation.givenList('deny'),
  local: invocation.has('local') || (invocation.has('shared') ? false : undefined),
});

function confirmStored(invocation: Invocation, verb: string, stored: Stored): void {
  const { name, project, exposure, version } = stored;
  const undo = stored.created
    ? ''
    : ` It replaces a value; \`tvault rollback ${name} --to ${version - 1}\` brings that back.`;
  const guess = stored.guessed_plain
    ? ' It is too short or too ordinary to hide, so it shows in output.'
    : stored.too_common_to_hide
      ? ` ${tooCommonNotice(name)}`
      : '';
  invocation.confirm(
    stored,
    `${verb} ${name}${stored.ref ? `, a reference to ${stored.ref},` : ''} as ${exposure} in project ${project} (version ${version}).${guess}${rulesText(stored)}${undo}`,
  );
}

function rulesText({ hosts, methods, places = [], ask, deny }: Rules): string {
  if (!hosts) return '';
  const where = isPostgres(hosts[0]!) ? '' : `, in ${['credential headers', ...places].join(' or ')}`;
  return ` It goes only to ${hosts.join(', ')}${methods ? `, by ${methods.join(' or ')}` : ''}${where}.${ask ? ` A person is asked before ${ask.join(', ')}.` : ''}${deny ? ` It is refused for ${deny.join(', ')}.` : ''}`;
}
