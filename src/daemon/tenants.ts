// What the agent keeps for its callers, so that they never have a brokered value: leases, searches and brokers. Each lasts
// as long as the caller's connection, so it ends however the caller does.
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WayOut } from '../broker/http/way-out.js';
import { differences } from '../broker/network.js';
import type { Waiting } from '../broker/questions.js';
import { asTvaultError, errors, tvault } from '../errors.js';
import type { Caller } from '../operations/gate/caller.js';
import type { Fetch, Gate } from '../operations/gate/index.js';
import type { Custody } from '../operations/use/lease.js';
import type { Hidden } from '../redact/hidden.js';
import type { VaultLink } from '../runtime/vault-link.js';
import type { HostedBroker } from '../runtime/hosting.js';
import { Peer } from '../system/peer.js';
import { networkNamespace } from '../system/platform.js';
import type { BrokerQuestion, CallerQuestion, Kept, StartMessage } from './protocol.js';
import { serveSearch } from './searching.js';

const WORDING_MS = 500;

export interface Landlord {
  readonly folder: string;
  /** It throws once the agent has locked. */
  gate(): Gate;
  /** As it was when the passphrase was last given. */
  wayOut(): WayOut;
  lock(reason: string): void;
  onVacant(): void;
}

export class Tenants {
  private readonly sockets = new Set<Socket>();
  private readonly tickets = new Map<string, Custody>();
  private readonly brokers = new Set<HostedBroker>();
  private revocations = 0;

  constructor(private readonly landlord: Landlord) {}

  get isVacant(): boolean {
    return this.sockets.size === 0;
  }

  revokeAll(by: string): void {
    this.revocations++;
    this.tickets.clear();
    for (const broker of this.brokers) broker.revokeAll(by);
  }

  evict(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  /** Keeps the guarded parts of an operation's result, if it has any, and says what the caller gets in their place. */
  keep(result: unknown, socket: Socket): Kept | undefined {
    const { custody, hidden } = (result ?? {}) as { custody?: Custody; hidden?: Hidden };
    const dictionary = hidden?.guarded?.open();
    if ((!custody && !dictionary) || socket.destroyed) return undefined;
    const ticket = custody && randomUUID();
    if (ticket) this.tickets.set(ticket, custody);
    this.admit(socket, () => ticket && this.tickets.delete(ticket));
    if (!dictionary) return { ticket };
    serveSearch(socket, dictionary);
    const { names, longest, spansLines } = dictionary;
    return { ticket, sought: { names, longest, spansLines } };
  }

  /** The message that starts a broker is the first question on a connection that lasts. */
  serveBroker(socket: Socket, start: StartMessage & { serial: number }): void {
    let started: Promise<HostedBroker> | undefined;
    const end = async (): Promise<void> => {
      const broker = await started?.catch(() => undefined);
      if (broker && this.brokers.delete(broker)) await broker.close();
    };
    const peer: Peer<CallerQuestion, BrokerQuestion> = new Peer(socket, async (question) => {
      const { type } = question;
      const { proxyUrl, listsLoopback, ...broker } = await (started ??= this.start(start, peer));
      if (type === 'authority') return broker.authority();
      if (type === 'adopt') return broker.adopt(this.redeem(question.ticket));
      if (type === 'host') return broker.askForHost(String(question.host));
      if (type === 'used') return broker.used();
      if (type === 'model-use') return broker.modelUse();
      return type === 'close' ? end() : { proxyUrl, listsLoopback };
    });
    this.admit(socket, end);
    peer.hear(start);
  }

  /** A ticket works once. */
  private redeem(ticket: string): Custody {
    const custody = this.tickets.get(ticket);
    this.tickets.delete(ticket);
    if (custody) return custody;
    throw errors.locked('The vault was locked as the command started.', tvault`unlock`);
  }

  private admit(socket: Socket, onLeaving: () => unknown): void {
    this.sockets.add(socket.setTimeout(0).resume());
    socket.once('close', () => {
      void Promise.try(onLeaving).finally(() => {
        this.sockets.delete(socket);
        if (this.isVacant) this.landlord.onVacant();
      });
    });
  }

  private async start(start: StartMessage, peer: Peer<CallerQuestion, BrokerQuestion>): Promise<HostedBroker> {
    const { order, ticket } = start;
    const { revocations } = this;
    const custody = ticket === undefined ? undefined : this.redeem(ticket);
    if (start.namespace !== networkNamespace())
      throw errors.agent_unreachable(
        'The broker runs in the unlock agent, whose loopback this process cannot reach from its own network.',
        'Run tvault outside this container or sandbox, or use the MCP server.',
      );
    // A broker that can never hold a value may as well go the caller's way.
    const mayHold = custody !== undefined || order.purpose.kind === 'project';
    if (!custody) this.landlord.gate();
    const wayOut = mayHold ? this.landlord.wayOut() : undefined;
    const differing = wayOut ? differences(order.network, wayOut.network) : [];
    if (differing.length > 0)
      throw errors.locked(
        `${differing.join(' and ')} ${differing.length > 1 ? 'differ' : 'differs'} from when the vault was unlocked, and a brokered secret goes only by the proxy and the roots of that time.`,
        'Ask your human to run `tvault unlock` again with these settings, or unset them. `tvault status` shows those in force.',
      );
    const { hostBroker } = await import('../runtime/hosting.js');
    const broker = await hostBroker(order, custody, await this.linkFor(start, peer), wayOut);
    this.brokers.add(broker);
    broker.onNotice = (text) => void peer.ask({ type: 'notice', text }).catch(() => undefined);
    if (this.revocations !== revocations) broker.revokeAll('`tvault lock`');
    return broker;
  }

  private async linkFor(
    { project, caller, order }: StartMessage,
    peer: Peer<CallerQuestion, BrokerQuestion>,
  ): Promise<VaultLink> {
    const { landlord } = this;
    const { throughGate } = await import('../runtime/hosting.js');
    const fetch: Fetch = (references) => peer.ask({ type: 'fetch', references }) as ReturnType<Fetch>;
    return {
      folder: landlord.folder,
      project,
      ...throughGate(() => landlord.gate(), caller, fetch),
      lock: (reason) => {
        this.revokeAll(`the unlock agent, since ${reason}`);
        landlord.lock(reason);
      },
      // One request is over before anybody could approve its host.
      ask: (question) =>
        question.kind === 'host' && order.purpose.kind === 'request'
          ? Promise.resolve(undefined)
          : Promise.try(() => askAt(landlord.gate(), question, project, caller)),
      // A caller that is suspended must not keep its handles from being revoked.
      pasteable: (hint, holder) =>
        Promise.race([
          peer
            .ask({ type: 'pasteable', hint, project: holder })
            .then(String)
            .catch(() => hint),
          sleep(WORDING_MS, hint, { ref: false }),
        ]),
    };
  }
}

async function askAt(
  gate: Gate,
  ...asking: [Parameters<Gate['permit']>[0], string, Caller]
): Promise<Waiting | undefined> {
  try {
    return void (await gate.permit(...asking));
  } catch (failure) {
    const { remedy } = asTvaultError(failure);
    if (typeof remedy === 'string' || remedy.kind !== 'approve') throw failure;
    const [{ approvals }, { id }] = [gate, remedy];
    return {
      id,
      lifeMs: Date.parse(approvals.find(id).expires_at) - Date.now(),
      decision: (signal) => approvals.decisionOn(id, signal),
      withdraw: () => approvals.end(id),
    };
  }
}
