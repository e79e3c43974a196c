// The daemon is what the manual calls the unlock agent: a process that keeps a vault's keys after `tvault unlock`. It has a
// gate without the passphrase, and serves that on a private socket. No answer holds a key or a brokered value: tenants.ts
// keeps those, and runs the brokers. Once it has locked, the process stays until the last of those has ended.

import { setMaxListeners } from 'node:events';
import { closeSync, ftruncateSync, lstatSync, openSync, statSync, writeSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import type { CallerName } from '../audit/log.js';
import { record, tryToRecord } from '../audit/record.js';
import { WayOut } from '../broker/http/way-out.js';
import { differences, isInsideRun, type Network, shownOf } from '../broker/network.js';
import { errors, tvault, type TvaultError } from '../errors.js';
import type { Approval } from '../operations/gate/approvals.js';
import type { Caller } from '../operations/gate/caller.js';
import { type Fetch, Gate } from '../operations/gate/index.js';
import type { Leased } from '../operations/use/lease.js';
import { tryLock } from '../system/descriptors.js';
import { type Answer, answerOf, listenIn, readLine, resultOf } from '../system/line-socket.js';
import { encodeMessage, toLine } from '../system/messages.js';
import { denyDebuggers, shieldMemory } from '../system/process.js';
import { vaultPath } from '../vault/folder.js';
import { Deadline } from './deadline.js';
import {
  BUILD,
  type FetchRequest,
  type Greeting,
  lockPath,
  type Message,
  SOCKET_NAME,
  type StartMessage,
  type Timers,
} from './protocol.js';
import { Tenants } from './tenants.js';

const CHECK_INTERVAL_MS = 500;
const CLIENT_PATIENCE_MS = 60_000;

export class Daemon {
  /** Called with the reason. */
  onLock?: (reason: string) => void;
  /** Called once it has locked and answered everybody, and no run needs it. */
  onEnd = (): void => undefined;
  /** Absent once it has locked. */
  private gate?: Gate;
  /** That of the vault whose secrets the brokers hold. */
  private identity: string;
  private readonly server = createServer((socket) => void this.serve(socket).catch(() => socket.destroy()));
  private stopListening?: () => void;
  private readonly tenants: Tenants;
  private answering = 0;
  private locking = newController();
  private claim?: string;
  private vaultStamp?: string;

  private constructor(
    private readonly folder: string,
    private readonly lockFile: number,
    gate: Gate,
    private deadline: Deadline,
    private wayOut: WayOut,
  ) {
    [this.gate, this.identity, gate.wayOut] = [gate, gate.identity, wayOut];
    this.tenants = new Tenants({
      folder,
      gate: () => this.requireUnlocked(),
      wayOut: () => this.wayOut,
      lock: (reason) => this.lock(reason),
      onVacant: () => this.endIfIdle(),
    });
  }

  static async start(
    folder: string,
    passphrase: string,
    timers: Timers,
    network: Network,
    caller: CallerName,
  ): Promise<Daemon> {
    shieldMemory();
    denyDebuggers();
    // So that it keeps no other disk from being unmounted.
    process.chdir(folder);
    // The kernel frees the lock when the process ends, so there is at most one agent and never a stale claim.
    const lock = openSync(lockPath(folder), 'a', 0o600);
    try {
      if (!tryLock(lock)) throw errors.exists('An unlock agent is already running for this vault.', tvault`lock`);
      ftruncateSync(lock);
      writeSync(lock, String(process.pid));
      const gate = await (await Gate.unlock(folder, passphrase, caller)).delegate(caller);
      const daemon = new Daemon(folder, lock, gate, new Deadline(timers), WayOut.fixedAt(network));
      await daemon.listen();
      return daemon;
    } catch (error) {
      closeSync(lock);
      throw error;
    }
  }

  get greeting(): Greeting {
    const network = shownOf(this.wayOut.network);
    return { build: BUILD, pid: process.pid, ...this.deadline.times, network, is_locked: this.gate ? undefined : true };
  }

  /** For a signal: it does not wait for the runs that use it. */
  quit(reason: string): void {
    this.lock(reason);
    this.retire();
    this.tenants.evict();
  }

  /** Runs under way go on with the secrets that their brokers hold. */
  private lock(reason: string, caller: CallerName = { front_end: 'agent' }): void {
    if (!this.gate) return;
    this.gate.approvals.endAll();
    this.gate = undefined;
    tryToRecord(this.folder, { action: 'lock', names: [], ...caller, outcome: 'ok' });
    this.locking.abort();
    this.onLock?.(reason);
    if (this.tenants.isVacant) this.retire();
    // After this turn of the event loop, so that the answer to `stop` is among those awaited.
    setImmediate(() => this.endIfIdle());
  }

  /** Makes way for another agent. */
  private retire(): void {
    this.stopListening?.();
    if (this.stopListening && !this.tenants.isVacant) closeSync(this.lockFile);
    this.stopListening = undefined;
  }

  private endIfIdle(): void {
    if (this.gate || this.answering > 0 || !this.tenants.isVacant) return;
    this.retire();
    this.onEnd();
  }

  private async listen(): Promise<void> {
    this.stopListening = await listenIn(this.folder, SOCKET_NAME, this.server);
    this.claim = this.currentClaim;
    setInterval(() => this.check(), CHECK_INTERVAL_MS).unref();
  }

  private get currentClaim(): string {
    return [join(this.folder, SOCKET_NAME), lockPath(this.folder)].map((path) => lstatSync(path).ino).join();
  }

  private check(): void {
    if (this.deadline.hasPassed) this.lock('its time was up');
    const fault = this.stopListening && this.faultOfFiles();
    if (!fault) return;
    this.tenants.revokeAll(`the unlock agent, since ${fault}`);
    this.lock(fault);
    this.retire();
  }

  private faultOfFiles(): string | undefined {
    try {
      // `tvault lock` could no longer be sure to find it.
      if (this.currentClaim !== this.claim) return 'its socket or its lock file was replaced';
      const { ino, ctimeMs, size } = statSync(vaultPath(this.folder));
      const stamp = `${ino} ${ctimeMs} ${size}`;
      if (stamp !== this.vaultStamp && this.gate?.isCurrent === false) return 'the vault was re-keyed or replaced';
      this.vaultStamp = stamp;
    } catch {
      return 'the vault, its socket or its lock file was removed';
    }
  }

  private async serve(socket: Socket): Promise<void> {
    socket.on('error', () => undefined).setTimeout(CLIENT_PATIENCE_MS, () => socket.destroy());
    this.check();
    if (!this.stopListening) return void socket.destroy();
    socket.write(toLine(this.greeting));
    const message = await readLine<Message | (StartMessage & { serial: number })>(socket);
    if (!message) return void socket.destroy();
    if (message.type === 'broker')
      return this.tenants.serveBroker(socket, { ...message, caller: callerFrom(message.caller) });
    this.answering++;
    const answer = await answerOf(() => this.act(message, socket));
    const kept = 'result' in answer ? this.tenants.keep(answer.result, socket) : undefined;
    socket.cork();
    for (const piece of encodeMessage({ ...answer, kept })) socket.write(piece);
    if (kept) socket.uncork();
    else if (!socket.destroyed) await new Promise<void>((resolve) => socket.once('close', resolve).end(resolve));
    this.answering--;
    this.endIfIdle();
  }

  private async act(message: Message, socket: Socket): Promise<unknown> {
    if (message.type === 'stop') {
      this.tenants.revokeAll('`tvault lock`');
      this.lock('it was told to', nameFrom(message.caller));
      if (message.build !== BUILD) this.retire();
      return { stays: this.stopListening !== undefined };
    }
    if (message.type === 'renew') return this.renew(message);
    const gate = this.requireUnlocked();
    if (message.type === 'compare') return differences(message.network, this.wayOut.network);
    if (message.type === 'approvals') return message.areGranted ? gate.approvals.granted : gate.approvals.waiting;
    if (message.type === 'approve' || message.type === 'refuse') return this.decide(gate, message);
    this.deadline.noteUse();
    const fetch: Fetch = (references) => this.fetchThrough(socket, references);
    const result = await gate.perform(message.request, callerFrom(message.caller), fetch);
    // A lock that came meanwhile has cleared the tickets.
    if (this.gate !== gate && (result as Leased | undefined)?.custody) throw lockedError();
    return result;
  }

  /** A broker that is running keeps the way out that it started with. */
  private async renew({ passphrase, timers, network, caller }: Extract<Message, { type: 'renew' }>): Promise<Greeting> {
    const [name, before] = [nameFrom(caller), this.gate];
    await before?.requirePassphrase(passphrase, name);
    if (before) record(this.folder, { action: 'unlock', names: [], ...name, via: 'passphrase', outcome: 'ok' });
    const gate = before ?? (await (await Gate.unlock(this.folder, passphrase, name)).delegate(name));
    if (this.gate !== before || !this.stopListening) throw lockedError();
    // Whoever has put another vault in its place must not get to approve for the secrets of the first.
    if (gate.identity !== this.identity)
      this.tenants.revokeAll('the unlock agent, since the vault was re-keyed or replaced');
    if (!before || !isInsideRun(network)) this.wayOut = WayOut.fixedAt(network);
    gate.wayOut = this.wayOut;
    if (!before) this.locking = newController();
    [this.gate, this.identity, this.deadline] = [gate, gate.identity, new Deadline(timers)];
    return this.greeting;
  }

  /** Anybody may refuse. Granting takes the passphrase of this very vault, so an asker cannot do it. */
  private async decide(gate: Gate, message: Extract<Message, { type: 'approve' | 'refuse' }>): Promise<Approval> {
    const { approvals } = gate;
    const [approval, name] = [approvals.find(message.id), nameFrom(message.caller)];
    const entry = {
      project: approval.project,
      names: approval.names,
      ...name,
      run: approval.asker.run,
      approval: approval.id,
      outcome: 'ok',
    };
    if (message.type === 'refuse') {
      approvals.end(approval.id);
      tryToRecord(this.folder, { action: message.isWithdrawn ? 'approval-withdraw' : 'approval-refuse', ...entry });
      return approval;
    }
    await gate.requirePassphrase(String(message.passphrase), name);
    record(this.folder, { action: 'approve', ...entry, via: 'passphrase' });
    return approvals.grant(approval.id, message.forMs);
  }

  /** The client has its own limit on how long that takes, but a lock does not wait for it. */
  private async fetchThrough(socket: Socket, fetch: FetchRequest['fetch']): ReturnType<Fetch> {
    socket.setTimeout(0).write(toLine({ fetch } satisfies FetchRequest));
    const answer = await readLine<Answer>(socket, this.locking.signal);
    socket.setTimeout(CLIENT_PATIENCE_MS);
    this.requireUnlocked();
    if (answer) return resultOf(answer) as ReturnType<Fetch>;
    throw errors.cancelled('The caller left before it had fetched the values.', 'Try again.');
  }

  private requireUnlocked(): Gate {
    if (!this.gate || this.deadline.hasPassed) throw lockedError();
    return this.gate;
  }
}

const lockedError = (): TvaultError => errors.locked('The unlock agent has locked.', tvault`unlock`);

function newController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

const callerFrom = (caller?: Caller): Caller => ({ ...caller, name: nameFrom(caller?.name) });

/** Nothing else that a client sends as its name goes into the log. */
function nameFrom(claimed?: CallerName): CallerName {
  const { front_end, client, agent, run } = { ...claimed };
  const short = (text?: string): string | undefined => (typeof text === 'string' ? text.slice(0, 100) : undefined);
  return { front_end: short(front_end) ?? '', client: short(client), agent: short(agent), run: short(run) };
}
