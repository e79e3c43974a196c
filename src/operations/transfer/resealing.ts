// A sealed file is written whole, so sealing over one can undo a teammate's change, or lock somebody out.
import { errors, TvaultError } from '../../errors.js';
import { recipientCountOf, recipientOf } from '../../formats/age.js';
import type { Item } from '../../vault/records.js';
import type { Context } from '../context.js';
import { versionsOf } from '../items/catalog.js';
import { keptKeys } from './kept-identities.js';
import { unseal } from './unseal.js';

export interface Replaced {
  readonly path: string;
  /** Base64. */
  readonly content: string;
  /** The caller's keys that are not in the vault. */
  readonly keys: readonly string[];
}

interface Next {
  readonly recipients: readonly string[];
  /** They are the caller's choice, and not the project's. */
  readonly areRecipientsGiven: boolean;
  readonly chosen: ReadonlyMap<string, Item>;
  readonly local: readonly string[];
}

export async function requireNothingLost(context: Context, replaced: Replaced, next: Next): Promise<void> {
  const { contents, project } = context;
  const { path } = replaced;
  const [bytes, keys] = [Buffer.from(replaced.content, 'base64'), [...replaced.keys, ...keptKeys(context)]];
  const refusal = (text: string): TvaultError =>
    errors.exists(
      `Sealing over ${path} would ${text}.`,
      'A team shares its changes with `tvault sync`. If you mean this, add --force.',
    );
  const before = recipientCountOf(bytes);
  if (next.areRecipientsGiven && before > next.recipients.length)
    throw refusal(`lock out ${before - next.recipients.length} of its ${before} recipients`);
  const secrets = await unseal(bytes, path, keys).catch((failure: unknown) => {
    if (!(failure instanceof TvaultError)) throw failure;
  });
  // A file that is only for others, such as a CI job, cannot be compared.
  if (!secrets) return;
  const own = await Promise.all(keys.map(recipientOf));
  if (!own.some((each) => next.recipients.includes(each))) throw refusal('lock you out of it');
  const lost = secrets.flatMap(({ name, value }) => {
    const record = contents.lastOf(project, name, 'value');
    const item = next.chosen.get(name) ?? (record && ({ kind: 'value', project, record } as const));
    const isKnown =
      item?.record.ref || (item && versionsOf(contents, item).some((each) => context.keys.decryptText(each) === value));
    return isKnown && !next.local.includes(name) ? [] : name;
  });
  if (lost.length > 0) throw refusal(`lose its value of ${lost.join(', ')}`);
}
