import type { Handles, Held, Lease } from '../broker/handles.js';
import { type Destination, reaches } from '../broker/hosts.js';
import { asRefusal, Refusal } from '../broker/refusal.js';
import { checkFetched } from '../operations/items/references.js';
import type { VaultLink } from './vault-link.js';

/** How long a fetched value is used, and how long a failure to fetch it stands. */
const FRESH_MS = 60_000;
const RETRY_MS = 5000;

/**
 * Keeps fresh the values that age. A reference takes the user's login at its source, and no unlock.
 * A login's token is refreshed by the vault, which must be unlocked for that.
 */
export class Refetching {
  private readonly states = new WeakMap<Lease, { due: number; failure?: Refusal; fetching?: Promise<void> }>();

  constructor(
    private readonly handles: Handles,
    private readonly link: () => Pick<VaultLink, 'fetch' | 'lease'>,
  ) {}

  hold(lease: Lease): Held {
    const held = this.handles.hold(lease);
    const { ref, refreshDue } = lease;
    if (ref !== undefined) this.states.set(lease, { due: Date.now() + FRESH_MS });
    else if (refreshDue !== undefined && refreshDue > Date.now()) this.states.set(lease, { due: refreshDue });
    else if (refreshDue !== undefined)
      this.retryLater(held, lease.expired ? new Refusal(503, lease.expired) : undefined);
    return held;
  }

  failureOf(lease: Lease): Refusal | undefined {
    return this.states.get(lease)?.failure;
  }

  /** Only the secrets that may go there, so that a slow source holds up no other request. */
  async refreshFor(destination: Destination): Promise<void> {
    const waits = [...this.handles.held.values()].flatMap((held) => {
      const state = this.states.get(held.lease);
      const isDue = state && state.due <= Date.now() && held.unavailable === state.failure;
      return isDue && held.hosts.some((rule) => reaches(rule, destination))
        ? (state.fetching ??= this.refetch(held, held.lease))
        : [];
    });
    if (waits.length > 0) await Promise.all(waits);
  }

  /** A process that ended in the middle of a refresh would lose the new refresh token. */
  async finishRefreshes(): Promise<void> {
    for (const { lease } of this.handles.fromVault) if (lease.ref === undefined) await this.states.get(lease)?.fetching;
  }

  private async refetch(held: Held, lease: Lease): Promise<void> {
    const before = held.unavailable;
    // The vault may change, or be locked, while the source answers.
    const isStillWanted = (): boolean =>
      held.lease === lease && held.unavailable === before && [...this.handles.held.values()].includes(held);
    try {
      const next = await this.successorOf(lease);
      if (isStillWanted()) return void this.hold(next);
    } catch (error) {
      // A token that could not be refreshed is good until it expires.
      const isGood = (lease.expires ?? 0) > Date.now();
      if (isStillWanted()) return this.retryLater(held, isGood ? undefined : asRefusal(error, ''));
    }
    this.states.set(lease, { due: 0 });
  }

  private async successorOf(lease: Lease): Promise<Lease> {
    const { project, name, ref } = lease;
    if (ref === undefined) return this.link().lease(project, name);
    const [fetched] = await this.link().fetch([{ name, uri: ref }]);
    return { ...lease, value: checkFetched(name, fetched![1], 'brokered') };
  }

  private retryLater(held: Held, failure?: Refusal): void {
    held.unavailable = failure;
    this.states.set(held.lease, { due: Date.now() + RETRY_MS, failure });
  }
}
