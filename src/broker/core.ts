// What every protocol's folder is given, and the steps that they share between finding a handle and sending its value.
import type { Rules } from '../vault/records.js';
import type { Egress } from './egress.js';
import { ruleFor } from './endpoints.js';
import { type Handle, type Handles, type Held, requireUsable } from './handles.js';
import type { Destination } from './hosts.js';
import type { Head, Swapper } from './http/swap.js';
import type { Upstream } from './http/upstream.js';
import type { ModelTraffic } from './model/index.js';
import type { Questions } from './questions.js';
import { Refusal } from './refusal.js';

/** What the audit log is told of a request. */
export interface Report {
  readonly action: 'request' | 'echo';
  readonly head: Pick<Head, 'destination' | 'method' | 'path'>;
  /** Those that were swapped or, for a refusal, seen. */
  readonly handles: readonly Handle[];
  readonly status?: number;
  /** By key. */
  readonly echoed: readonly string[];
  readonly outcome: 'ok' | Refusal['code'];
  readonly approval?: string;
  /** The places where a handle stayed a handle. */
  readonly unswapped?: readonly string[];
}

/** A server has ended some refresh tokens, and given another. Where one is the vault's, the new one must take its place. */
export interface Rotation {
  readonly secrets: readonly Held[];
  readonly ended: readonly string[];
  readonly value: string;
  /** What all the secrets of that request allow. A caller could have sent a looser one of its own along, to catch the token. */
  readonly limit: Rules;
}

/** The vault's side of a broker. */
export interface Keeper {
  /** Brings the handles up to date with the vault. */
  refresh(destination?: Destination): Promise<void>;
  /** Throws if a use could not be recorded. */
  requireLog(): void;
  record(report: Report): void;
  /** Revokes every handle, and locks the unlock agent. */
  lock(reason: string): void;
  keepRotated(rotation: Rotation): Promise<void>;
}

export interface Parts {
  readonly handles: Handles;
  readonly egress: Egress;
  readonly upstream: Upstream;
  /** For what carries no value. Inside another run, it leads through that run's broker. */
  readonly otherUpstream: Upstream;
  /** Whether a host that cannot be reached gets an answer that says so, in place of a broken connection. */
  readonly explainsFailures: boolean;
  /** On the run's stderr. */
  readonly notify: (text: string) => void;
  readonly keeper: Keeper;
  readonly questions: Questions;
  /** For a command that talks to a model. */
  readonly model?: ModelTraffic;
}

export const isRefusal = (outcome: Report['outcome']): boolean =>
  outcome === 'denied' || outcome === 'approval_required';

/** The last steps before values go out. `clientGone` is asked for only if the request is held. */
export async function permit(
  { keeper, questions }: Parts,
  swapper: Swapper,
  hasWaited: boolean,
  clientGone: () => AbortSignal,
): Promise<void> {
  const { question } = swapper;
  if (question) await questions.hold(...question, clientGone());
  // The rules may have changed while it waited for a person, or for a slow body.
  if (question || hasWaited) await keeper.refresh(swapper.head.destination);
  if (swapper.swapped.size > 0) keeper.requireLog();
  swapper.spend();
}

/** The same for a login, which is one use. `path` is what --ask and --deny know it by. */
export async function permitConnection(
  { keeper, questions }: Parts,
  handle: Handle,
  url: string,
  path: string,
  clientGone: () => AbortSignal,
): Promise<void> {
  const { name, rules, stamp } = requireUsable(handle).held.lease;
  const [denied, asked] = [rules.deny, rules.ask].map((list) => ruleFor(list, 'any', [path]));
  if (denied) throw new Refusal(403, `${name} may not be used for ${denied}.`);
  if (asked) {
    const question = {
      kind: 'request',
      names: [name],
      stamps: [stamp],
      request: `a login at ${url}`,
      query: '',
      body: '',
    } as const;
    await questions.hold(question, asked, clientGone());
    await keeper.refresh();
  }
  if (requireUsable(handle).held.lease.stamp !== stamp)
    throw new Refusal(403, `${name} was changed while the connection waited.`, 'Try again.');
  keeper.requireLog();
  handle.usesLeft--;
}

/** Throws under `--egress listed`, unless the destination is on a list. */
export async function requireListed({ egress, questions }: Parts, { destination, path }: Head): Promise<void> {
  const unlisted = egress.refusalOf(destination, path);
  if (unlisted) throw await questions.offer(destination, unlisted, () => egress.allow(destination));
}

/** Aborts when a connection or a stream closes. */
export function closingOf(stream: NodeJS.EventEmitter & { destroyed: boolean }): AbortSignal {
  const closing = new AbortController();
  if (stream.destroyed) closing.abort();
  else stream.once('close', () => closing.abort());
  return closing.signal;
}
