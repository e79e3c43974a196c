import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { errors } from '../../errors.js';
import type { SealedSecret } from '../../formats/sealed.js';
import { isTeamFile } from '../../formats/team-file.js';
import { readBytes, STDIN } from '../../formats/text.js';
import type { ReadContext } from '../../operations/context.js';
import { identityPath, keysIn, readIdentity } from '../../operations/transfer/identities.js';
import type { KeptSealed } from '../../operations/transfer/kept-identities.js';
import { contextOf, unseal } from '../../operations/transfer/unseal.js';
import type { Secret } from '../../redact/secret.js';
import { hasVault } from '../../vault/folder.js';
import { type ItemRecord, OWN_IDENTITY } from '../../vault/records.js';
import { perform } from '../access.js';
import { catalogOf } from '../caller.js';
import type { Invocation } from '../invocation.js';
import { selectorsOf } from '../options/common.js';

const MAX_SEALED_BYTES = 32 * 1024 * 1024;

/** Those inside the vault, if there is one. */
export const keptIdentities = (invocation: Invocation): ReadonlyMap<string, ItemRecord> =>
  hasVault(invocation.folder) ? catalogOf(invocation).identities() : new Map();

interface Opened {
  readonly secrets: SealedSecret[];
  readonly context: ReadContext;
  readonly keys: Secret[];
}

export const openSealed = (invocation: Invocation, path: string, { isShown = false } = {}): Promise<Opened> =>
  sealedInput(invocation, path).open(isShown);

/** A file for --identity, else TVAULT_IDENTITY_KEY, else the identity called default. `kept` is set if the vault has that. */
export function sealedInput(
  invocation: Invocation,
  path: string,
): { kept?: KeptSealed; open: (isShown?: boolean) => Promise<Opened> } {
  const name = invocation.text('identity');
  // A CI system passes a secret that it does not have as an empty variable.
  if (
    name === undefined &&
    process.env.TVAULT_IDENTITY_KEY === '' &&
    !existsSync(join(invocation.folder, 'identities')) &&
    !keptIdentities(invocation).has('default')
  )
    throw errors.not_found(
      'TVAULT_IDENTITY_KEY is set, but empty.',
      "Check that the CI system's secret exists, and that this job may read it.",
    );
  const fromEnvironment = name === undefined && process.env.TVAULT_IDENTITY_KEY;
  const file = path === STDIN ? 'standard input' : path;
  const bytes = readBytes(path, file, MAX_SEALED_BYTES);
  const isMember = !name && !fromEnvironment && isTeamFile(bytes) && keptIdentities(invocation).has(OWN_IDENTITY);
  const identity = name ?? (isMember ? OWN_IDENTITY : 'default');
  const isKept =
    !fromEnvironment &&
    !existsSync(identityPath(invocation.folder, identity)) &&
    keptIdentities(invocation).has(identity);
  const keys = isKept
    ? []
    : fromEnvironment
      ? keysIn(fromEnvironment, 'TVAULT_IDENTITY_KEY')
      : readIdentity(invocation.folder, identity);
  const kept = isKept ? { identity, content: bytes.toString('base64'), file } : undefined;
  async function open(isShown = false): Promise<Opened> {
    const secrets = kept
      ? await perform(invocation, 'unseal', { ...selectorsOf(invocation), ...kept, isShown })
      : await unseal(bytes, file, keys);
    return { secrets, context: contextOf(secrets), keys: keys.map((value) => ({ name: 'identity', value })) };
  }
  return { kept, open };
}
