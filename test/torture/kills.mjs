// SIGKILL at random moments, while another writer and a reader work on the same vault.
import { readFileSync, rmSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Ledger } from './ledger.mjs';
import { outcomeOf, showsCrash, Skipped } from './processes.mjs';
import { randomFor, scaled } from './random.mjs';
import { Home, WITHOUT_PASSPHRASE } from './workspace.mjs';

const KILLS = scaled(1000);
const TURNS_PER_ROUND = 20;
const ANCHOR = 'dummy-anchor-value';
const EVERYDAY = ['set', 'import', 'rollback'];
/** A restore excuses a write that is missing from the vault, so most rounds have none. */
const MIXES = [EVERYDAY, [...EVERYDAY, 'restore', 'restore', 'restore'], ['rotate', 'rotate', 'rotate', 'set']];

/** How long each operation last took when it was left alone. */
const durations = new Map();

/** One vault, from its creation to its last check. */
class Round {
  isOver = false;
  /** Rises when the agent may go and when it is back, so it is odd while a client may find none. */
  outages = 0;

  constructor(tally, number) {
    this.tally = tally;
    this.random = randomFor(`kills ${number}`);
    this.usesAgent = number % 2 === 1;
    this.mix = MIXES[number % MIXES.length];
    this.env = this.usesAgent ? WITHOUT_PASSPHRASE : {};
  }

  async play() {
    this.home = await new Home().seed({ ANCHOR, ROLLED: 'dummy-rolled-1' });
    this.ledger = await Ledger.open(this.home, this.tally);
    this.lockInode = statSync(join(this.home.folder, 'vault.lock')).ino;
    if (this.usesAgent) this.agent = await this.home.startAgent();
    const bystanders = [this.keepDoing(() => this.write()), this.keepDoing(() => this.read())];
    try {
      // A rotation brings the real key derivation cost, under which a turn would be mostly waiting.
      for (let turn = 0; turn < TURNS_PER_ROUND && this.tally.figures.kills < KILLS && !this.ledger.isRekeyed; turn++)
        await this.turn();
    } finally {
      this.isOver = true;
      await Promise.all(bystanders);
      await this.agent?.end();
    }
    await this.ledger.checkAll();
    await this.home.ok('set AFTERWARDS dummy-last-value');
    rmSync(this.home.dir, { recursive: true });
  }

  async keepDoing(act) {
    // The pause leaves the victim a core.
    for (; !this.isOver; await sleep(100)) await act();
  }

  /** A command that nobody kills must succeed, unless its agent went away. */
  async undisturbed(args) {
    const before = this.outages;
    const result = await this.home.tvault(args, { env: this.env });
    const mayFail = before % 2 === 1 || before !== this.outages;
    this.requireSuccess(result, args[0], mayFail);
    return result;
  }

  requireSuccess(result, name, agentWent) {
    const lostAgent = agentWent && (result.status === 3 || /agent ended/.test(result.stderr));
    this.tally.check((result.status === 0 || lostAgent) && !showsCrash(result.stderr), `${name}: ${outcomeOf(result)}`);
  }

  async write() {
    const write = this.ledger.plan('set');
    write.settle(await this.undisturbed(write.args));
  }

  async read() {
    const { status, stdout } = await this.undisturbed(['get', 'ANCHOR']);
    if (status === 0 && this.tally.check(stdout === ANCHOR, `a reader got ${stdout}`)) this.tally.count('reads');
  }

  async turn() {
    const { random, tally } = this;
    const name = random.pick(this.mix);
    const [draw, fraction, isForAgent] = [random.fraction(), random.fraction(), random.below(3) === 0];
    const viaAgent = this.usesAgent && EVERYDAY.includes(name);
    const kind = `${name} ${viaAgent}`;
    const isSpared = !durations.has(kind) || draw < 0.04;
    const killsAgent = viaAgent && isForAgent && !isSpared;
    const endsAgent = this.usesAgent && (killsAgent || !viaAgent);
    if (endsAgent) this.outages++;

    const write = this.ledger.plan(name);
    const client = this.home.start(write.args, { env: viaAgent ? this.env : write.env });
    const victim = killsAgent ? this.agent : client;
    let wasCommitting = false;
    const strike = () => {
      if (victim.killed) return;
      wasCommitting = this.holdsLock(viaAgent ? this.agent : client);
      victim.kill('SIGKILL');
    };
    // Most of a command's life is Node starting, so some kills wait for the commit.
    let disarm;
    if (isSpared) disarm = () => {};
    else if (draw < 0.35) disarm = this.duringCommit(viaAgent ? this.agent : client, fraction, strike);
    else disarm = after(fraction * durations.get(kind), strike);
    const result = await client.result;
    disarm();

    if (isSpared) durations.set(kind, result.ms);
    if (result.signal !== 'SIGKILL' || result.timedOut) this.requireSuccess(result, name, killsAgent);
    // A process that had already exited keeps its own status.
    if (victim.killed && (await victim.result).signal === 'SIGKILL') {
      for (const figure of ['kills', `in ${name}`]) tally.count(figure);
      if (killsAgent) tally.count('of the agent');
      else if (viaAgent) tally.count('of its clients');
      if (wasCommitting) tally.count('during a commit');
    }
    write.settle(result);
    await this.ledger.checkAfter(write);
    if (endsAgent) await this.reviveAgent();
  }

  holdsLock({ pid }) {
    return new RegExp(` ${pid} \\S+:${this.lockInode} `).test(readFileSync('/proc/locks', 'utf8'));
  }

  /** A writer's first change to the folder is its audit entry, just before it writes the vault. */
  duringCommit(writer, fraction, strike) {
    const watcher = watch(this.home.folder, () => {
      if (!this.holdsLock(writer)) return;
      // A timer is too coarse for a commit of a few milliseconds.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, fraction ** 2 * 4);
      strike();
    });
    return () => watcher.close();
  }

  /** A killed rotation or restore may have left it about to lock, so it is replaced whenever the vault may have been. */
  async reviveAgent() {
    if (!this.agent.isRunning() || this.ledger.mayBeReplaced) {
      await this.agent.end();
      this.agent = await this.home.startAgent();
    }
    this.outages++;
  }
}

function after(ms, act) {
  const timer = setTimeout(act, ms);
  return () => clearTimeout(timer);
}

export async function kills(tally) {
  if (!statSync('/proc/locks', { throwIfNoEntry: false })) throw new Skipped('needs /proc/locks');
  const kinds = [...EVERYDAY, 'rotate', 'restore'].map((name) => `in ${name}`);
  const figures = ['kills', ...kinds, 'of the agent', 'of its clients', 'during a commit'];
  tally.declare(...figures, 'reported writes checked', 'reads', 'openings');
  for (let number = 0; tally.figures.kills < KILLS; number++) await new Round(tally, number).play();
  for (const [figure, count] of Object.entries(tally.figures)) tally.check(count > 0, `nothing counted as "${figure}"`);
}
