import { asOnlyWriter } from '../vault/commit.js';
import { Contents } from '../vault/contents.js';
import { readVault } from '../vault/folder.js';
import { serializeVault, type VaultFile } from '../vault/format.js';
import { Keys } from '../vault/keys.js';
import type { Context } from './context.js';
import { type Action, type Input, OPERATIONS, type Result } from './registry.js';

export const encode = (keys: Keys, contents: Contents): Buffer =>
  serializeVault(keys.header, contents.serialize(), (bytes) => keys.mac(bytes));

class Rekeyed extends Error {}

/** An unlocked vault. Every operation passes through here, and sees the file as it is then, authenticated. */
export class Gate {
  private constructor(
    private readonly folder: string,
    private keys: Keys,
    private readonly passphrase: string,
  ) {}

  static async unlock(folder: string, passphrase: string, file: VaultFile = readVault(folder)): Promise<Gate> {
    return new Gate(folder, await Keys.unlock(passphrase, file), passphrase);
  }

  perform<A extends Action>(action: A, project: string, input: Input<A>): Promise<Result<A>> {
    const { act, writes } = OPERATIONS[action];
    return this.pass(writes, project, (context) =>
      (act as (context: Context, input: unknown) => Result<A>)(context, input),
    );
  }

  /** Opens every version of every secret, to prove that it can be. */
  verifyAll(): Promise<void> {
    return this.pass(false, '', ({ contents, keys }) => verifyValues(contents, keys));
  }

  /** Puts the vault under `next` in one commit, with every value sealed afresh. */
  async rotate(next: Keys): Promise<void> {
    const reseal = ({ contents, keys }: Context): void =>
      contents.mapRecords((project, record) => ({
        ...record,
        value: next.sealValue(project, record.name, record.version, keys.openValue(project, record)),
      }));
    await this.pass(true, '', reseal, next);
  }

  private async pass<R>(writes: boolean, project: string, act: (context: Context) => R, next?: Keys): Promise<R> {
    try {
      if (!writes) return act(this.open(project));
      return await asOnlyWriter(this.folder, (commit) => {
        const context = this.open(project);
        const result = act(context);
        if (context.contents.changed || next) commit(encode(next ?? this.keys, context.contents));
        return result;
      });
    } catch (error) {
      if (!(error instanceof Rekeyed)) throw error;
      this.keys = await Keys.unlock(this.passphrase, readVault(this.folder));
      return this.pass(writes, project, act, next);
    }
  }

  private open(project: string): Context {
    const file = readVault(this.folder);
    if (!this.keys.fit(file)) throw new Rekeyed();
    this.keys.verify(file);
    return {
      contents: new Contents(file.path, file.sections),
      keys: this.keys,
      project,
      now: new Date().toISOString(),
    };
  }
}

export function verifyValues(contents: Contents, keys: Keys): void {
  contents.mapRecords((project, record) => {
    keys.openValue(project, record);
    return record;
  });
}
