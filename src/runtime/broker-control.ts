import { createServer, type Socket } from 'node:net';
import { record, tryToRecord } from '../audit/record.js';
import { newHandle } from '../broker/handle-shape.js';
import { endOf, type Handle, type Held, keyOf, type Limits } from '../broker/handles.js';
import type { Route } from '../broker/variables.js';
import { errors, inShell, ledBy, tvault } from '../errors.js';
import { checkName } from '../operations/items/validate.js';
import { answerOf, listenIn, readLine } from '../system/line-socket.js';
import { toLine } from '../system/messages.js';
import type { BrokerOrder } from './broker-order.js';
import { BROKER_SOCKET, brokerFile, type BrokerMessage, type HandleSummary, runSocket } from './broker-protocol.js';
import type { Brokering } from './brokering.js';
import type { VaultLink } from './vault-link.js';

const CLIENT_PATIENCE_MS = 60_000;

/** Manages a broker's handles, on a private socket. No answer holds a value. */
export class BrokerControl {
  private readonly server = createServer((socket) => void this.serve(socket));
  private stopListening?: () => void;

  constructor(
    private readonly brokering: Brokering,
    private readonly link: VaultLink,
    private readonly order: BrokerOrder,
    private readonly route: () => Promise<Route>,
  ) {}

  async listen(): Promise<void> {
    const { purpose } = this.order;
    if (purpose.kind === 'request') return;
    const name = purpose.kind === 'run' ? runSocket(purpose.id) : brokerFile(this.link.project, 'sock');
    if (!BROKER_SOCKET.test(name)) throw errors.usage('That is not the id of a run.', 'Use the tvault command.');
    try {
      this.stopListening = await listenIn(this.link.folder, name, this.server);
    } catch (error) {
      // A run can do without, as it must where the vault folder is read-only.
      if (purpose.kind === 'project') throw error;
    }
  }

  close(): void {
    this.stopListening?.();
  }

  /** No handle is given more than the broker's own limits allow. */
  mint(held: Held, { ttlMs = Infinity, uses = Infinity }: Limits = {}, id = newHandle(held.lease)): Handle {
    const { limits } = this.order.settings;
    this.audit(record, 'handle-new', [{ id, held }]);
    return this.brokering.handles.add(id, held, {
      ttlMs: Math.min(ttlMs, limits.ttlMs ?? Infinity),
      uses: Math.min(uses, limits.uses ?? Infinity),
    });
  }

  private async serve(socket: Socket): Promise<void> {
    socket.on('error', () => undefined).setTimeout(CLIENT_PATIENCE_MS, () => socket.destroy());
    const message = await readLine<BrokerMessage>(socket);
    if (message) socket.end(toLine(await answerOf(() => this.act(message))));
    else socket.destroy();
  }

  private async act(message: BrokerMessage): Promise<unknown> {
    // Only a new handle waits for the vault, which can take as long as the broker's caller likes.
    if (message.type === 'new') await this.brokering.refresh();
    this.brokering.obeyLock();
    const live = [...this.brokering.handles.byId.values()].filter((handle) => !endOf(handle));
    const { purpose } = this.order;
    const summaryOf = (handle: Handle): HandleSummary =>
      summarize(handle, this.link.project, purpose.kind === 'run' ? purpose.id : null);
    if (message.type === 'list') return live.map(summaryOf);
    if (message.type === 'revoke')
      return this.revoke(live.filter(({ id }) => message.handles.includes(id))).map(summaryOf);
    // A run's address and handles are for its own command alone.
    if (purpose.kind !== 'project') throw errors.denied('That is the broker of a run.', tvault`broker`);
    if (message.type === 'route') return this.route();
    if (message.type !== 'new')
      throw errors.usage('The running broker is of another version.', ledBy('Start it again', tvault`broker`));
    return summaryOf(
      live.find(({ id }) => id === message.reuse) ??
        this.mint(await this.heldAs(checkName(message.name), purpose.names), message.limits),
    );
  }

  private async heldAs(name: string, names?: readonly string[]): Promise<Held> {
    const { project, lease } = this.link;
    if (names?.includes(name) === false)
      throw errors.denied(
        'The broker was not started for that secret.',
        inShell('Add it to --only, or leave that out.'),
      );
    const held = this.brokering.handles.held.get(keyOf({ project, name, kind: 'value' }));
    return held && !held.unavailable ? held : this.brokering.hold(await lease(project, name));
  }

  private revoke(revoked: Handle[]): Handle[] {
    for (const handle of revoked) handle.revokedBy = '`tvault handle revoke`';
    this.audit(tryToRecord, 'handle-revoke', revoked);
    return revoked;
  }

  private audit(write: typeof record, action: string, handles: readonly Pick<Handle, 'id' | 'held'>[]): void {
    const { folder, project, caller } = this.link;
    const names = [...new Set(handles.map(({ held }) => held.lease.name))];
    write(folder, { action, project, names, ...caller, handles: handles.map(({ id }) => id), outcome: 'ok' });
  }
}

const summarize = (
  { id, held: { lease }, expires, usesLeft }: Handle,
  project: string,
  run: string | null,
): HandleSummary => ({
  handle: id,
  name: lease.name,
  project,
  run,
  hosts: lease.rules.hosts!,
  expires_at: new Date(expires).toJSON(),
  uses_left: Number.isFinite(usesLeft) ? usesLeft : null,
});
