import { errors, ledBy, tvault } from '../../errors.js';
import { decryptWith } from '../../formats/age.js';
import { decodeSealed, type SealedSecret } from '../../formats/sealed.js';
import { DEFAULT_PROJECT } from '../../vault/records.js';
import type { ReadContext } from '../context.js';
import { contextInMemory } from '../in-memory.js';
import { requireInert } from '../items/code-names.js';
import { protectionAsked } from '../items/exposure.js';
import { checkName, checkValue } from '../items/validate.js';

/** age does not say who sealed a file, so its secrets are checked as a stranger's would be. */
export async function unseal(bytes: Buffer, file: string, identities: readonly string[]): Promise<SealedSecret[]> {
  const secrets = decodeSealed(await decryptWith(identities, bytes, file), file);
  for (const secret of secrets) {
    const { name, value } = secret;
    checkValue(checkName(name), value);
    requireInert(name, value, 'a sealed file');
    protectionAsked(name, value, secret);
  }
  if (new Set(secrets.map(({ name }) => name)).size === secrets.length) return secrets;
  throw errors.invalid_input(`${file} has a name twice.`, ledBy('Make it again with', tvault`seal`));
}

export function contextOf(secrets: readonly SealedSecret[]): ReadContext {
  const records = secrets.map((secret) => ({ ...secret, version: 1, created_at: '', updated_at: '' }));
  return { ...contextInMemory(records, DEFAULT_PROJECT), isSealed: true };
}
