import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { requirePrograms } from './tvault.mjs';

export function requireBubblewrap(context) {
  requirePrograms(context, 'bwrap');
  const works = process.env.CI || spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']).status === 0;
  context.skip(!works, 'needs unprivileged user namespaces');
}

/** Gives a home a `work` folder, and returns what runs shell text there in bubblewrap. */
export function sandboxIn(context, home) {
  requireBubblewrap(context);
  const cwd = join(home.dir, 'work');
  mkdirSync(cwd, { recursive: true });
  const run = (script, flags = [], options = {}) =>
    home.tvault(['run', '--sandbox', 'bwrap', ...flags, '--', 'sh', '-c', script], { cwd, ...options });
  return Object.assign(run, { cwd });
}
