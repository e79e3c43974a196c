// A command gets a handle in place of a brokered value, and the broker swaps the value in on the way to an allowed host.
// This file keeps the handles. hosts.ts and rules.ts say where a value may go, and http/ is the proxy.
import { compilePatterns } from '../redact/index.js';
import { markerFor } from '../redact/marker.js';
import type { Patterns } from '../redact/patterns.js';
import type { Kind, Rules } from '../vault/records.js';
import { patternFor } from './handle-shape.js';
import { type Destination, type HostRule, reaches } from './hosts.js';
import { spellingsOf } from './places.js';
import { Refusal } from './refusal.js';
import { httpHostsOf } from './rules.js';

/** A brokered secret, as the vault had it at one time. */
export interface Lease {
  /** The project in which it was asked for, and the one that holds it. */
  readonly project: string;
  readonly holder: string;
  readonly name: string;
  readonly kind: Kind;
  readonly value: string;
  readonly rules: Rules;
  readonly stamp: string;
  /** For the handles of a known service's key. */
  readonly form?: readonly [prefix: string, shape: string];
  /** Where the value was fetched from, if it was. */
  readonly ref?: string;
  /** It is from a sealed file, and so does not follow the vault. */
  readonly isSealed?: boolean;
  /** When a login's token should be refreshed and when it expires, in milliseconds since 1970. */
  readonly refreshDue?: number;
  readonly expires?: number;
  /** Why it was not refreshed, if it has expired. */
  readonly expired?: string;
  /** Set for a token that a server gave for the secret of this name. The vault does not have it. */
  readonly serial?: number;
}

export interface Limits {
  readonly ttlMs?: number;
  readonly uses?: number;
}

/** A secret that handles stand for. */
export interface Held {
  lease: Lease;
  /** Those that it may go to by HTTP. */
  hosts: readonly HostRule[];
  /** Why it cannot be used just now. */
  unavailable?: Refusal;
}

export interface Handle {
  readonly id: string;
  readonly held: Held;
  readonly expires: number;
  usesLeft: number;
  /** What ended it early. */
  revokedBy?: string;
}

export const keyOf = ({ project, name, kind, serial }: Pick<Lease, 'project' | 'name' | 'kind' | 'serial'>): string =>
  `${project}/${kind === 'file' ? `file:${encodeURIComponent(name)}` : name}${serial ? `/${serial}` : ''}`;

/** Past this many, the token that has gone unused for longest is forgotten. */
const MAX_ISSUED = 200;

/** One broker's handles, and the secrets behind them. */
export class Handles {
  readonly held = new Map<string, Held>();
  readonly byId = new Map<string, Handle>();
  /** Every value that was ever held, with its key: a server can echo one after it has been replaced. */
  private readonly values = new Map<string, string>();
  /** Those of tokens, with the last used at the end, and whether each has been used. */
  private readonly issued = new Map<Handle, boolean>();
  private compiled?: Patterns;
  private finder?: RegExp;

  hold(lease: Lease): Held {
    const state = { lease, hosts: httpHostsOf(lease.rules), unavailable: undefined };
    const held = Object.assign(this.held.get(keyOf(lease)) ?? {}, state);
    this.keep(held);
    return held;
  }

  /** All but the tokens that servers gave. */
  get fromVault(): Held[] {
    return [...this.held.values()].filter(({ lease }) => !lease.serial);
  }

  addIssued(handle: Handle): Handle {
    const [oldest] = this.issued.size >= MAX_ISSUED ? this.issued.keys() : [];
    if (oldest) this.forget(oldest);
    this.issued.set(handle, false);
    this.keep(handle.held);
    this.byId.set(handle.id, handle);
    return handle;
  }

  spend(handle: Handle): void {
    handle.usesLeft--;
    if (this.issued.delete(handle)) this.issued.set(handle, true);
  }

  /** The first token, as long as none has been used. */
  get waitingToken(): Handle | undefined {
    return this.issued.values().some(Boolean) ? undefined : this.issued.keys().next().value;
  }

  private keep(held: Held): void {
    const { lease } = held;
    this.held.set(keyOf(lease), held);
    if (this.values.has(lease.value)) return;
    this.values.set(lease.value, keyOf(lease));
    this.compiled = undefined;
  }

  private forget(handle: Handle): void {
    const { lease } = handle.held;
    handle.revokedBy ??= 'newer tokens';
    this.issued.delete(handle);
    this.byId.delete(handle.id);
    this.held.delete(keyOf(lease));
    // A server may give the same token again and again.
    if (!this.held.values().some((held) => held.lease.value === lease.value)) this.values.delete(lease.value);
  }

  add(id: string, held: Held, { ttlMs = Infinity, uses = Infinity }: Limits): Handle {
    const handle = { id, held, expires: Date.now() + ttlMs, usesLeft: uses };
    this.byId.set(id, handle);
    this.finder = undefined;
    return handle;
  }

  revokeAll(by: string): void {
    for (const handle of this.byId.values()) handle.revokedBy ??= by;
    this.held.clear();
  }

  /** Revoked handles count, so that a request with one is told what happened. */
  areFor(destination: Destination): boolean {
    return this.byId.values().some(({ held }) => held.hosts.some((rule) => reaches(rule, destination)));
  }

  /** Finds handles in a request. */
  get pattern(): RegExp {
    return (this.finder ??= patternFor(this.byId.keys()));
  }

  /** What to look for in responses. Matches are named by key. */
  get echoes(): Patterns {
    if (this.compiled) return this.compiled;
    const secrets = [...this.values].flatMap(([each, name]) =>
      spellingsOf(each).map((value) => ({ name, value, everywhere: true })),
    );
    return (this.compiled = compilePatterns({ secrets }));
  }

  get hidden(): { name: string; value: string }[] {
    return [...this.values].map(([value, key]) => ({ name: key.split('/')[1]!, value }));
  }

  /** What a client gets in place of an echo: the handle that it sent, else the secret's first. */
  standIn(key: string, sent: readonly Handle[]): string {
    const isFor = ({ held }: Handle): boolean => keyOf(held.lease) === key;
    // Two secrets can have one value.
    const isAlike = ({ held }: Handle): boolean => this.values.get(held.lease.value) === key;
    const handle = sent.find(isFor) ?? sent.find(isAlike) ?? [...this.byId.values()].find(isFor);
    return handle?.id ?? markerFor(key.split('/')[1]!);
  }
}

/** Why a handle is no longer good, if it is not. */
export function endOf({ revokedBy, expires, usesLeft }: Handle): string | undefined {
  if (revokedBy) return `was revoked by ${revokedBy}`;
  return Date.now() >= expires ? 'has expired' : usesLeft <= 0 ? 'is used up' : undefined;
}

export function requireUsable(handle: Handle): Handle {
  const { lease, unavailable } = handle.held;
  const end = endOf(handle);
  if (end) throw new Refusal(403, `The handle of ${lease.name} ${end}.`, 'Start a new run, or: tvault handle new NAME');
  if (unavailable) throw unavailable;
  return handle;
}
