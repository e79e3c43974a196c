// Runs the installed command against a throwaway vault, to try what differs between systems. It knows only a dummy value.
import { randomBytes } from 'node:crypto';
import { closeSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { agentState } from '../client/absence.js';
import { asTvaultError } from '../errors.js';
import { Gate } from '../operations/gate/index.js';
import { createVault } from '../operations/lifecycle.js';
import { markerFor } from '../redact/marker.js';
import { Channel } from '../run/output/channel.js';
import { sendSignal } from '../system/process.js';
import { Scratch } from '../system/scratch.js';
import { spawnProcess, waitFor, type WaitStatus } from '../system/spawn.js';
import { openPty } from '../system/terminal.js';

/** With what comes before and after, the self-test stays under two seconds. */
const PATIENCE_MS = 1700;
const CHEAP = { memory_kib: 8, passes: 1, lanes: 1 };
const CALLER = { front_end: 'doctor' };
const MARKER = markerFor('DUMMY');

export interface Trial {
  readonly name: string;
  readonly outcome: 'passed' | 'failed' | 'unfinished';
  readonly detail: string;
}

interface Case {
  readonly name: string;
  readonly shows: string;
  readonly script: string;
  readonly expected: RegExp;
  readonly status?: number;
  readonly onTerminal?: boolean;
  readonly throughAgent?: boolean;
  /** Called when the script has printed `ready`. */
  readonly poke?: (pid: number, keyboard: number) => void;
}

const CASES: readonly Case[] = [
  {
    name: 'pipe',
    shows: 'output and the exit status pass through',
    script: 'echo out; echo err >/dev/stderr; exit 3',
    expected: /^out\nerr\n$/,
    status: 3,
  },
  {
    name: 'terminal',
    shows: 'a command gets a terminal, with redaction and Ctrl-C',
    script: 'trap "exit 4" INT; [ -t 0 ] && [ -t 1 ] && echo "$DUMMY" >/dev/tty; echo ready; while :; do sleep 1; done',
    expected: new RegExp(`${MARKER}\\r\\nready`),
    status: 4,
    onTerminal: true,
    poke: (_pid, keyboard) => writeSync(keyboard, '\x03'),
  },
  {
    name: 'signal',
    shows: 'SIGTERM reaches the command',
    script: 'sleep 5 & trap "kill $!; exit 5" TERM; echo ready; wait',
    expected: /^ready\n/,
    status: 5,
    poke: (pid) => sendSignal(pid, 'SIGTERM'),
  },
  { name: 'descriptor', shows: 'descriptor 7 is inherited', script: 'cat <&7', expected: /^inherited\n$/ },
  {
    name: 'socket',
    shows: "the unlock agent's socket answers",
    script: 'echo "$DUMMY"',
    expected: new RegExp(`^${MARKER}\\n`),
    throughAgent: true,
  },
  {
    name: 'redaction',
    shows: 'a value is hidden, in base64 too',
    script: 'echo "$DUMMY"; echo "$DUMMY" | base64',
    expected: new RegExp(`^${MARKER}\\n${MARKER}\\n`),
  },
];

export async function selfTest(): Promise<Trial[]> {
  const scratch = new Scratch();
  const bench = new Bench(scratch.path);
  try {
    await bench.prepare();
    return await Promise.all(CASES.map((each) => bench.attempt(each)));
  } finally {
    await bench.endAll();
    scratch.remove();
  }
}

class Bench {
  private readonly passphrase = randomBytes(16).toString('hex');
  private readonly value = randomBytes(16).toString('hex');
  private readonly timeUp = sleep(PATIENCE_MS, undefined, { ref: false });
  private readonly running = new Map<number, Promise<WaitStatus>>();

  constructor(private readonly folder: string) {}

  async prepare(): Promise<void> {
    await createVault(this.folder, this.passphrase, CALLER, CHEAP);
    const gate = await Gate.unlock(this.folder, this.passphrase, CALLER);
    await gate.perform(
      { action: 'set', project: 'default', input: { name: 'DUMMY', value: this.value } },
      { name: CALLER, permissions: { rights: ['write'] } },
    );
    writeFileSync(join(this.folder, 'input'), 'inherited\n');
  }

  async attempt(trial: Case): Promise<Trial> {
    const { name } = trial;
    const screen = { text: '' };
    const printed = (): string => JSON.stringify(screen.text.replaceAll(this.value, '(the dummy value)').slice(0, 300));
    try {
      const ending = await Promise.race([this.run(trial, screen), this.timeUp]);
      if (!ending) return { name, outcome: 'unfinished', detail: `no end in time; so far it printed ${printed()}` };
      if ('status' in ending && ending.status === (trial.status ?? 0) && trial.expected.test(screen.text))
        return { name, outcome: 'passed', detail: trial.shows };
      return { name, outcome: 'failed', detail: `ended with ${JSON.stringify(ending)}, and printed ${printed()}` };
    } catch (error) {
      return { name, outcome: 'failed', detail: asTvaultError(error).message };
    }
  }

  async endAll(): Promise<void> {
    for (const pid of this.running.keys()) sendSignal(-pid, 'SIGKILL');
    await Promise.race([Promise.all(this.running.values()), sleep(100)]);
  }

  private async run(trial: Case, screen: { text: string }): Promise<WaitStatus> {
    let pid = 0;
    let isPoked = false;
    const write = (chunk: Buffer): Promise<void> => {
      screen.text += chunk.toString();
      if (!isPoked && screen.text.includes('ready')) trial.poke?.(pid, channel.ownEnd);
      isPoked = screen.text.includes('ready');
      return Promise.resolve();
    };
    const channel = new Channel(
      { write, end: () => Promise.resolve() },
      { pty: trial.onTerminal ? openPty() : undefined },
    );
    try {
      if (trial.throughAgent) {
        const agent = this.start(['agent', 'start'], channel.childEnd, true);
        while (this.running.has(agent) && !screen.text.includes('Unlocked')) await sleep(5);
        if ((await agentState(this.folder)).agent) screen.text = '';
      }
      pid = this.start(
        ['run', '--', '/bin/sh', '-c', trial.script],
        channel.childEnd,
        !trial.throughAgent,
        trial.onTerminal,
      );
      const ending = await this.running.get(pid)!;
      await channel.drain(0);
      return ending;
    } finally {
      channel.close();
    }
  }

  private start(args: readonly string[], output: number, isPerson: boolean, onTerminal = false): number {
    const input = openSync(join(this.folder, 'input'), 'r');
    const pid = spawnProcess({
      argv: [join(__dirname, '../bin/tvault'), ...args],
      environment: [
        ['PATH', process.env.PATH ?? ''],
        ['TVAULT_DIR', this.folder],
        ['TVAULT_PASSPHRASE', isPerson ? this.passphrase : ''],
      ],
      descriptors: new Map([
        [0, onTerminal ? output : input],
        [1, output],
        [2, output],
        [7, input],
      ]),
      // The user's folder may have a team file, of which a run would speak.
      cwd: this.folder,
      ownSession: true,
    });
    closeSync(input);
    this.running.set(
      pid,
      waitFor(pid).ended.finally(() => this.running.delete(pid)),
    );
    return pid;
  }
}
