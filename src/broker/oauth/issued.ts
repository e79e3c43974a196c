// A token that a server gave in exchange for brokered secrets. Its handle can do no more than theirs, now or later.
import type { Rules } from '../../vault/records.js';
import type { Handle, Held, Lease } from '../handles.js';
import type { HostRule } from '../hosts.js';
import { normalizedPath } from '../paths.js';
import type { Refusal } from '../refusal.js';
import { commonRules, httpHostsOf, SIGNS } from '../rules.js';

/** Where a token goes to be revoked or looked up. Any other API might publish a field of that name. */
export const TOKEN_FIELD = 'body:token';
export const takesTokenField = (path: string): boolean =>
  /revo[ck]|introspect/i.test(normalizedPath(path).split('/').at(-1)!);

let lastSerial = 0;

export class IssuedToken implements Held {
  /** The vault's own handles that it goes back to, however many exchanges lie between. */
  readonly sources: readonly Handle[];
  private readonly first: Lease;
  private known?: { from: Lease[]; lease: Lease; hosts: HostRule[] };

  /** A refresh token has `refreshAt`: the one host that it may go to, in a field of its own. */
  constructor(
    value: string,
    sent: readonly Handle[],
    readonly refreshAt?: string,
  ) {
    this.sources = [...new Set(sent.flatMap((each) => (each.held instanceof IssuedToken ? each.held.sources : each)))];
    const { project, holder, name, stamp } = this.sources[0]!.held.lease;
    // Another secret, with wider rules, can later be put under a source's name.
    const rules = sent
      .map(({ held }) => (held instanceof IssuedToken ? held.inheritedRules : held.lease.rules))
      .reduce(commonRules);
    this.first = { project, holder, name, stamp, kind: 'value', value, rules, serial: ++lastSerial };
  }

  get lease(): Lease {
    return this.current.lease;
  }

  get hosts(): readonly HostRule[] {
    return this.current.hosts;
  }

  get unavailable(): Refusal | undefined {
    return this.sources.find(({ held }) => held.unavailable)?.held.unavailable;
  }

  /** It ends when any of its sources does, and each use counts against them. */
  handleAs(id: string): Handle {
    const { sources } = this;
    let revokedBy: string | undefined;
    return {
      id,
      held: this,
      expires: Math.min(...sources.map(({ expires }) => expires)),
      get usesLeft() {
        return Math.min(...sources.map(({ usesLeft }) => usesLeft));
      },
      set usesLeft(left) {
        for (const source of sources) source.usesLeft = Math.min(source.usesLeft, left);
      },
      get revokedBy() {
        return revokedBy ?? sources.find((source) => source.revokedBy)?.revokedBy;
      },
      set revokedBy(by) {
        revokedBy = by;
      },
    };
  }

  /** What all that went into it allows, then and now. */
  get inheritedRules(): Rules {
    return this.sources.map(({ held }) => held.lease.rules).reduce(commonRules, this.first.rules);
  }

  private get current(): NonNullable<IssuedToken['known']> {
    const from = this.sources.map(({ held }) => held.lease);
    if (this.known?.from.every((lease, at) => lease === from[at])) return this.known;
    const inherited = this.inheritedRules;
    const rules = this.refreshAt
      ? { ...commonRules(inherited, { hosts: [this.refreshAt] }), places: ['body:refresh_token', TOKEN_FIELD] }
      : { ...inherited, places: [...(inherited.places?.filter((place) => place !== SIGNS) ?? []), TOKEN_FIELD] };
    const lease = { ...this.first, rules, stamp: JSON.stringify([this.first.stamp, rules]) };
    return (this.known = { from, lease, hosts: httpHostsOf(rules) });
  }
}
