import { TvaultError } from '../../errors.js';
import { readPolicy } from '../../mcp/policy-file.js';
import { serveMcp } from '../../mcp/server.js';
import { shieldMemory } from '../../system/process.js';
import { Access } from '../access.js';
import type { Invocation } from '../invocation.js';
import { passphrasesToHide } from '../passphrase.js';

export async function serve(invocation: Invocation): Promise<void> {
  const { folder } = invocation;
  // The terminal, if there is one, belongs to the client.
  const whenLocked = new TvaultError(
    'locked',
    'The vault is locked.',
    'Ask your human to run `tvault unlock` in their own terminal, then try again.',
  );
  const access = new Access(invocation, { whenLocked, meanwhile: shieldMemory });
  serveMcp({
    folder,
    policy: await readPolicy(folder),
    currentProject: () => invocation.currentProject.project,
    send: (request, caller) => access.send(request, caller),
    link: (caller, project, policy) => access.link(caller, project, policy),
    isLocked: () => access.isLocked(),
    alsoHidden: () => passphrasesToHide(invocation),
    passphraseFile: invocation.setting('passphrase-file'),
  });
}
