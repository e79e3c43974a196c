import { errors } from '../../errors.js';
import type { Mode, Sandbox } from '../../sandbox/guest.js';
import { homesFolder } from '../../sandbox/lasting-home.js';
import { folderFrom } from '../../vault/folder.js';
import { passphraseFilesOf } from '../../vault/passphrase-files.js';
import type { Invocation } from '../invocation.js';

export function sandboxOf(invocation: Invocation): Sandbox {
  const [, mode, target = ''] =
    /^(host$|bwrap$|(?:image|container)(?=:))(?::(\w[\w.:/@-]*))?$/.exec(invocation.text('sandbox') ?? 'host') ?? [];
  if (mode === undefined)
    throw errors.usage('--sandbox takes host, bwrap, image:IMAGE or container:NAME.', 'For example: --sandbox bwrap');
  const mounts = invocation.list('mount');
  if (mounts.length > 0 && mode !== 'bwrap' && mode !== 'image')
    throw errors.usage('--mount goes with --sandbox bwrap or image:IMAGE.', 'Add one, or leave it out.');
  const published = invocation.list('publish').map((text) => invocation.port('publish', text));
  if (published.length > 0 && mode !== 'bwrap')
    throw errors.usage('--publish goes with --sandbox bwrap.', 'Add that, or leave it out.');
  if (published.includes(0)) throw errors.usage('--publish takes the port of a server.', 'For example: --publish 3000');
  return {
    mode: mode as Mode,
    target,
    mounts,
    published: [...new Set(published)],
    concealed: mode === 'host' ? [] : concealedPaths(invocation),
  };
}

/** Every vault and passphrase file that this call knows of, in use or not. */
export function concealedPaths(invocation: Invocation): string[] {
  const { TVAULT_DIR, TVAULT_PASSPHRASE_FILE } = process.env;
  const folders = [invocation.folder, folderFrom(TVAULT_DIR || undefined), folderFrom()];
  return [
    ...folders,
    // They hold the logins and conversations of other projects' agents.
    homesFolder(),
    ...passphraseFilesOf(invocation.folder),
    ...[invocation.text('passphrase-file'), TVAULT_PASSPHRASE_FILE].flatMap((path) =>
      path === '-' ? '/dev/stdin' : path || [],
    ),
  ];
}
