import { errors, ledBy, tvault } from '../../errors.js';
import { decryptWith } from '../../formats/age.js';
import { decodeSealed, type SealedSecret } from '../../formats/sealed.js';
import { isTeamFile, parseTeamFile } from '../../formats/team-file.js';
import { DEFAULT_PROJECT, rulesOf } from '../../vault/records.js';
import type { ReadContext } from '../context.js';
import { contextInMemory } from '../in-memory.js';
import { requireInert } from '../items/code-names.js';
import { protectionAsked } from '../items/exposure.js';
import { checkName, checkValue } from '../items/validate.js';

/** age does not say who sealed a file, so its secrets are checked as a stranger's would be. */
export async function unseal(bytes: Buffer, file: string, identities: readonly string[]): Promise<SealedSecret[]> {
  if (isTeamFile(bytes)) return fromTeamFile(bytes.toString(), file, identities);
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

async function fromTeamFile(text: string, path: string, identities: readonly string[]): Promise<SealedSecret[]> {
  const copies = await (await import('../team/reading.js')).readTeamFile(parseTeamFile(text, path), path, identities);
  return copies.flatMap(({ kind, name, content, exposure, description, variable, ref, ...rules }) => {
    if (ref !== undefined)
      throw errors.denied(`${name} in ${path} is a reference, which only a vault can follow.`, tvault`sync ${path}`);
    const value = content!.toString(kind === 'file' ? 'base64' : 'utf8');
    return { name, value, exposure, description, ...rulesOf(rules), ...(kind === 'file' && { kind, variable }) };
  });
}

export function contextOf(secrets: readonly SealedSecret[]): ReadContext {
  const records = secrets.map((secret) => ({ ...secret, version: 1, created_at: '', updated_at: '' }));
  return { ...contextInMemory(records, DEFAULT_PROJECT), isSealed: true };
}
