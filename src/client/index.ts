// How a front end reaches a vault. A passphrase that was supplied comes first, then the unlock agent, and last a prompt.
// Either way the same gate answers, in this process or in the agent's. Values from outside vaults are fetched here,
// since only the caller has the logins for them.
import type { CallerName } from '../audit/log.js';
import { errors, tvault, TvaultError } from '../errors.js';
import type { Caller } from '../operations/gate/caller.js';
import type { Fetch, Gate } from '../operations/gate/index.js';
import type { Action, OperationRequest, Result } from '../operations/gate/table.js';
import type { Scope } from '../operations/projects/scope-name.js';
import type { StartBroker } from '../runtime/broker-order.js';
import { isWindows, networkNamespace } from '../system/platform.js';
import { requireVault } from '../vault/folder.js';
import { Connection } from './connection.js';

export interface VaultSettings {
  readonly folder: string;
  readonly mayUseAgent: boolean;
  /** The scope that this client was started for, with its project. */
  readonly scope?: Scope & { readonly project: string };
  /** The passphrase, if it is at hand without asking. */
  readonly suppliedPassphrase: () => string | undefined;
  /** `refusal` says why the agent will not do. */
  readonly canPrompt: () => Promise<boolean>;
  readonly askPassphrase: (refusal?: TvaultError) => Promise<string>;
  /** Shows that a key is being derived. */
  readonly whileUnlocking: (unlocking: Promise<Gate>) => Promise<Gate>;
  /** Called once the slow part is under way. */
  readonly whileWaiting?: () => void;
  /** Makes the commands in a hint lead to this vault, and to the project. */
  readonly pasteable: (hint: string, project: string) => string;
}

const fetch: Fetch = async (references) => (await import('../sources/fetch.js')).fetchAll(references);

export class VaultClient {
  private gate?: Gate;
  /** Thrown in place of asking for the passphrase. */
  private whenLocked?: TvaultError;
  private revealed = 0;

  constructor(readonly settings: VaultSettings) {}

  async isLocked(): Promise<boolean> {
    const agent = await this.connect();
    agent?.close();
    return !agent && !this.gate && this.settings.suppliedPassphrase() === undefined;
  }

  /** For a server: nobody is watching its terminal. */
  stopPrompting(remedy = 'Run `tvault unlock`, then try again.'): void {
    this.whenLocked ??= errors.locked('The vault is locked.', remedy);
  }

  async send<A extends Action>(request: OperationRequest<A>, { name, permissions }: Caller): Promise<Result<A>> {
    const { scope } = this.settings;
    const inScope = request.project === scope?.project ? { ...request, scope } : request;
    // A session outlasts an unlock, so its reads are counted here, and before the answer, since calls run at once.
    const caller = {
      name,
      workingFolder: workingFolder(),
      permissions: permissions && { ...permissions, revealed: this.revealed },
    };
    const reveals = Number(request.action === 'get');
    this.revealed += reveals;
    try {
      return await this.deliver(inScope, caller);
    } catch (error) {
      this.revealed -= reveals;
      throw error;
    }
  }

  /** Starts a broker where the keys are: in the unlock agent, or here. */
  brokerFor(caller: Caller, project: string): StartBroker {
    return async (order, custody) => {
      const { folder, pasteable } = this.settings;
      const run = order.purpose.kind === 'run' ? order.purpose.id : caller.name.run;
      const asker = { ...caller, name: { ...caller.name, run }, workingFolder: workingFolder() };
      const ticket = custody && 'ticket' in custody ? custody.ticket : undefined;
      const agent = ticket ? await Connection.open(folder, { evenLocked: true }) : !custody && (await this.connect());
      if (ticket && !agent) throw errors.locked('The unlock agent has just ended.', tvault`unlock`);
      try {
        const start = { type: 'broker', order, ticket, project, caller: asker, namespace: networkNamespace() } as const;
        if (agent) return await (await import('./agent-broker.js')).startInAgent(agent, start, { fetch, pasteable });
      } catch (error) {
        // A broker without secrets works here too.
        if (ticket || order.purpose.kind === 'project') throw error;
      }
      const { hostBroker, throughGate } = await import('../runtime/hosting.js');
      const open = (): Promise<Gate> => {
        // It outlives the prompt, and an agent would not give it a value.
        if (this.gate || this.settings.suppliedPassphrase() !== undefined) return this.unlock(asker.name);
        throw errors.locked('The vault is locked.', 'Start the command again.');
      };
      const onLock = (): void => (this.gate = undefined);
      return hostBroker(order, custody, { folder, project, ...throughGate(open, asker, fetch), pasteable, onLock });
    };
  }

  /** With the passphrase itself. `refusal` says why the agent will not do. */
  async unlock(name: CallerName, refusal?: TvaultError): Promise<Gate> {
    if (this.gate) return this.gate;
    const { folder, suppliedPassphrase, askPassphrase, whileUnlocking, whileWaiting } = this.settings;
    const [{ readVault }, { Gate }] = await Promise.all([
      import('../vault/read.js'),
      import('../operations/gate/index.js'),
    ]);
    // A missing or damaged vault is reported before anybody is asked to type.
    const file = readVault(folder);
    const supplied = suppliedPassphrase();
    if (supplied === undefined) refusal ??= await this.whyNoAgent();
    if (supplied === undefined && this.whenLocked) throw refusal ?? this.whenLocked;
    const unlocking = Gate.unlock(folder, supplied ?? (await askPassphrase(refusal)), name, file);
    whileWaiting?.();
    return (this.gate = await whileUnlocking(unlocking));
  }

  private async deliver<A extends Action>(request: OperationRequest<A>, caller: Caller): Promise<Result<A>> {
    const agent = await this.connect();
    let refusal: TvaultError | undefined;
    try {
      const answer = agent?.ask({ type: 'perform', request, caller }, fetch);
      if (answer) this.settings.whileWaiting?.();
      if (answer) return (await answer) as Result<A>;
    } catch (error) {
      if (!(error instanceof TvaultError)) throw error;
      if (error.code !== 'locked') refusal = await this.withdrawnForPrompt(error, caller.name);
    }
    return (await this.unlock(caller.name, refusal)).perform(request, caller, fetch);
  }

  /** A person at a terminal types the passphrase then and there, and no approval waits. Any other error is thrown. */
  private async withdrawnForPrompt(error: TvaultError, caller: CallerName): Promise<TvaultError> {
    const { remedy } = error;
    const isApproval = typeof remedy !== 'string' && remedy.kind === 'approve';
    if (!isApproval || this.whenLocked || caller.agent || !(await this.settings.canPrompt())) throw error;
    await (await this.connect())?.ask({ type: 'refuse', id: remedy.id, isWithdrawn: true, caller });
    return error;
  }

  /** Where unlocking would not help, the cause. */
  private async whyNoAgent(): Promise<TvaultError | undefined> {
    if (isWindows) return undefined;
    if (this.settings.mayUseAgent) return (await import('./absence.js')).whyNoAgent(this.settings.folder);
    const message =
      'The vault is locked for this command, which --no-agent or TVAULT_NO_AGENT keeps from the unlock agent.';
    return errors.locked(message, 'Run it in a terminal, or set TVAULT_PASSPHRASE_FILE.');
  }

  private async connect(): Promise<Connection | undefined> {
    const { folder, mayUseAgent, suppliedPassphrase } = this.settings;
    requireVault(folder);
    return this.gate || !mayUseAgent || suppliedPassphrase() !== undefined ? undefined : Connection.open(folder);
  }
}

function workingFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    // It has been removed.
    return undefined;
  }
}
