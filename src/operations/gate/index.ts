// The gate is the one way into an unlocked vault, for every front end and for the unlock agent. It reads the file as it is
// now, authenticates it, authorizes the caller, runs the operation from table.ts, records it, and commits what changed.
import type { CallerName } from '../../audit/log.js';
import { tryToRecord } from '../../audit/record.js';
import type { Lease } from '../../broker/handles.js';
import type { WayOut } from '../../broker/http/way-out.js';
import type { ModelSecrets } from '../../broker/model/index.js';
import type { Question } from '../../broker/questions.js';
import { asTvaultError, errors, tvault, type TvaultError } from '../../errors.js';
import { inShell } from '../../remedies.js';
import type { Reference } from '../../sources/fetch.js';
import { asOnlyWriter } from '../../vault/commit.js';
import { isWrittenElsewhere } from '../../vault/forks.js';
import { Keys } from '../../vault/keys.js';
import { OpenVault, Replaced } from '../../vault/open-vault.js';
import { readVault } from '../../vault/read.js';
import type { Rules } from '../../vault/records.js';
import { type Context, type Need, NeedsValues } from '../context.js';
import { purgeExpired } from '../items/history.js';
import { referencesAmong } from '../items/references.js';
import { dueLoginsAmong, storeRotated } from '../links/logins.js';
import type { Choices } from '../merge/index.js';
import type { Merged, OtherVault } from '../merge/vaults.js';
import type { Scope } from '../projects/scope-name.js';
import { startScope } from '../projects/scopes.js';
import { hiddenFromModel } from '../use/hiding.js';
import { Approvals } from './approvals.js';
import { ALL_PERMISSIONS, authorize, type Caller, hasRight } from './caller.js';
import { visibilityUnder } from './policy.js';
import { requireShape } from './shape.js';
import { type Action, type Operation, type OperationRequest, OPERATIONS, type Result } from './table.js';
import { type Attempt, Trail } from './trail.js';

/** Gets values from outside vaults, with the caller's own logins. */
export type Fetch = (references: readonly Reference[]) => Promise<[uri: string, value: string][]>;

interface Step extends Attempt, Operation {
  readonly scope?: Scope;
  /** The keys to commit under, if they change. */
  readonly nextKeys?: Keys;
  /** Set once the logins that were due have been tried. */
  readonly refreshFailures?: Context['refreshFailures'];
}

export class Gate {
  /** Only a gate without the passphrase has any. */
  readonly approvals = new Approvals();
  /** For a refresh token. Without one, it goes by this process's own proxy and roots. */
  wayOut?: WayOut;

  private constructor(
    private readonly folder: string,
    private vault: OpenVault,
    /** Absent in the unlock agent. */
    private readonly passphrase?: string,
  ) {}

  static unlock(folder: string, passphrase: string, name: CallerName, file = readVault(folder)): Promise<Gate> {
    return Gate.open(folder, Keys.unlock(passphrase, file), passphrase, name);
  }

  /** The recovery key makes a person as the passphrase does. */
  static recover(folder: string, recovery: Buffer, name: CallerName): Promise<Gate> {
    return Gate.open(folder, Keys.recover(recovery, readVault(folder)), '', name);
  }

  private static async open(folder: string, keys: Promise<Keys>, passphrase: string, name: CallerName): Promise<Gate> {
    try {
      return new Gate(folder, new OpenVault(folder, await keys), passphrase);
    } catch (error) {
      const outcome = asTvaultError(error).code;
      tryToRecord(folder, { action: 'unlock', names: [], ...name, via: 'passphrase', outcome });
      throw error;
    }
  }

  /** A gate without the passphrase, for the unlock agent. No caller is a person there, and it stays shut once the vault is replaced. */
  async delegate(name: CallerName): Promise<Gate> {
    await this.pass({ action: 'unlock', right: 'manage', act: () => null }, { name, permissions: ALL_PERMISSIONS });
    return new Gate(this.folder, this.vault);
  }

  /** Any program of the user's can put another vault, whose passphrase it knows, in the file's place. */
  async requirePassphrase(passphrase: string, name: CallerName): Promise<void> {
    const file = readVault(this.folder);
    if (!this.vault.keys.fit(file)) throw errors.locked('The vault was re-keyed or replaced.', tvault`unlock`);
    // Only the wrapped key is compared, and this unwraps that very one.
    await Gate.unlock(this.folder, passphrase, name, file);
  }

