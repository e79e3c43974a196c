import { TvaultError } from '../../errors.js';
import type { Charset } from '../../operations/charsets.js';
import type { Details, Stored } from '../../operations/secrets.js';
import { checkName } from '../../operations/validate.js';
import { EXPOSURES, type Rules } from '../../vault/records.js';
import { Access, perform } from '../access.js';
import type { Invocation } from '../invocation.js';
import { isTerminal } from '../output.js';
import { askForValue, givenValue } from '../value-input.js';

export async function set(invocation: Invocation): Promise<void> {
  const details = detailsOf(invocation);
  // So that nobody types a value only to hear that a host is misspelt.
  if (details.hosts) (await import('../../broker/rules.js')).changedRules(details.name, details);
  const access = new Access(invocation);
  const ref = invocation.text('ref');
  if (ref !== undefined && invocation.args.length > 1)
    throw new TvaultError('usage', 'A reference has no value of its own.', 'Leave out one of them.');
  const value =
    ref ??
    givenValue(invocation, details.name) ??
    (await askForValue(invocation, details.name, () => access.prepare()));
  confirmStored(invocation, 'Stored', await access.perform('set', { ...details, value, ref }));
}

export async function generate(invocation: Invocation): Promise<void> {
  const input = {
    ...detailsOf(invocation),
    length: invocation.count('length')!,
    charset: invocation.text('charset') as Charset,
  };
  confirmStored(invocation, 'Generated', await perform(invocation, 'generate', input));
}

export async function edit(invocation: Invocation): Promise<void> {
  const details = detailsOf(invocation);
  if (Object.values({ ...details, name: undefined }).every((each) => each === undefined)) {
    throw new TvaultError(
      'usage',
      'Give a description, an exposure or a rule to change.',
      `To change the value: tvault set ${details.name}`,
    );
  }
  const edited = await perform(invocation, 'edit', details);
  invocation.confirm(edited, `Updated ${edited.name} (${edited.exposure}).${rulesText(edited)}`);
}

export async function get(invocation: Invocation): Promise<void> {
  const name = nameOf(invocation);
  const { value, version } = await perform(invocation, 'get', { name, version: invocation.count('version') });
  invocation.show({ name, project: invocation.project, version, value }, () =>
    isTerminal(1) && !value.endsWith('\n') ? `${value}\n` : value,
  );
}

export async function remove(invocation: Invocation): Promise<void> {
  const name = nameOf(invocation);
  const { project } = invocation;
  const purge = invocation.has('purge');
  if (!invocation.has('yes')) {
    const { requireConsent } = await import('../consent.js');
    const question = purge
      ? `Remove every version of ${name} from project ${project}, for good?`
      : `Delete ${name} from project ${project}?`;
    await requireConsent(question, `tvault delete ${name}${purge ? ' --purge' : ''} --yes`);
  }
  const deleted = await perform(invocation, purge ? 'purge' : 'delete', { name });
  const inherited = deleted.now_inherited_from
    ? ` The value in project ${deleted.now_inherited_from} applies now.`
    : '';
  const undo = purge ? '' : ` For 30 days, \`tvault undelete ${name}\` brings it back.`;
  invocation.confirm(
    deleted,
    `${purge ? 'Removed every version of' : 'Deleted'} ${name} from project ${project}.${inherited}${undo}`,
  );
}

export async function undelete(invocation: Invocation): Promise<void> {
  const secret = await perform(invocation, 'undelete', { name: nameOf(invocation) });
  invocation.confirm(secret, `Brought back ${secret.name} in project ${secret.project} (version ${secret.version}).`);
}

export async function rollback(invocation: Invocation): Promise<void> {
  const version = invocation.count('to')!;
  confirmStored(
    invocation,
    `Restored version ${version} of`,
    await perform(invocation, 'rollback', { name: nameOf(invocation), version }),
  );
}

const nameOf = (invocation: Invocation): string => checkName(invocation.args[0]!);

const detailsOf = (invocation: Invocation): Details => ({
  name: nameOf(invocation),
  description: invocation.text('description'),
  exposure: EXPOSURES.find((exposure) => invocation.has(exposure)),
  hosts: invocation.givenList('host'),
  methods: invocation.givenList('method'),
  places: invocation.givenList('in'),
});

function confirmStored(invocation: Invocation, verb: string, stored: Stored): void {
  const { name, project, exposure, version } = stored;
  const undo = stored.created
    ? ''
    : ` It replaces a value; \`tvault rollback ${name} --to ${version - 1}\` brings that back.`;
  const guess = stored.guessed_plain ? ' It is too short or too ordinary to hide, so it shows in output.' : '';
  invocation.confirm(
    stored,
    `${verb} ${name}${stored.ref ? `, a reference to ${stored.ref},` : ''} as ${exposure} in project ${project} (version ${version}).${guess}${rulesText(stored)}${undo}`,
  );
}

function rulesText({ hosts, methods, places = [] }: Rules): string {
  if (!hosts) return '';
  return ` It goes only to ${hosts.join(', ')}${methods ? `, by ${methods.join(' or ')}` : ''}, in ${['credential headers', ...places].join(' or ')}.`;
}
