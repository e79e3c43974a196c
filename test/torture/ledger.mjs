// What was asked of one vault and what was reported, held against what its files contain.
import { copyFileSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readVault } from './reader.mjs';
import { PASSPHRASE } from './workspace.mjs';

const IMPORTED_KEYS = 8;

const keptFiles = (folder) => readdirSync(folder).filter((name) => /^replaced-.*\.tvault$/.test(name));

export class Ledger {
  #writes = [];
  /** Orders the starts and ends of commands. */
  #clock = 0;
  #lastRestoreEnded = 0;
  #keptCount = 0;
  isRekeyed = false;
  /** Whether the last write that was checked put another vault in place, or came close. */
  mayBeReplaced = false;

  static async open(home, tally) {
    const ledger = Object.assign(new Ledger(), { home, tally, backup: join(home.dir, 'backup.tvault') });
    copyFileSync(home.vaultFile, ledger.backup);
    ledger.first = await readVault(home.vaultFile, PASSPHRASE);
    return ledger;
  }

  /** The arguments of a new write, and `settle` for its result. Every value is used once, but a rollback's. */
  plan(name) {
    const id = ++this.#clock;
    const write = { name, began: id, pairs: [], ...this.#commandFor(name, id) };
    write.args.push('--json');
    write.settle = ({ stdout }) => {
      // What was printed is reported, even if the kill came next.
      if (stdout.endsWith('\n')) write.report = JSON.parse(stdout);
      if (name === 'restore') this.#lastRestoreEnded = ++this.#clock;
    };
    this.#writes.push(write);
    return write;
  }

  #commandFor(name, id) {
    if (name === 'set') {
      // Writers share a few names, so that they compete for versions.
      const pair = [`SHARED_${id % 3}`, `dummy-set-${id}`];
      return { args: ['set', ...pair], pairs: [pair] };
    }
    if (name === 'import') {
      const pairs = Array.from({ length: IMPORTED_KEYS }, (_, at) => [`KEY_${id}_${at}`, `dummy-import-${id}-${at}`]);
      const file = this.home.write(`${id}.env`, pairs.map((pair) => `${pair.join('=')}\n`).join(''));
      return { args: ['import', file], pairs };
    }
    if (name === 'rollback')
      return { args: ['rollback', 'ROLLED', '--to', '1'], pairs: [['ROLLED', 'dummy-rolled-1']] };
    if (name === 'restore') return { args: ['restore', this.backup] };
    // The keys change and the passphrase stays, so that the other writer can go on.
    return { args: ['key', 'rotate'], env: { TVAULT_NEW_PASSPHRASE: PASSPHRASE } };
  }

  #versionsOf({ pairs, report }) {
    return pairs.map(([name, value]) => `${name} ${report?.version ?? 1} ${value}`);
  }

  /** At once, before another write can cover anything up. */
  async checkAfter(write) {
    const { tally, home } = this;
    const { key, versions } = await readVault(home.vaultFile, PASSPHRASE);
    tally.count('openings');
    const keptCount = keptFiles(home.folder).length;
    this.isRekeyed = key !== this.first.key;
    this.mayBeReplaced = this.isRekeyed || keptCount > this.#keptCount;
    this.#keptCount = keptCount;

    const found = this.#versionsOf(write).filter((version) => versions.has(version)).length;
    if (write.name === 'import') tally.check(found % IMPORTED_KEYS === 0, `an import left ${found} of its keys`);
    if (!write.report) return;
    tally.check(found === write.pairs.length, `lost at once: ${write.args.join(' ')}`);
    if (write.name === 'rotate') tally.check(this.isRekeyed, 'a reported rotation left the old keys');
    if (write.name === 'restore') {
      const isStale = (each) => each.name === 'import' && versions.has(this.#versionsOf(each)[0]);
      tally.check(!this.#writes.some(isStale), 'a reported restore left what was imported before it');
      tally.check(existsSync(write.report.replaced_file), 'a reported restore did not keep the vault that it replaced');
    }
  }

  /** A write from before a restore may be in the vault that the restore kept. Any other must be in the vault. */
  async checkAll() {
    const { tally, home } = this;
    const paths = [home.vaultFile, ...keptFiles(home.folder).map((name) => join(home.folder, name))];
    const vaults = await Promise.all(paths.map((path) => readVault(path, PASSPHRASE)));
    const claims = [];
    for (const write of this.#writes.filter(({ report }) => report)) {
      const places = write.began < this.#lastRestoreEnded ? vaults : vaults.slice(0, 1);
      const wanted = this.#versionsOf(write);
      const isThere = places.some(({ versions }) => wanted.every((version) => versions.has(version)));
      tally.check(isThere, `lost: ${write.args.join(' ')}`);
      tally.count('reported writes checked');
      if (write.began > this.#lastRestoreEnded) claims.push(...wanted);
    }
    // Rollbacks store the same value, so one could hide the loss of another.
    tally.check(new Set(claims).size === claims.length, 'two writes were reported as the same version');

    const asked = new Set(this.#writes.flatMap(({ pairs }) => pairs.map((pair) => pair.join(' '))));
    for (const version of vaults[0].versions)
      tally.check(
        this.first.versions.has(version) || asked.has(version.replace(/ \d+ /, ' ')),
        `nobody wrote ${version}`,
      );
    for (const version of this.first.versions) tally.check(vaults[0].versions.has(version), `lost: ${version}`);
  }
}
