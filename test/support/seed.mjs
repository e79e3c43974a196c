import { encode } from '../../src/operations/gate.ts';
import { createVault } from '../../src/operations/lifecycle.ts';
import { setSecret } from '../../src/operations/secrets.ts';
import { asOnlyWriter } from '../../src/vault/commit.ts';
import { Contents } from '../../src/vault/contents.ts';
import { readVault } from '../../src/vault/folder.ts';
import { Keys } from '../../src/vault/keys.ts';

/** Makes a vault with many secrets in one commit. A secret is a value, or `{ value, exposure, description }`. */
export async function seedVault(folder, passphrase, secrets, cost) {
  await createVault(folder, passphrase, cost);
  const file = readVault(folder);
  const keys = await Keys.unlock(passphrase, file);
  const context = {
    contents: new Contents(file.path, file.sections),
    keys,
    project: 'default',
    now: new Date().toISOString(),
  };
  for (const [name, secret] of Object.entries(secrets)) {
    setSecret(context, { name, ...(typeof secret === 'string' ? { value: secret } : secret) });
  }
  await asOnlyWriter(folder, (commit) => commit(encode(keys, context.contents)));
}
