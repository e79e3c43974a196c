// A file system that is really full: a small tmpfs, in a mount namespace that only a child process has.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { outcomeOf, requireWorking, start } from './processes.mjs';
import { scratch } from './workspace.mjs';

export async function fullDisk(tally) {
  const disk = mkdtempSync(join(scratch, 'disk-'));
  const mount = 'mount -t tmpfs -o size=256k,nr_inodes=32 tmpfs "$0" && exec "$@"';
  const inside = ['unshare', '--map-root-user', '--mount', 'sh', '-c', mount, disk];
  requireWorking(...inside, 'true');
  const script = join(import.meta.dirname, 'full-disk-child.mjs');
  const env = { ...process.env, TMPDIR: scratch };
  const result = await start([...inside, process.execPath, script, disk], { env, seconds: 85 }).result;
  if (tally.check(result.status === 0, outcomeOf(result))) Object.assign(tally, JSON.parse(result.stdout));
}
