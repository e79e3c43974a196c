// What a broker is given of a brokered secret.
import { newHandle } from '../../broker/handle-shape.js';
import type { Lease } from '../../broker/handles.js';
import type { ModelSecrets } from '../../broker/model/index.js';
import { isPostgres, postgresRuleOf, urlWithHandle } from '../../broker/postgres/rule.js';
import { errors, ledBy, tvault } from '../../errors.js';
import { knownKeyOf } from '../../providers/index.js';
import type { Hidden } from '../../redact/hidden.js';
import { Guarded } from '../../guarded.js';
import { type Item, rulesOf } from '../../vault/records.js';
import { NeedsValues, type ReadContext } from '../context.js';
import { itemsOf, stampOf } from '../items/lookup.js';
import { valueOf } from '../items/references.js';
import { hasSelectors, select, type Selectors } from '../items/selection.js';
import { expiredAmong, refreshDueOf } from '../links/logins.js';
import { hiddenFromChild } from './hiding.js';

/** What a broker is given, and its caller must not have. */
export interface Entrusted {
  /** By their handles. */
  readonly leases: ReadonlyMap<string, Lease>;
  readonly model?: ModelSecrets;
}

/** The unlock agent keeps it, and gives its caller a ticket with which to start a broker there. */
export type Custody = Guarded<Entrusted> | { readonly ticket: string; readonly release?: () => void };

export interface Leased {
  readonly handles: readonly {
    readonly handle: string;
    readonly name: string;
    readonly hosts: readonly string[];
    readonly variable?: string;
    readonly standIn: string;
  }[];
  /** Absent where there is no handle and no model. */
  readonly custody?: Custody;
}

export const leasedOf = (
  leases: readonly (readonly [handle: string, lease: Lease, variable?: string])[],
  model?: ModelSecrets,
): Leased => ({
  handles: leases.map(([handle, lease, variable]) => ({
    handle,
    name: lease.name,
    hosts: lease.rules.hosts!,
    variable,
    standIn: standInFor(handle, lease),
  })),
  custody:
    leases.length > 0 || model
      ? new Guarded({ leases: new Map(leases.map(([handle, lease]) => [handle, lease])), model })
      : undefined,
});

export function leaseOf(context: ReadContext, found: Item, project: string): Lease {
  const { name, ref, expires_at } = found.record;
  const value = valueOf(context, found);
  return {
    project,
    holder: found.project,
    name,
    value,
    ref,
    kind: found.kind,
    form: formOf(name, value),
    rules: rulesOf(found.record),
    stamp: stampOf(found),
    isSealed: context.isSealed,
    refreshDue: refreshDueOf(context, found.record),
    expires: expires_at === undefined ? undefined : Date.parse(expires_at),
    expired: expiredAmong(context, [found])[0],
  };
}

function formOf(name: string, value: string): Lease['form'] {
  const { prefix = '', kind, service } = knownKeyOf(name, value) ?? {};
  // Claude Code knows a key by its last 20 characters, and asks about each one that is new to it.
  if (name === 'ANTHROPIC_API_KEY' || service?.title === 'Anthropic') return [prefix, 'x{73}_a_handle_of_tvault_AA'];
  return kind?.shape === undefined ? undefined : [prefix, kind.shape];
}

/** What a command's variable holds: the handle, or a database's URL with the handle as its password. */
export function standInFor(handle: string, { name, value, rules }: Lease): string {
  const rule = postgresRuleOf(rules.hosts![0]!);
  if (!rule || !isPostgres(value)) return handle;
  const { user, host, port } = postgresRuleOf(value) ?? {};
  if (user === rule.user && host === rule.host && port === rule.port) return urlWithHandle(value, handle, rule);
  const hint = ledBy("Its owner can give it the new server's rule", tvault`edit ${name} --host postgres://USER@HOST`);
  throw errors.denied(`The URL in ${name} has another server or user than its rule.`, hint, { names: [name] });
}

/** The selected secrets by their variables. Without selectors, every brokered one. */
export function leaseSecrets(context: ReadContext, selectors: Selectors): NeedsValues<Leased> {
  const { contents, project } = context;
  const chosen = [...select(itemsOf(contents, project), project, selectors)];
  const named = new Set(selectors.only?.flatMap((list) => list.split(/\s*[,=]\s*/)));
  for (const [, item] of chosen) if (named.has(item.record.name)) requireBrokered(item);
  const brokered = chosen.filter(([, { record }]) => record.exposure === 'brokered');
  if (brokered.length === 0 && hasSelectors(selectors)) requireBrokered(chosen[0]![1]);
  const items = brokered.map(([, item]) => item);
  for (const item of items) context.touch(item.project, item.record.name);
  return new NeedsValues(items, () =>
    leasedOf(
      brokered.map(([variable, item]) => {
        const lease = leaseOf(context, item, project);
        return [newHandle(lease), lease, variable];
      }),
    ),
  );
}

/** For one request by a model, with all that must not show in the answer. */
export function leaseForRequest(
  context: ReadContext,
  { names }: { names: readonly string[] },
): NeedsValues<Leased & { hidden: Hidden }> {
  const { items, finish } = leaseSecrets(context, { only: names });
  return new NeedsValues(items, () => ({
    ...finish(),
    hidden: hiddenFromChild(context, new Set()),
  }));
}

function requireBrokered({ record: { name, exposure } }: Item): void {
  if (exposure === 'brokered') return;
  const hint = ledBy('Say where it may go', tvault`edit ${name} --host HOST`);
  throw errors.denied(`${name} is not brokered, so it has no handle.`, hint, { names: [name] });
}
