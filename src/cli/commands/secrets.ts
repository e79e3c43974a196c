import { TvaultError } from '../../errors.js';
import { readLocked } from '../../operations/catalog.js';
import type { Charset } from '../../operations/charsets.js';
import { requireSecret, secretsOf } from '../../operations/lookup.js';
import type { Details, Stored } from '../../operations/secrets.js';
import { checkName } from '../../operations/validate.js';
import { EXPOSURES } from '../../vault/records.js';
import type { Invocation } from '../invocation.js';
import { isTerminal } from '../output.js';
import { unlock } from '../unlock.js';
import { valueSource } from '../value-input.js';

export async function set(invocation: Invocation): Promise<void> {
  const details = detailsOf(invocation);
  const readValue = await valueSource(invocation, details.name);
  const gate = await unlock(invocation);
  confirmStored(
    invocation,
    'Stored',
    await gate.perform('set', invocation.project, { ...details, value: await readValue() }),
  );
}

export async function generate(invocation: Invocation): Promise<void> {
  const input = {
    ...detailsOf(invocation),
    length: invocation.count('length')!,
    charset: invocation.text('charset') as Charset,
  };
  const gate = await unlock(invocation);
  confirmStored(invocation, 'Generated', await gate.perform('generate', invocation.project, input));
}

export async function edit(invocation: Invocation): Promise<void> {
  const details = detailsOf(invocation);
  if (details.description === undefined && !details.exposure) {
    throw new TvaultError(
      'usage',
      'Give a description or an exposure to change.',
      `To change the value: tvault set ${details.name}`,
    );
  }
  const edited = await (await unlock(invocation)).perform('edit', invocation.project, details);
  invocation.confirm(edited, `Updated ${edited.name} (${edited.exposure}).`);
}

export async function get(invocation: Invocation): Promise<void> {
  const name = checkName(invocation.args[0]!);
  const { project } = invocation;
  const { value } = await (await unlock(invocation)).perform('get', project, { name });
  invocation.show({ name, project, value }, () => (isTerminal(1) && !value.endsWith('\n') ? `${value}\n` : value));
}

export async function remove(invocation: Invocation): Promise<void> {
  const name = checkName(invocation.args[0]!);
  const { folder, project } = invocation;
  if (!invocation.has('yes')) {
    requireSecret(secretsOf(readLocked(folder), project), project, name);
    await requireConsent(`Delete ${name} from project ${project}?`, `tvault delete ${name} --yes`);
  }
  await (await unlock(invocation)).perform('delete', project, { name });
  invocation.confirm({ name, project, deleted: true }, `Deleted ${name} from project ${project}.`);
}

async function requireConsent(question: string, withoutAsking: string): Promise<void> {
  const { askYesNo, canPrompt } = await import('../prompt.js');
  if (!canPrompt()) throw new TvaultError('usage', 'There is no terminal to confirm this.', withoutAsking);
  if (!(await askYesNo(question))) throw new TvaultError('cancelled', 'Cancelled. Nothing was changed.', withoutAsking);
}

const detailsOf = (invocation: Invocation): Details => ({
  name: checkName(invocation.args[0]!),
  description: invocation.text('description'),
  exposure: EXPOSURES.find((exposure) => invocation.has(exposure)),
});

function confirmStored(invocation: Invocation, verb: string, stored: Stored): void {
  const { name, project, exposure, version } = stored;
  const guess = stored.guessed_plain ? ' It is too short or too ordinary to hide, so it shows in output.' : '';
  invocation.confirm(stored, `${verb} ${name} as ${exposure} in project ${project} (version ${version}).${guess}`);
}
