// What the audit log and the user are told of one request, in HTTP/1.1 and HTTP/2 alike.
import { isRefusal, type Parts, type Report } from '../core.js';
import { formatHost } from '../hosts.js';
import { Refusal } from '../refusal.js';
import { Echoes } from './echoes.js';
import type { Swapper } from './swap.js';

export class Ledger {
  private readonly echoed = new Set<string>();
  private isReported = false;

  constructor(
    private readonly parts: Parts,
    private readonly swapper: Swapper,
  ) {}

  /** An echo that is caught after the request's own entry gets one of its own. */
  readonly echoes = (): Echoes => {
    const { handles } = this.parts;
    if (this.swapper.swapped.values().some(({ id }) => !handles.byId.has(id)))
      throw new Refusal(
        502,
        'The token of this request has been forgotten, so its echo could not be caught.',
        'Try again.',
      );
    const standIn = (key: string): string => {
      if (this.isReported && !this.echoed.has(key)) this.record({ action: 'echo', echoed: [key], outcome: 'ok' });
      this.echoed.add(key);
      return handles.standIn(key, [...this.swapper.seen]);
    };
    return new Echoes(handles.echoes, standIn, () => this.stopGuessing());
  };

  /**
   * A caller can have a text of its own searched for, as a secret or as a token. If that runs into the start of an echo,
   * the answer would confirm a guess of that start, and so spell the value out. It must not get a second try.
   */
  private stopGuessing(): never {
    const reason = 'two secrets overlapped in an echo, as when a command tries guesses';
    this.parts.keeper.lock(reason);
    this.parts.notify(`The broker has locked, since ${reason}. Check \`tvault audit\` before you unlock.`);
    throw new Refusal(403, `The broker has locked, since ${reason}.`);
  }

  /** Only the first call counts, and only if the request was refused or had to do with a secret. */
  report(outcome: Report['outcome'], status?: number, approval?: string): void {
    if (this.isReported) return;
    this.isReported = true;
    const { seen, unswapped } = this.swapper;
    if (!isRefusal(outcome) && seen.size + this.echoed.size === 0) return;
    const echoed = [...this.echoed];
    this.record({ action: 'request', status, echoed, outcome, approval, unswapped: [...unswapped.keys()] });
  }

  /** For a response that broke off after its entry was written. */
  reportBreak(): void {
    if (this.swapper.swapped.size > 0) this.record({ action: 'request', echoed: [], outcome: 'failed' });
  }

  explainUnswapped(status: number): void {
    const { swapped, unswapped, signers, head } = this.swapper;
    if (status === 403 && signers.length > 0 && /[?&](?:X-Amz-)?Signature=/.test(head.query))
      this.parts.notify(
        'A presigned URL was refused. One that is made with a brokered key cannot work, since its signature is that of the handle.',
      );
    if (swapped.size > 0 && status < 400) return;
    for (const [place, name] of unswapped)
      this.parts.notify(
        `${name} went to ${formatHost(head.destination)} as a handle, since no rule names its place. If the API wants it there, add: --in ${place}`,
      );
  }

  private record(report: Omit<Report, 'head' | 'handles'>): void {
    const { head, seen, swapped } = this.swapper;
    this.parts.keeper.record({ ...report, head, handles: [...(isRefusal(report.outcome) ? seen : swapped)] });
  }
}
