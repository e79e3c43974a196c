// Brokering the secrets that tvault recognises, in one step.
import { formatPostgres, isPostgres, passwordIn, postgresRuleOf } from '../../broker/postgres/rule.js';
import { changedRules } from '../../broker/rules.js';
import { errors, inShell } from '../../errors.js';
import { knownKeyOf, rulesFor, serviceNamed } from '../../providers/index.js';
import type { Item, Rules } from '../../vault/records.js';
import type { Context } from '../context.js';
import { editValue } from './changes.js';
import { isRevealable } from './exposure.js';
import { byName, itemsOf, requireItem } from './lookup.js';
import { whyNotBrokerable } from './unbrokerable.js';

const USED_IN_PLACE =
  /(?:SESSION|COOKIE|JWT|AUTH|SIGNING|WEBHOOK)_SECRET$|(?:PRIVATE|ENCRYPTION|SIGNING)_KEY$|^SECRET_KEY(?:_BASE)?$/i;

export interface Protecting {
  /** With none, all of the project's. */
  readonly names: readonly string[];
  /** In place of the service's own. */
  readonly hosts?: readonly string[];
  /** The plan that the user agreed to, as JSON. */
  readonly agreed?: string;
  /** For each host of that plan, the same with its file of roots pinned, which only the caller can read. */
  readonly pinned?: readonly (readonly [string, string])[];
}

interface Left {
  readonly reason: string;
  /** Absent where it cannot be brokered here. */
  readonly code?: 'already_brokered' | 'needs_host';
}

export interface Plan {
  readonly protected: ({ readonly name: string; readonly service: string | null } & Rules)[];
  readonly left: ({ readonly name: string } & Left)[];
}

export function planProtection(context: Context, { names, hosts }: Protecting): Plan {
  const { contents, project } = context;
  const all = itemsOf(contents, project);
  const chosen =
    names.length > 0
      ? [...new Set(names)].map((name) => requireItem(contents, project, name))
      : [...all.values()].filter(({ record }) => record.exposure !== 'plain');
  const fates = chosen.map((item) => ({ name: item.record.name, ...fateOf(context, item, all, hosts) })).sort(byName);
  return {
    protected: fates.flatMap((fate) => ('reason' in fate ? [] : fate)),
    left: fates.flatMap((fate) => ('reason' in fate ? fate : [])),
  };
}

/** All or nothing. */
export function protectValues(context: Context, input: Protecting): Plan {
  const plan = planProtection(context, input);
  if (input.agreed !== undefined && input.agreed !== JSON.stringify(plan.protected))
    throw errors.exists('The vault has changed since that was shown. Nothing was changed.', inShell('Run it again.'));
  const pinned = new Map(input.pinned);
  for (const { name, hosts, ...rules } of plan.protected)
    editValue(context, { ...rules, hosts: hosts!.map((host) => pinned.get(host) ?? host), name });
  return plan;
}

type Fate = Left | ({ service: string | null } & Rules);

function fateOf(
  { keys, project }: Context,
  item: Item,
  all: ReadonlyMap<string, Item>,
  hosts?: readonly string[],
): Fate {
  const { name, exposure, ref } = item.record;
  if (exposure === 'brokered') return { reason: 'it is brokered already', code: 'already_brokered' };
  if (item.project !== project) return { reason: `it is inherited from project ${item.project}, so protect it there` };
  const value = ref === undefined ? keys.decryptText(item) : undefined;
  const obstacle = whyNotBrokerable(name, value, hosts);
  if (obstacle) return { reason: obstacle };
  if (!hosts && (name === 'PGPASSWORD' || isPostgres(value ?? ''))) {
    const setting = (variable: string): string | undefined => {
      const found = all.get(variable);
      return found && isRevealable(found.record.exposure) && !found.record.ref ? keys.decryptText(found) : undefined;
    };
    return databaseFate(value ?? '', setting);
  }
  const service = value === undefined ? serviceNamed(name) : knownKeyOf(name, value)?.service;
  if (hosts) {
    const asked = changedRules(name, { hosts });
    const known = service && rulesFor(service);
    return { service: service?.title ?? null, ...known, hosts: asked.hosts, places: known?.places ?? asked.places };
  }
  const url =
    value &&
    [...all.values()].find(
      (other) =>
        !other.record.ref && other.record.exposure !== 'brokered' && holdsPassword(keys.decryptText(other), value),
    );
  if (url)
    return {
      reason: `it is the password in ${url.record.name}, which is not safe while commands get this; delete it, or leave it out with --only`,
    };
  const named = serviceNamed(name);
  if (!service && USED_IN_PLACE.test(name))
    return { reason: 'going by the name, the program itself signs or encrypts with it' };
  if (!service)
    return {
      code: 'needs_host',
      reason: named
        ? `its value does not look like a key of ${named.title}; if it is one, give --host ${named.hosts[0]}`
        : 'tvault knows no such key; if an API takes it, give --host',
    };
  const setting = service.hostVariables?.find((variable) => all.has(variable));
  if (setting)
    return {
      reason: `${setting} may lead it to another host than that of ${service.title}, so give --host`,
      code: 'needs_host',
    };
  return { service: service.title, ...rulesFor(service) };
}

const holdsPassword = (url: string, password: string): boolean => isPostgres(url) && passwordIn(url) === password;

function databaseFate(value: string, setting: (variable: string) => string | undefined): Fate {
  const query = new URLSearchParams({
    user: setting('PGUSER') ?? '',
    sslmode: setting('PGSSLMODE') ?? '',
    sslrootcert: setting('PGSSLROOTCERT') ?? '',
  });
  const url = isPostgres(value)
    ? value
    : `postgres://${setting('PGHOST') ?? ''}:${setting('PGPORT') ?? 5432}?${query.toString()}`;
  const rule = postgresRuleOf(url);
  if (url === value && !passwordIn(url)) return { reason: 'its URL has no password' };
  if (rule) return { service: 'PostgreSQL', hosts: [formatPostgres(rule)] };
  return {
    reason:
      url === value
        ? 'the broker needs a URL with a user and one TCP host, and no client certificate'
        : 'the project needs PGUSER, and one TCP host in PGHOST',
  };
}
