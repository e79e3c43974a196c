// Usage is read from the audit log, so there is no second record to keep in step.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Entry, type Extent, extentOf, logPath, readBackward } from './log.js';

const USES = new Set(['run', 'get', 'env', 'export', 'seal', 'request']);
const DELETIONS = new Set(['delete', 'purge', 'project-delete']);

/** A shorter stretch of the log is quicker to read again than to sum up. */
const SUMMARIZE_BYTES = 64 * 1024;

/** Entries are stamped just before they are written, so neighbours can be out of order. */
const DISORDER_MS = 60_000;

/** What the log says up to `size`. It is only a cache, and any process may replace it with its own. */
interface Summary extends Extent {
  readonly last_used: [secret: string, time: string][];
}

/** The entries from a time on, newest first. */
export function* entriesSince(folder: string, since = -Infinity): Generator<Entry> {
  for (const entry of readBackward(folder)) {
    const time = Date.parse(entry.time);
    if (time < since - DISORDER_MS) return;
    if (time >= since) yield entry;
  }
}

/** What has become of a secret's name: it is another one now, or its usage was cleared. */
type Fates = Map<string, string | undefined>;

const nameNow = (fates: Fates, secret: string): string | undefined => (fates.has(secret) ? fates.get(secret) : secret);

/** Calls `used` for each use since the secret's last deletion, under its present name. Secrets go by PROJECT/NAME. */
export function forEachUse(newestFirst: Iterable<Entry>, used: (secret: string, time: string) => void): Fates {
  const fates: Fates = new Map();
  for (const { action, outcome, project, names, time } of newestFirst) {
    if (outcome !== 'ok') continue;
    if (action === 'rename') {
      const [from, to] = [`${project}/${names[0]}`, `${project}/${names[1]}`];
      fates.set(from, nameNow(fates, to)).set(to, undefined);
    }
    if (!USES.has(action) && !DELETIONS.has(action)) continue;
    for (const name of names) {
      const secret = name.includes('/') ? name : `${project}/${name}`;
      if (DELETIONS.has(action)) fates.set(secret, undefined);
      const current = nameNow(fates, secret);
      if (current !== undefined) used(current, time);
    }
  }
  return fates;
}

/** When each secret was last used, by PROJECT/NAME. It reads only what the log has gained since its summary. */
export function lastUses(folder: string): Map<string, string> {
  const path = process.env.TVAULT_AUDIT_LOG ? `${logPath(folder)}.last-used.json` : join(folder, 'last-used.json');
  const summary = readSummary(path);
  const extent = extentOf(folder);
  const from = summary.id === extent.id && summary.size <= extent.size ? summary.size : 0;
  const last = new Map<string, string>();
  const fates = forEachUse(readBackward(folder, from, extent.size), (secret, time) => {
    if (!last.has(secret)) last.set(secret, time);
  });
  for (const [secret, time] of summary.last_used) {
    const current = nameNow(fates, secret);
    if (current !== undefined && !last.has(current)) last.set(current, time);
  }
  if (extent.size - from > SUMMARIZE_BYTES) writeSummary(path, { ...extent, last_used: [...last] });
  return last;
}

function readSummary(path: string): Summary {
  try {
    const summary = JSON.parse(readFileSync(path, 'utf8')) as Summary;
    return { ...summary, last_used: [...new Map(summary.last_used)] };
  } catch {
    return { id: '', size: 0, last_used: [] };
  }
}

function writeSummary(path: string, summary: Summary): void {
  try {
    writeFileSync(`${path}.${process.pid}`, JSON.stringify(summary), { mode: 0o600 });
    renameSync(`${path}.${process.pid}`, path);
  } catch {
    // The next reader tries again.
  }
}
