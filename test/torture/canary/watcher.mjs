// Runs commands under strace, which also sees the argument lists and temporary files that are gone a moment later.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { outcomeOf, showsCrash } from '../processes.mjs';
import { scratch, wordsOf } from '../workspace.mjs';
import { plantedIn } from './planted.mjs';

const STRACE = 'strace -f --seccomp-bpf -qq -y -xx -s 1000000 -e trace=execve,write,writev,pwrite64,pwritev'.split(' ');

const unhexed = (text) => text.replace(/(?:\\x[\da-f]{2})+/g, (run) => Buffer.from(run.replaceAll('\\x', ''), 'hex'));

/** Each argument list, and each write to a file. Pipes, sockets and files in memory have no path on a disk. */
export function* eventsIn(trace) {
  for (const line of trace.split('\n')) {
    const [, call, target = '', rest] = /^\d+ +(\w+)\((?:\d+<([^>]*)>)?(.*)/.exec(line) ?? [];
    const path = unhexed(target);
    if (call === 'execve') yield { text: unhexed(rest) };
    else if (path.startsWith('/') && !path.startsWith('/memfd:')) yield { path, text: unhexed(rest) };
  }
}

export function underStrace() {
  const log = join(mkdtempSync(join(scratch, 'trace-')), 'log');
  return { under: [...STRACE, '-o', log], events: () => eventsIn(readFileSync(log, 'latin1')) };
}

export class Watcher {
  /** The argument lists that ended as they should. */
  succeeded = [];
  /** Files that a command was asked to put values in. */
  #askedFor = new Set();

  constructor(home, tally) {
    Object.assign(this, { home, tally });
    mkdirSync((home.env.TMPDIR = join(home.dir, 'tmp')));
  }

  /** `shows` must be there, which also proves that the search can find it. Nothing else may. */
  search(place, text, shows = []) {
    const found = plantedIn(text);
    const leaked = found.filter((label) => !shows.includes(label));
    this.tally.check(leaked.length === 0, `${place} holds the planted ${leaked.join(', ')}`);
    for (const label of shows) this.tally.check(found.includes(label), `${place} should show the planted ${label}`);
    this.tally.count('texts searched');
  }

  /** An input file of the user's own. */
  give(name, content) {
    this.#askedFor.add(this.home.write(name, content));
    return name;
  }

  /**
   * `status` is a number, 'failure' or 'any'. `writes` is a file that is asked to hold values, `mayStore` the values
   * that may be written anywhere, and `typed` one that the user put in the arguments.
   */
  start(args, { status = 0, shows = [], writes, mayStore = [], typed, ...options } = {}) {
    const words = wordsOf(args);
    const label = `tvault ${words.join(' ')}`;
    const asked = writes && join(this.home.dir, writes);
    if (asked) this.#askedFor.add(asked);
    const { under, events } = underStrace();
    const child = this.home.start(words, { under, ...options });
    child.checked = child.result.then((result) => {
      const isExpected = status === 'any' || (status === 'failure' ? result.status > 0 : result.status === status);
      if (this.tally.check(isExpected && !result.timedOut, `${label}: ${outcomeOf(result)}`) && result.status === 0)
        this.succeeded.push(words);
      this.tally.check(!showsCrash(result.stderr), `${label} crashed: ${result.stderr}`);
      this.search(`stdout of ${label}`, result.stdout, result.status === 0 ? shows : []);
      this.search(`stderr of ${label}`, result.stderr);
      for (const { path, text } of events()) {
        this.tally.count(path ? 'file writes' : 'argument lists');
        const isAskedFor = asked && path?.startsWith(asked);
        const allowed = path ? mayStore : [typed];
        const leaked = isAskedFor ? [] : plantedIn(text).filter((each) => !allowed.includes(each));
        this.tally.check(leaked.length === 0, `${label} put the planted ${leaked} in ${path ?? 'an argument list'}`);
      }
      this.tally.count('runs');
      return result;
    });
    return child;
  }

  run(args, options) {
    return this.start(args, options).checked;
  }

  /** The home holds the vault folder, the audit log and the temporary folder. */
  searchFiles() {
    for (const name of readdirSync(this.home.dir, { recursive: true })) {
      const path = join(this.home.dir, name);
      this.search(`the name ${name}`, name);
      if (this.#askedFor.has(path) || !statSync(path, { throwIfNoEntry: false })?.isFile()) continue;
      this.search(`the file ${name}`, readFileSync(path, 'latin1'));
      this.tally.count('files');
    }
  }
}
