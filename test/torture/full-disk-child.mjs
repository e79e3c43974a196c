// Makes each change with no room, then with one more page or inode each time, until it fits. Prints its tally.
import { appendFileSync, mkdirSync, rmSync, statfsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHANGES, checkAftermath, homeBefore } from './changes.mjs';
import { Tally } from './tally.mjs';
import { WITHOUT_PASSPHRASE } from './workspace.mjs';

const MOST_ROOM = 12;
const disk = process.argv[2];
const filler = join(disk, 'filler');
const tally = new Tally();

const LEAVE = {
  pages(room) {
    const { bavail, bsize } = statfsSync(disk);
    writeFileSync(join(filler, 'pages'), Buffer.alloc((bavail - room) * bsize));
  },
  inodes(room) {
    for (let free = statfsSync(disk).ffree; free > room; free--) writeFileSync(join(filler, `${free}`), '');
  },
};

/** So that the next entry needs a new page, and is torn without one. */
function padAuditLog({ folder }) {
  const [log, page] = [join(folder, 'audit.jsonl'), statfsSync(disk).bsize];
  appendFileSync(log, '\n'.repeat(page - 20 - statSync(log).size));
}

async function fits(change, unit, room) {
  const home = await homeBefore(change, disk);
  const agent = change.viaAgent ? await home.startAgent() : undefined;
  const env = agent ? WITHOUT_PASSPHRASE : {};
  padAuditLog(home);
  mkdirSync(filler);
  LEAVE[unit](room);
  const result = await home.tvault(change.args, { env });
  rmSync(filler, { recursive: true });

  const label = `${change.name} with ${room} free ${unit}`;
  tally.count('cases');
  if (result.status !== 0 && tally.check(/no space left/i.test(result.stderr), `${label}: ${result.stderr}`))
    tally.count('refused for lack of space');
  await checkAftermath(tally, label, { home, change, result, env });
  if (room === 0) {
    const logged = await home.ok('audit --key NEXT --json');
    tally.check(JSON.parse(logged).length === 1, `${label}: the next audit entry is lost`);
  }
  await agent?.end();
  rmSync(home.folder, { recursive: true });
  return result.status === 0;
}

for (const change of CHANGES) {
  for (const unit of Object.keys(LEAVE)) {
    let room = 0;
    while (room <= MOST_ROOM && !(await fits(change, unit, room))) room++;
    tally.check(room > 0, `${change.name} succeeds with no free ${unit}, so the disk was not full`);
    tally.check(room <= MOST_ROOM, `${change.name} never fits`);
  }
}
console.log(JSON.stringify(tally));