  /** Whether the file is still the vault that was unlocked, or a later state of it. */
  get isCurrent(): boolean {
    return this.vault.isCurrent;
  }

  async perform<A extends Action>(
    { action, project, input, scope }: OperationRequest<A>,
    caller: Caller,
    fetch?: Fetch,
  ): Promise<Result<A>> {
    if (!Object.hasOwn(OPERATIONS, action)) throw errors.usage('Unknown operation.', tvault`help`);
    requireShape({ project, name: action }, input, scope);
    const operation: Operation = OPERATIONS[action];
    const { right } = operation;
    // Even a read starts a scope from its profile.
    if (scope?.profile !== undefined && !this.vault.hasProject(project))
      await this.pass({ action: 'scope-create', right, writes: true, act: () => null, project, scope }, caller);
    return (await this.pass({ ...operation, action, project, scope, input }, caller, fetch)) as Result<A>;
  }

  /** For a broker. It resolves if a person has allowed this, and otherwise has an approval wait. No message leads here. */
  async permit(question: Question, project: string, caller: Caller): Promise<void> {
    const { askPerson } = await import('../use/questions.js');
    const action = question.kind === 'host' ? 'reach' : 'send';
    await this.pass({ action, right: 'lease', project, act: (context) => askPerson(context, question) }, caller);
  }

  /** For a broker whose request made a server replace this refresh token. No message leads here either. */
  async keepRotated(last: Lease, value: string, limit: Rules, name: CallerName): Promise<void> {
    await this.refreshing(last.holder, name, (context) => storeRotated(context, last, value, limit));
  }

  /** For a broker that hides values from a model, when the vault has changed. Nothing of it leaves that broker. */
  hiddenFromModel(project: string): ModelSecrets {
    return hiddenFromModel(this.contextFor(project), () => false);
  }

  /** It differs for another vault, and after a new key. */
  get identity(): string {
    return this.vault.keys.header.key;
  }

  /** Puts the vault under `nextKeys` in one commit, with every item encrypted afresh. `recovery` replaces the recovery key, or null removes it. */
  rotate(nextKeys: Keys, caller: Caller, recovery?: Buffer | null): Promise<unknown> {
    function act({ contents, keys, isPerson, now }: Context): void {
      if (!isPerson) throw passphraseRequired('Change the passphrase');
      keys.reencrypt(contents, nextKeys);
      const kept =
        recovery === undefined
          ? contents.recovery
          : recovery && { public: keys.recoveryPublicOf(recovery), created_at: now };
      if (kept || contents.recovery) contents.recovery = kept ? nextKeys.slotFor(kept) : undefined;
    }
    const action = recovery === undefined ? 'rotate' : 'recovery';
    return this.pass({ action, right: 'person', writes: true, act, nextKeys }, caller);
  }

  /** The vault gets new keys too, or the last recovery key could have them from any backup. */
  async setRecovery(recovery: Buffer | null, caller: Caller): Promise<void> {
    await this.rotate(await Keys.create(this.passphrase ?? '', this.vault.keys.header.kdf), caller, recovery);
  }

  /** Takes in another copy of the vault. No message leads here. */
  async merge(other: OtherVault, choices: Choices, caller: Caller): Promise<Merged> {
    const { mergeVaults } = await import('../merge/vaults.js');
    const act = (context: Context): Merged => mergeVaults(context, other, choices);
    return (await this.pass({ action: 'merge', right: 'person', writes: true, act }, caller)) as Merged;
  }

