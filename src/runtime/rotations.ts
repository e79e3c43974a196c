// A server may end a refresh token as it is used, and give another. A command gets only a handle for that, so the broker has
// the one copy until it is in the vault.
import type { Rotation } from '../broker/core.js';
import type { Held, Lease } from '../broker/handles.js';
import { asTvaultError, errors } from '../errors.js';
import type { VaultLink } from './vault-link.js';

export class Rotations {
  private readonly unsaved = new Map<Held, { readonly last: Lease } & Pick<Rotation, 'value' | 'limit'>>();
  private saving: Promise<void> = Promise.resolve();

  constructor(
    private readonly link: VaultLink | undefined,
    private readonly notify: (text: string) => void,
  ) {}

  get areUnsaved(): boolean {
    return this.unsaved.size > 0;
  }

  async keep({ secrets, ended, value, limit }: Rotation): Promise<void> {
    await this.saving;
    for (const held of secrets) {
      const waiting = this.unsaved.get(held);
      if (ended.includes(waiting?.value ?? held.lease.value))
        this.unsaved.set(held, { last: waiting?.last ?? held.lease, value, limit });
    }
    await this.save();
  }

  /** What fails is tried again before each request, and when the broker ends. */
  save(): Promise<void> {
    return (this.saving = this.saving.then(async () => {
      for (const [held, { last, value, limit }] of this.unsaved) {
        try {
          if (last.isSealed || !this.link) throw errors.failed('It is from a sealed file.', 'Seal a new token.');
          await this.link.keepRotated(last, value, limit);
          this.unsaved.delete(held);
        } catch (failure) {
          const { message, hint } = asTvaultError(failure);
          this.notify(
            `The server has replaced the refresh token ${last.name}, and the new one is lost if this command ends before it can be stored. ${message} ${hint}`,
          );
        }
      }
    }));
  }
}
