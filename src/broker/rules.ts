// A brokered secret's rules, as the vault stores them: checking, comparing and narrowing.
import { errors, inShell } from '../errors.js';
import type { Rules } from '../vault/records.js';
import { formatEndpoint, isCoveredBy, parseEndpoint } from './endpoints.js';
import { checkPostgres, isPostgres } from './postgres/rule.js';
import { formatSsh, isSsh, sshRuleOf } from './ssh/rule.js';
import { allows, formatHost, type HostRule, isLoopback, overlapOf, parseHost } from './hosts.js';

const MAX_RULES = 100;
const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS', 'QUERY'];
const WEBDAV_METHODS = [
  'PROPFIND',
  'PROPPATCH',
  'MKCOL',
  'COPY',
  'MOVE',
  'LOCK',
  'UNLOCK',
  'REPORT',
  'SEARCH',
  'PURGE',
];
const PLACE = /^(?:path|aws-sigv4|header:[\w!#$%&'*+.^`|~-]{1,100}|(?:query|body|frame):[^\p{Cc}]{1,100})$/u;
const FRAMING_HEADER = /^header:(?:host|content-(?:length|encoding)|transfer-encoding|connection|upgrade|te|proxy-.*)$/;

/** In a place's stead: the secret signs requests, and is itself sent nowhere. So to drop this is to widen the rules. */
export const SIGNS = 'aws-sigv4';

/** Without these, such a secret could not work. */
const PLACES_BY_NAME: [RegExp, string[]][] = [
  [/SECRET_ACCESS_KEY$/, [SIGNS]],
  [/^AWS_SESSION_TOKEN$/, ['header:x-amz-security-token']],
  [/CLIENT_SECRET$/, ['body:client_secret']],
  [/REFRESH_TOKEN$/, ['body:refresh_token']],
];

/** What was asked for replaces that part of the rules, and the rest stay. Results are in one spelling. */
export function changedRules(name: string, { hosts, methods, places, ask, deny }: Rules, previous: Rules = {}): Rules {
  if (!hosts?.length && !previous.hosts) {
    throw errors.usage(
      `${name} has no host for --method, --in, --ask or --deny to apply to.`,
      inShell('Add --host HOST.'),
    );
  }
  if ([hosts, methods, places, ask, deny].some((list) => list && list.length > MAX_RULES))
    throw errors.invalid_input(`A secret can have ${MAX_RULES} rules of a kind.`, 'Use a wildcard.');
  return {
    hosts: hosts?.length ? [...new Set(hosts.map(checkHost))] : previous.hosts,
    methods: methods
      ? checkList(
          methods.flatMap((list) => list.split(',')),
          'any',
          checkMethod,
        )
      : previous.methods,
    places: places
      ? checkList(places, 'none', checkPlace)
      : (previous.places ?? (previous.hosts ? undefined : PLACES_BY_NAME.find(([names]) => names.test(name))?.[1])),
    ask: ask ? checkList(ask, 'none', (text) => checkEndpoint(text, '--ask')) : previous.ask,
    deny: deny ? checkList(deny, 'none', (text) => checkEndpoint(text, '--deny')) : previous.deny,
  };
}

const checkList = (
  items: readonly string[],
  clearing: string,
  check: (item: string) => string,
): string[] | undefined => (items.join() === clearing ? undefined : [...new Set(items.map(check))]);

function checkHost(text: string, _at: number, all: readonly string[]): string {
  if (all.some(isPostgres) && all.length > 1)
    throw errors.invalid_input('A PostgreSQL password can have only that one host.', 'Store it once for each server.');
  if (isPostgres(text)) return checkPostgres(text);
  if (isSsh(text))
    throw errors.invalid_input(
      'An SSH key is stored as a file.',
      inShell('tvault file add KEY --host ssh://USER@HOST'),
    );
  const rule = parseHost(text);
  if (rule.secure || isLoopback(rule.host)) return formatHost(rule);
  const message = 'http:// is only for localhost, 127.0.0.1 and [::1]: elsewhere the value would travel in the clear.';
  throw errors.invalid_input(message, 'Leave out http://.');
}

function checkMethod(text: string): string {
  const method = text.trim().toUpperCase();
  if (isMethod(method)) return method;
  throw errors.invalid_input('--method takes HTTP methods, or `any`.', inShell('For example: --method GET,POST'));
}

function checkEndpoint(text: string, flag: string): string {
  const endpoint = parseEndpoint(text, flag);
  if (endpoint.method === undefined || isMethod(endpoint.method)) return formatEndpoint(endpoint);
  throw errors.invalid_input(`${flag} names no HTTP method.`, inShell(`For example: ${flag} 'POST /v1/refunds'`));
}

const isMethod = (method: string): boolean => METHODS.includes(method) || WEBDAV_METHODS.includes(method);

function checkPlace(text: string): string {
  const place = text.startsWith('header:') ? text.toLowerCase() : text;
  if (PLACE.test(place) && !FRAMING_HEADER.test(place)) return place;
  throw errors.invalid_input(
    '--in takes header:NAME, query:NAME, path, body:FIELD, frame:FIELD or `none`, and no header that routes or frames a request.',
    inShell('For example: --in query:api_key'),
  );
}

/** Another protocol's rule is compared only as a whole. */
export const isHttp = (host: string): boolean => !isPostgres(host) && !isSsh(host);

export const httpHostsOf = ({ hosts = [] }: Rules): HostRule[] =>
  hosts.flatMap((text) => (isHttp(text) ? parseHost(text) : []));

/** Whether `inner` allows nothing that `outer` does not. */
export function isWithin(inner: Rules, outer: Rules): boolean {
  const outerHosts = httpHostsOf(outer);
  const isAllowed = (text: string): boolean => {
    if (!isHttp(text)) return outer.hosts?.includes(text) ?? false;
    const rule = parseHost(text);
    return outerHosts.some((each) => allows(each, rule, rule.prefix));
  };
  return (
    (inner.hosts ?? []).every(isAllowed) &&
    (!outer.methods || (inner.methods?.every((method) => outer.methods!.includes(method)) ?? false)) &&
    (inner.places ?? []).every((place) => place === SIGNS || outer.places?.includes(place)) &&
    (!outer.places?.includes(SIGNS) || !!inner.places?.includes(SIGNS)) &&
    (outer.deny ?? []).every((rule) => isCoveredBy(rule, inner.deny ?? [])) &&
    (outer.ask ?? []).every((rule) => isCoveredBy(rule, [...(inner.ask ?? []), ...(inner.deny ?? [])]))
  );
}

/** What both allow. Its hosts or methods may be none. */
export function commonRules(a: Rules, b: Rules): Rules {
  const [first = [], second = []] = [a, b].map(httpHostsOf);
  const hosts = first.flatMap((one) => second.flatMap((other) => overlapOf(one, other) ?? []));
  const signs = [a, b].some((rules) => rules.places?.includes(SIGNS));
  const places = signs ? [SIGNS] : a.places?.filter((place) => b.places?.includes(place));
  return {
    hosts: [
      ...new Set([
        ...hosts.map(formatHost),
        ...(a.hosts?.filter((text) => !isHttp(text) && b.hosts?.includes(text)) ?? []),
      ]),
    ],
    methods: a.methods?.filter((method) => b.methods?.includes(method) ?? true) ?? b.methods,
    places: places?.length ? places : undefined,
    ask: unionOf(a.ask, b.ask),
    deny: unionOf(a.deny, b.deny),
  };
}

const unionOf = (a?: readonly string[], b?: readonly string[]): readonly string[] | undefined =>
  a && b ? [...new Set([...a, ...b])] : (a ?? b);

/** The same for a file, whose hosts are all for SSH. */
export function changedSshRules({ hosts, ask }: Rules, previous: Rules = {}): Rules {
  const rules = hosts?.map(sshRuleOf);
  if (rules?.length === 0 || rules?.some(({ keys }) => keys.length === 0) || !(rules ?? previous.hosts))
    throw errors.invalid_input(
      "An SSH key needs a host, and that host's keys.",
      inShell('Add --host ssh://USER@HOST.'),
    );
  return {
    hosts: rules?.map(formatSsh) ?? previous.hosts,
    ask: ask ? checkList(ask, 'none', (text) => checkEndpoint(text, '--ask')) : previous.ask,
  };
}
