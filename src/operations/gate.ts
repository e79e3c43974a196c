import type { Entry } from '../audit/log.js';
import { asTvaultError, TvaultError } from '../errors.js';
import type { Secret } from '../redact/forms.js';
import { withoutValues } from '../redact/marker.js';
import { asOnlyWriter } from '../vault/commit.js';
import { readVault } from '../vault/read.js';
import type { VaultFile } from '../vault/format.js';
import { Keys } from '../vault/keys.js';
import { OpenVault, Replaced } from '../vault/open-vault.js';
import { DEFAULT_PROJECT, NAME_PATTERN, PROJECT_PATTERN } from '../vault/records.js';
import type { Caller, Context } from './context.js';
import { purgeExpired } from './history.js';
import { authorize, type Policy, requireKeysAllowed, visibilityUnder } from './policy.js';
import { record, tryToRecord } from './record.js';
import { type Action, OPERATIONS, type Request, type Result } from './registry.js';
import { valuesToFind, valuesToHide } from './use.js';

interface Passage<R> {
  readonly action: string;
  readonly project?: string;
  /** What the caller named, for the audit entry. */
  readonly asked?: { readonly name?: string; readonly program?: string };
  readonly policy?: Policy;
  readonly writes: boolean;
  readonly act: (context: Context) => R;
  /** The keys to commit under, if they change. */
  readonly next?: Keys;
}

/** An unlocked vault. Every operation passes through here: it sees the file as it is then, authenticated, and is audited. */
export class Gate {
  private constructor(
    private readonly folder: string,
    private vault: OpenVault,
    /** Absent in the unlock agent. */
    private readonly passphrase?: string,
  ) {}

  static async unlock(
    folder: string,
    passphrase: string,
    caller: Caller,
    file: VaultFile = readVault(folder),
  ): Promise<Gate> {
    try {
      return new Gate(folder, new OpenVault(folder, await Keys.unlock(passphrase, file)), passphrase);
    } catch (error) {
      tryToRecord(folder, {
        action: 'unlock',
        names: [],
        ...caller,
        via: 'passphrase',
        outcome: asTvaultError(error).code,
      });
      throw error;
    }
  }

  /** A gate without the passphrase, for the agent. It cannot loosen a secret, and stays shut once the vault is replaced. */
  async delegate(caller: Caller): Promise<Gate> {
    await this.pass({ action: 'unlock', writes: false, act: () => undefined }, caller);
    return new Gate(this.folder, this.vault);
  }

  /** Whether the file is still the vault that was unlocked, or a later state of it. */
  get isCurrent(): boolean {
    return this.vault.isCurrent;
  }

  perform<A extends Action>({ action, project, input, policy }: Request<A>, caller: Caller): Promise<Result<A>> {
    const { act, writes } = OPERATIONS[action] as {
      act: (context: Context, input: unknown) => Result<A>;
      writes: boolean;
    };
    return this.pass(
      { action, project, policy, asked: input as object, writes, act: (context) => act(context, input) },
      caller,
    );
  }

  /** Opens every version of every secret, to prove that it can be. */
  verifyAll(caller: Caller): Promise<void> {
    return this.pass(
      { action: 'verify', writes: false, act: ({ contents, keys }) => keys.verifyValues(contents) },
      caller,
    );
  }

  /** Puts the vault under `next` in one commit, with every value sealed afresh. */
  rotate(next: Keys, caller: Caller): Promise<void> {
    const act = ({ contents, keys }: Context): void =>
      contents.mapRecords((project, each) => ({
        ...each,
        value: next.sealValue(project, each.name, each.version, keys.openValue(project, each)),
      }));
    return this.pass({ action: 'rotate', writes: true, act, next }, caller);
  }

  private async pass<R>(passage: Passage<R>, caller: Caller): Promise<R> {
    const { action, project = '', asked = {}, policy, writes, next } = passage;
    function act(open: Context): R {
      if (policy) authorize(policy, action, project);
      requireKeysAllowed(policy, asked.name === undefined ? [] : [asked.name]);
      open.contents.restrictTo(policy && visibilityUnder(policy));
      return passage.act(open);
    }
    const touched = new Set<string>();
    let context: Context | undefined;
    const open = (): Context =>
      (context = {
        contents: this.vault.read(),
        keys: this.vault.keys,
        project,
        now: new Date().toISOString(),
        policy,
        hasPassphrase: this.passphrase !== undefined && !policy,
        touch: (holder, name) => void touched.add(holder === project ? name : `${holder}/${name}`),
      });
    const entry = (outcome: string, names: Iterable<string>, clean: (text: string) => string): Omit<Entry, 'time'> => ({
      action,
      project: !PROJECT_PATTERN.test(project)
        ? undefined
        : context?.contents.project(project)
          ? project
          : clean(project),
      names: [...names],
      ...caller,
      via: this.passphrase === undefined ? 'agent' : 'passphrase',
      program: asked.program && programName(clean(asked.program)),
      outcome,
    });

    try {
      if (!writes) {
        const result = act(open());
        record(
          this.folder,
          entry(
            'ok',
            touched,
            asked.program
              ? (text) =>
                  withoutValues(
                    text,
                    context!.contents.unrestricted(() => valuesToHide(context!)),
                  )
              : String,
          ),
        );
        return result;
      }
      return await asOnlyWriter(this.folder, (commit) => {
        const changing = open();
        purgeExpired(changing);
        const result = act(changing);
        record(this.folder, entry('ok', touched, String), { durably: true });
        if (changing.contents.changed || next) this.vault.write(changing.contents, commit, next);
        return result;
      });
    } catch (failure) {
      if (failure instanceof Replaced) return this.passAgain(passage, caller);
      const { code, message, hint, names } = explained(asTvaultError(failure), policy);
      const values = allValues(context);
      const clean = (text: string): string => withoutValues(text, unnamed(values));
      const named = names ?? (asked.name !== undefined && NAME_PATTERN.test(asked.name) ? [asked.name] : touched);
      tryToRecord(this.folder, entry(code, [...named].map(clean), clean));
      const shown = code === 'not_found' ? withoutValues(message, policy ? unnamed(values) : values) : message;
      throw new TvaultError(code, shown, hint);
    }
  }

  /** The vault was re-keyed or replaced after this gate was unlocked. */
  private async passAgain<R>(passage: Passage<R>, caller: Caller): Promise<R> {
    if (this.passphrase === undefined)
      throw new TvaultError('locked', 'The vault was re-keyed or replaced.', 'tvault unlock');
    this.vault = (await Gate.unlock(this.folder, this.passphrase, caller)).vault;
    return this.pass(passage, caller);
  }
}

/** A key that the policy hides is not found, but to say so would invite a model to create it. */
function explained(error: TvaultError, policy?: Policy): TvaultError {
  try {
    if (error.code === 'not_found') requireKeysAllowed(policy, error.names ?? []);
    return error;
  } catch (denial) {
    return asTvaultError(denial);
  }
}

/** A marker must not name a secret that a policy may deny. */
const unnamed = (secrets: readonly Secret[]): Secret[] => secrets.map(({ value }) => ({ name: 'hidden', value }));

function allValues(context?: Context): Secret[] {
  try {
    return context
      ? valuesToFind(
          { ...context, contents: context.contents.restrictTo(undefined), project: DEFAULT_PROJECT },
          { everywhere: true },
        )
      : [];
  } catch {
    // The error that is being reported matters more.
    return [];
  }
}

/** Anything but a plain file name could be shell text or an assignment, with a secret in it. */
const programName = (program: string): string => /(?:^|\/)([\w.+@-]{1,64})$/.exec(program)?.[1] ?? '?';
