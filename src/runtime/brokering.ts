// A broker tied to its vault: it follows changes, obeys `tvault lock`, and audits.
import { checkLog, type Entry } from '../audit/log.js';
import { tryToRecord } from '../audit/record.js';
import { Handles, type Held, type Lease } from '../broker/handles.js';
import { type Destination, formatHost } from '../broker/hosts.js';
import type { Keeper, Report, Rotation } from '../broker/core.js';
import type { ModelTraffic } from '../broker/model/index.js';
import { Refusal } from '../broker/refusal.js';
import { asTvaultError } from '../errors.js';
import { findItem, stampOf } from '../operations/items/lookup.js';
import { withoutValues } from '../redact/marker.js';
import type { Contents } from '../vault/contents.js';
import { vaultPath } from '../vault/folder.js';
import { readContents } from '../vault/read.js';
import { fileStamp, lockStamp } from '../vault/revocation.js';
import { Refetching } from './refetching.js';
import { Rotations } from './rotations.js';
import type { VaultLink } from './vault-link.js';

const MAX_LOGGED_PATH = 500;

export class Brokering implements Keeper {
  readonly handles = new Handles();
  /** The secrets that requests have carried. */
  readonly used = new Set<string>();
  model?: ModelTraffic;
  /** The state of the vault file whose values the model's traffic is searched for. */
  private modelSeen?: string;
  private lockSeen: string;
  /** The state of the vault file that every held secret is known to agree with. */
  private vaultSeen?: string;
  private readonly references = new Refetching(this.handles, () => this.link!);
  private readonly rotations: Rotations;
  private following: Promise<void> = Promise.resolve();

  constructor(
    private readonly link: VaultLink | undefined,
    notify: (text: string) => void,
  ) {
    this.rotations = new Rotations(link, notify);
    this.lockSeen = link ? lockStamp(link.folder) : '';
  }

  hold(lease: Lease): Held {
    this.vaultSeen = undefined;
    return this.references.hold(lease);
  }

  /** One after another, so that no request goes by an answer that is older than it. */
  async refresh(destination?: Destination): Promise<void> {
    const { link } = this;
    if (this.rotations.areUnsaved) await this.rotations.save();
    const follow = (): Promise<void> | undefined => link && this.follow(link);
    await (this.following = this.following.then(follow, follow));
    if (destination) await this.references.refreshFor(destination);
  }

  keepRotated(rotation: Rotation): Promise<void> {
    return this.rotations.keep(rotation);
  }

  /** Stores what must not end with the broker. */
  async finish(): Promise<void> {
    await this.references.finishRefreshes();
    await this.rotations.save();
  }

  requireLog(): void {
    if (this.link) checkLog(this.link.folder);
  }

  record(report: Report): void {
    for (const { held } of report.handles) this.used.add(held.lease.name);
    if (this.link) tryToRecord(this.link.folder, this.entryOf(report, this.link));
  }

  lock(reason: string): void {
    this.handles.revokeAll(`the broker, since ${reason}`);
    this.link?.onLock?.();
    this.link?.lock?.(reason);
  }

  recordHidden(hidden: string[], destination: Destination): void {
    const { folder, project, caller } = this.link ?? {};
    const entry = { action: 'model', project, names: [], host: formatHost(destination), hidden, outcome: 'ok' };
    if (folder) tryToRecord(folder, { ...entry, ...caller! });
  }

  obeyLock(): void {
    const locked = this.link ? lockStamp(this.link.folder) : '';
    if (locked === this.lockSeen) return;
    this.lockSeen = locked;
    this.handles.revokeAll('`tvault lock`');
    this.link?.onLock?.();
  }

  private async follow(link: VaultLink): Promise<void> {
    this.obeyLock();
    const stamp = fileStamp(vaultPath(link.folder));
    if (this.model && stamp !== this.modelSeen) await this.teach(this.model, link, stamp);
    if (stamp === this.vaultSeen) return;
    let contents: Contents | undefined;
    const results = [];
    for (const held of this.handles.fromVault)
      results.push(await this.renew(held, () => (contents ??= readContents(link.folder)), link));
    // What failed for want of an unlock is tried again.
    if (results.every(Boolean)) this.vaultSeen = stamp;
  }

  private async teach(model: ModelTraffic, link: VaultLink, stamp: string): Promise<void> {
    try {
      model.learn(await link.hiddenFromModel(link.project));
      this.modelSeen = stamp;
    } catch {
      // While the vault is locked, the values that are known already stay hidden.
    }
  }

  /** A locked read shows whether a secret has changed, so a broker needs no keys until one does. */
  private async renew(held: Held, read: () => Contents, link: VaultLink): Promise<boolean> {
    const { project, name, stamp, kind, isSealed } = held.lease;
    if (isSealed) return true;
    try {
      const found = read().project(project) && findItem(read(), project, name, kind);
      held.unavailable = found
        ? this.references.failureOf(held.lease)
        : new Refusal(
            403,
            `${name} was deleted from the vault.`,
            await link.pasteable(`tvault undelete ${name}`, project),
          );
      if (found && stampOf(found) !== stamp && kind === 'file')
        held.unavailable = new Refusal(403, `${name} has changed.`, 'Start the command again.');
      else if (found && stampOf(found) !== stamp) {
        held.unavailable = new Refusal(403, `${name} is being replaced.`, 'Try again.');
        this.references.hold(await link.lease(project, name));
      }
      return true;
    } catch (failure) {
      const { message, hint } = asTvaultError(failure);
      held.unavailable = new Refusal(
        403,
        `${name} has changed, and cannot be read again. ${message}`,
        await link.pasteable(hint, project),
      );
      return false;
    }
  }

  private entryOf(
    { action, head, handles, status, echoed, outcome, approval, unswapped }: Report,
    link: VaultLink,
  ): Omit<Entry, 'time'> {
    const nameOf = (holder: string, name: string): string => (holder === link.project ? name : `${holder}/${name}`);
    const clean = (text: string): string => withoutValues(text, this.handles.hidden).slice(0, MAX_LOGGED_PATH);
    return {
      action,
      project: link.project,
      names: [...new Set(handles.map(({ held: { lease } }) => nameOf(lease.holder, lease.name)))],
      ...link.caller,
      handles: handles.map(({ id }) => id),
      method: head.method,
      host: clean(formatHost(head.destination)),
      path: clean(head.path),
      status,
      echoed: echoed.length > 0 ? echoed.map((key) => nameOf(...(key.split('/') as [string, string]))) : undefined,
      approval,
      missing_in: unswapped?.length ? unswapped.map(clean) : undefined,
      outcome,
    };
  }
}
