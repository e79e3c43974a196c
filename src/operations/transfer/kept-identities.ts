// Identities that are kept inside the vault. They open sealed files there, and only a person can take one out.
import { errors } from '../../errors.js';
import type { SealedSecret } from '../../formats/sealed.js';
import { tvault } from '../../remedies.js';
import { NO_PROJECT } from '../../vault/records.js';
import { type Context, type Need, NeedsValues } from '../context.js';
import { strictestOf } from '../items/exposure.js';
import { itemsOf } from '../items/lookup.js';
import { select, type Selectors } from '../items/selection.js';
import { itemsByValue } from '../items/twins.js';
import { type Grant, grantToChild, type RunRequest } from '../use/grant.js';

export interface NewIdentity {
  readonly name: string;
  readonly recipient: string;
  readonly keys: readonly string[];
}

/** It never replaces one. Storing the same again does nothing, so a move that was cut short can be repeated. */
export function keepIdentities(context: Context, { identities }: { identities: readonly NewIdentity[] }): object {
  const { contents, keys, now } = context;
  for (const { name, recipient, keys: secretKeys } of identities) {
    const text = secretKeys.join('\n');
    if (contents.identities().has(name)) {
      if (keysOf(context, name).join('\n') === text) continue;
      throw errors.exists(`There is already an identity ${name}.`, 'Choose another name, or rename its file.');
    }
    const value = keys.encrypt('file', NO_PROJECT, name, 1, text);
    const times = { created_at: now, updated_at: now };
    contents.putIdentity({ name, version: 1, exposure: 'use-only', description: recipient, ...times, value });
  }
  return {};
}

export function exportKept(context: Context, { identity }: { identity: string }): { key: string } {
  const [key] = keysOf(context, identity);
  context.needsPerson({ what: `Show the private key of the identity ${identity}` });
  return { key: key! };
}

export interface KeptSealed {
  readonly identity: string;
  /** Base64. */
  readonly content: string;
  readonly file: string;
}

interface Opening extends KeptSealed, Selectors {
  /** The caller will print the selected values. */
  readonly isShown: boolean;
}

/** A brokered secret is left out unless it is selected, and then it takes a person. */
export function unsealWithKept(context: Context, opening: Opening): NeedsValues<Promise<SealedSecret[]>> {
  const { identity, content, file, isShown } = opening;
  const keys = keysOf(context, identity);
  return new NeedsValues([], async () => {
    const { unseal, contextOf } = await import('./unseal.js');
    const secrets = narrowed(context, await unseal(Buffer.from(content, 'base64'), file, keys));
    const { contents, project } = contextOf(secrets);
    const selected = new Set(
      [...select(itemsOf(contents, project), project, opening).values()].map(({ record }) => record.name),
    );
    const given = secrets.filter(
      ({ name, exposure, kind }) =>
        context.isPerson || (kind !== 'file' && (exposure !== 'brokered' || selected.has(name))),
    );
    const asksToSee = isShown && context.mustAskToSee;
    const names = given.flatMap(({ name, exposure }) =>
      selected.has(name) && (exposure === 'brokered' || (asksToSee && exposure === 'secret')) ? name : [],
    );
    if (names.length > 0)
      context.needsPerson({
        what: `${isShown ? 'Show' : 'Give the caller'} ${names.join(', ')} from ${file}, opened with the identity ${identity}`,
        about: [content],
        instead: isShown ? tvault`run --sealed ${file} --identity ${identity} -- COMMAND` : undefined,
      });
    return given;
  });
}

/** A run from a sealed file, whose brokered secrets then stay here as the vault's do. */
export function grantFromSealed(context: Context, input: KeptSealed & RunRequest): NeedsValues<Promise<Grant>> {
  const { identity, content, file } = input;
  const keys = keysOf(context, identity);
  return new NeedsValues([], async () => {
    const { unseal, contextOf } = await import('./unseal.js');
    const secrets = await unseal(Buffer.from(content, 'base64'), file, keys);
    const opened = contextOf(narrowed(context, secrets));
    const needsPerson = ({ what }: Need): void =>
      context.needsPerson({
        what: `${what}, from ${file}, opened with the identity ${identity}`,
        about: [content],
        instead: tvault`run --sealed ${file} --identity ${identity} -- COMMAND`,
      });
    const { isDelegated, mustAskToSee } = context;
    return grantToChild({ ...opened, isDelegated, mustAskToSee, needsPerson }, input).finish();
  });
}

/** A file may be from before a person narrowed a value's rules. */
function narrowed(context: Context, secrets: SealedSecret[]): SealedSecret[] {
  const guarded = context.isPerson ? undefined : itemsByValue(context, 'use-only', 'brokered');
  return secrets.map((secret) => {
    const twins = guarded?.get(secret.value)?.map(({ record }) => record) ?? [];
    return twins.length > 0 ? { ...secret, ...strictestOf(secret.name, secret.value, [secret, ...twins]) } : secret;
  });
}

export const keptKeys = (context: Context): string[] =>
  [...context.contents.identities().keys()].flatMap((name) => keysOf(context, name));

function keysOf({ contents, keys }: Context, name: string): string[] {
  const record = contents.identities().get(name);
  if (record) return keys.decrypt({ kind: 'file', project: NO_PROJECT, record }).toString().split('\n');
  throw errors.not_found('The vault has no such identity.', tvault`identity list`);
}