  private async pass(step: Step, caller: Caller, fetch?: Fetch): Promise<unknown> {
    const { action, right, writes, project, input, scope, nextKeys } = step;
    const isDelegated = this.passphrase === undefined;
    const policy = caller.permissions?.policy;
    const trail = new Trail(this.folder, step, { ...caller.name, via: isDelegated ? 'agent' : 'passphrase' }, policy);
    const fetched = new Map<string, string>();
    const needs: Need[] = [];
    const settleNeeds = (): void => this.requireGranted(needs.splice(0), step, caller, trail);
    let context: Context | undefined;
    let due: string[] = [];

    const authorizeAndAct = async (): Promise<unknown> => {
      context = {
        ...this.contextFor(project),
        policy,
        isPerson: !isDelegated && hasRight(caller, 'person'),
        isDelegated,
        mustAskToSee: isDelegated && !hasRight(caller, 'see'),
        needsPerson: (need) => void (context!.isPerson || needs.push(need)),
        fetched,
        refreshFailures: step.refreshFailures,
        touch: trail.touch,
      };
      authorize(caller, right, action, project, input?.name);
      if (writes) purgeExpired(context);
      if (writes && scope) startScope(context, scope);
      context.contents.restrictTo(policy && visibilityUnder(policy));
      const result: unknown = await step.act(context, input as never);
      if (result instanceof NeedsValues && !step.refreshFailures) due = dueLoginsAmong(context, result.items);
      // An approval for one use must not be spent on a pass that is to be repeated.
      if (due.length === 0) settleNeeds();
      return result;
    };

    try {
      if (writes)
        return await asOnlyWriter(this.folder, async (commit) => {
          if (isWrittenElsewhere(this.folder)) (await import('../merge/forks.js')).checkForFork(this.folder);
          const result = await authorizeAndAct();
          context!.contents.dropUnusedLogins();
          trail.succeeded(context!);
          if (context!.contents.changed || nextKeys) this.vault.write(context!.contents, commit, nextKeys);
          return result;
        });
      let result = await authorizeAndAct();
      if (result instanceof NeedsValues) {
        if (due.length > 0) return this.passAfterRefreshing(due, step, caller, fetch);
        const references = referencesAmong(result.items);
        for (const [uri, value] of references.length > 0 ? await fetch!(references) : []) fetched.set(uri, value);
        result = await result.finish();
        settleNeeds();
      }
      trail.succeeded(context!);
      return result;
    } catch (failure) {
      if (!(failure instanceof Replaced)) throw trail.failed(failure, context);
    }

    if (isDelegated) throw errors.locked('The vault was re-keyed or replaced.', tvault`unlock`);
    this.vault = (await Gate.unlock(this.folder, this.passphrase, caller.name)).vault;
    return this.pass(step, caller, fetch);
  }

  /** A token that cannot be refreshed stops nothing: it may be good for a while yet, or not be needed. */
  private async passAfterRefreshing(logins: string[], step: Step, caller: Caller, fetch?: Fetch): Promise<unknown> {
    const { refreshLogin } = await import('./refreshing.js');
    const { folder, wayOut } = this;
    const refreshFailures = new Map<string, TvaultError>();
    for (const id of logins)
      await refreshLogin(id, {
        folder,
        wayOut,
        read: () => this.contextFor(step.project),
        write: (act) => this.refreshing(step.project, caller.name, act),
      }).catch((failure: unknown) => {
        const error = asTvaultError(failure);
        refreshFailures.set(id, error);
        tryToRecord(folder, {
          action: 'refresh',
          project: step.project,
          names: [],
          ...caller.name,
          outcome: error.code,
        });
      });
    return this.pass({ ...step, refreshFailures }, caller, fetch);
  }

  /** Whoever may use a token may have it kept fresh, so the caller's own rights do not come into it. */
  private refreshing(project: string | undefined, name: CallerName, act: (context: Context) => void): Promise<unknown> {
    const step = { action: 'refresh', right: 'write', writes: true, project, act } as const;
    return this.pass(step, { name, permissions: ALL_PERMISSIONS });
  }

  private contextFor(project = ''): Context {
    const { vault } = this;
    const nobody = { isPerson: false, needsPerson: () => undefined, touch: () => undefined };
    return { contents: vault.read(), keys: vault.keys, project, now: new Date().toISOString(), ...nobody };
  }

  private requireGranted(needs: readonly Need[], { action, project = '' }: Step, caller: Caller, trail: Trail): void {
    if (needs.length === 0) return;
    const what = needs.map((need) => need.what).join('; ');
    const names = [...new Set(needs.flatMap((need) => need.names ?? []))];
    if (this.passphrase !== undefined) throw passphraseRequired(what, names);
    const folder = String(caller.workingFolder ?? '');
    const { id, isGranted } = this.approvals.ask({ asker: caller.name, folder, project, action, needs });
    trail.approval = id;
    if (isGranted) return;
    const remedy = { kind: 'approve', id, instead: needs[0]!.instead } as const;
    throw errors.approval_required(`This needs a person: ${what}.`, remedy, { names });
  }
}

function passphraseRequired(what: string, names?: readonly string[]): TvaultError {
  const hint = inShell('Run this command yourself in a terminal. An AI agent should ask its human to.');
  return errors.passphrase_required(`This needs a person: ${what}.`, hint, { names });
}
