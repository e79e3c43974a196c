import { VaultClient } from '../client/index.js';
import type { Action, Input, Result } from '../operations/gate/table.js';
import type { StartBroker } from '../runtime/broker-order.js';
import { hasVault } from '../vault/folder.js';
import { forksIn, isWrittenElsewhere } from '../vault/forks.js';
import { awaitsMigration, olderCopiesIn } from '../vault/older-format.js';
import { cliCaller } from './caller.js';
import { askPassphrase, suppliedPassphrase } from './input/passphrase.js';
import { withSpinner } from './input/spinner.js';
import type { Invocation } from './invocation.js';
import { note } from './output.js';

/** The vault as one command reaches it. */
export class Access extends VaultClient {
  private hasToldOfForks = false;

  constructor(
    private readonly invocation: Invocation,
    whileWaiting?: () => void,
  ) {
    const { folder, mayUseAgent, scope } = invocation;
    super({
      folder,
      mayUseAgent,
      scope: scope && { ...scope, project: invocation.project },
      suppliedPassphrase: () => suppliedPassphrase(invocation),
      canPrompt: async () => (await import('./input/prompt.js')).canPrompt(),
      askPassphrase: (refusal) => askPassphrase('Passphrase: ', refusal, !mayUseAgent),
      whileUnlocking: (unlocking) => withSpinner('Unlocking', unlocking),
      whileWaiting,
      pasteable: (hint, project) => invocation.pasteable(hint, project),
    });
  }

  async perform<A extends Action>(action: A, input: Input<A>, project = this.invocation.project): Promise<Result<A>> {
    const { folder, json } = this.invocation;
    const wasOlder = !json && awaitsMigration(folder);
    await this.tellOfForks();
    const result = await this.send({ action, project, input }, cliCaller());
    if (wasOlder && !awaitsMigration(folder))
      note(
        `The vault is now in format 2, which an older tvault refuses. The old file is kept as ${olderCopiesIn(folder).join(', ')}.`,
      );
    return result;
  }

  private async tellOfForks(): Promise<void> {
    const { folder, json } = this.invocation;
    // With --json, stderr is for one error.
    if (json || this.hasToldOfForks || !hasVault(folder)) return;
    if (!isWrittenElsewhere(folder) && forksIn(folder).length === 0) return;
    this.hasToldOfForks = true;
    // What is wrong with the vault itself is for the command to report.
    const notices = await (await import('./text/forks.js')).forkNotices(folder).catch(() => []);
    for (const { detail, hint } of notices) this.invocation.note(`tvault: ${detail} To get them back: ${hint}`);
  }

  /** Asks for the passphrase now, if it will have to be asked for. */
  async prepare(): Promise<void> {
    if ((await this.isLocked()) || suppliedPassphrase(this.invocation) !== undefined)
      await this.unlock(cliCaller().name);
  }

  get startBroker(): StartBroker {
    const name = { ...cliCaller().name, front_end: 'broker' };
    return this.brokerFor({ name, permissions: { rights: ['lease'] } }, this.invocation.project);
  }
}

export const perform = <A extends Action>(
  invocation: Invocation,
  action: A,
  input: Input<A>,
  project?: string,
): Promise<Result<A>> => new Access(invocation).perform(action, input, project);
