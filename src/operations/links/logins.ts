// What `tvault login` keeps besides the token: the refresh token, once, however many names and projects have the token.
// It belongs to no project, and no operation gives it out. gate/refreshing.ts makes the request.
import { randomBytes } from 'node:crypto';
import { commonRules } from '../../broker/rules.js';
import { errors, ledBy, tvault } from '../../errors.js';
import { ALL_PROJECTS, type Item, type ItemRecord, type Rules } from '../../vault/records.js';
import type { Context, ReadContext } from '../context.js';
import { itemsIn } from '../items/catalog.js';
import { putVersion } from '../items/store.js';
import { checkValue } from '../items/validate.js';
import { stampOf } from '../items/lookup.js';
import { clientsForLogin, type OAuthClient } from './oauth-clients.js';

/** A provider's answer. */
export interface Tokens {
  readonly access_token: string;
  readonly refresh_token?: string;
  /** In seconds. */
  readonly expires_in?: number;
}

/** The client that a refresh token was given to, and the one address that it may go to. */
export type Issuer = Pick<OAuthClient, 'provider' | 'client_id' | 'token_url'>;

interface Login extends Issuer, Tokens {}

/** A token is refreshed once this part of its life is left. A command that gets the token itself cannot be given another. */
const LAST_PART = 1 / 4;
const MAX_LIFE_SECONDS = 100 * 365 * 86_400;

function expiryOf({ expires_in }: Tokens, now: string): string | undefined {
  const isKnown = expires_in !== undefined && expires_in > 0 && expires_in < MAX_LIFE_SECONDS;
  return isKnown ? new Date(Date.parse(now) + expires_in * 1000).toISOString() : undefined;
}

/** Returns what the token's own records need. */
export function keepLogin(context: Context, issuer: Issuer, tokens: Tokens): Pick<ItemRecord, 'expires_at' | 'login'> {
  const { provider, client_id, token_url } = issuer;
  const expires_at = expiryOf(tokens, context.now);
  if (expires_at === undefined || !tokens.refresh_token) return { expires_at };
  // The dot keeps it apart from a provider's name, which is encrypted under the same project.
  const id = `login.${randomBytes(8).toString('hex')}`;
  putLogin(context, id, { ...tokens, provider, client_id, token_url });
  return { expires_at, login: id };
}

function putLogin({ contents, keys, now }: Context, id: string, login: Login): void {
  const last = contents.logins().get(id);
  const version = (last?.version ?? 0) + 1;
  contents.putLogin({
    name: id,
    version,
    exposure: 'use-only',
    created_at: last?.created_at ?? now,
    updated_at: now,
    expires_at: expiryOf(login, now),
    value: keys.encrypt('file', ALL_PROJECTS, id, version, JSON.stringify(login)),
  });
}

const loginOf = ({ contents, keys }: ReadContext, id: string): Login =>
  JSON.parse(keys.decryptText({ kind: 'file', project: ALL_PROJECTS, record: contents.logins().get(id)! })) as Login;

/**
 * In milliseconds since 1970. A copy that has missed a refresh, as while it was deleted, gets no more: a person may have
 * protected the others since.
 */
export function refreshDueOf({ contents }: ReadContext, { login, expires_at }: ItemRecord): number | undefined {
  const kept = login === undefined ? undefined : contents.logins().get(login);
  return kept && kept.expires_at === expires_at ? dueOf(kept) : undefined;
}

function dueOf({ updated_at, expires_at }: ItemRecord): number | undefined {
  if (expires_at === undefined) return undefined;
  return Date.parse(expires_at) - (Date.parse(expires_at) - Date.parse(updated_at)) * LAST_PART;
}

export const dueLoginsAmong = (context: ReadContext, items: readonly Item[]): string[] => [
  ...new Set(
    items.flatMap(({ record }) =>
      record.login !== undefined && (refreshDueOf(context, record) ?? Infinity) <= Date.now() ? record.login : [],
    ),
  ),
];

/** Nothing if the login's own token is fresh, as after another process has refreshed it. */
export function refreshFor(context: Context, id: string): { client: OAuthClient; refresh_token: string } | undefined {
  const record = context.contents.logins().get(id);
  if (!record || (dueOf(record) ?? Infinity) > Date.now()) return undefined;
  const { provider, client_id, token_url, refresh_token } = loginOf(context, id);
  const [client] = clientsForLogin(context, { provider });
  if (client!.client_id === client_id && client!.token_url === token_url)
    return { client: client!, refresh_token: refresh_token! };
  throw errors.failed(`The OAuth client for ${provider} has changed since that login.`, tvault`login ${provider}`);
}

/** Gives the new token to every secret, in any project, that has the last one. */
export function storeRefreshed(context: Context, id: string, tokens: Tokens): void {
  const { contents, now } = context;
  const before = contents.logins().get(id);
  if (!before) return;
  const last = loginOf(context, id);
  // A provider need not replace the refresh token, nor repeat how long a token lasts.
  const { access_token, refresh_token = last.refresh_token, expires_in = last.expires_in } = tokens;
  putLogin(context, id, { ...last, access_token, refresh_token, expires_in });
  const { expires_at } = contents.logins().get(id)!;
  for (const { project, record } of itemsIn(contents)) {
    if (record.login !== id || record.expires_at !== before.expires_at) continue;
    // An expired token is of no use, and a year of them would slow every run.
    const isWorthKeeping = (earlier: ItemRecord): boolean => earlier.login !== id || !(earlier.expires_at! <= now);
    contents.putHistory(project, record.name, contents.history(project, record.name, 'value').filter(isWorthKeeping));
    replaceValue(context, { kind: 'value', project, record }, access_token, { expires_at, login: id });
  }
}

/** For a refresh token that is a secret like any other, after a command has used it through the broker. */
export function storeRotated(
  context: Context,
  { name, stamp }: { name: string; stamp: string },
  value: string,
  limit: Rules,
): void {
  const { contents, project } = context;
  const record = contents.item(project, name);
  const item = record && ({ kind: 'value', project, record } as const);
  if (!item || stampOf(item) !== stamp || record.ref !== undefined)
    throw errors.exists(`${name} has changed, or is kept elsewhere.`, ledBy('Get a new token', tvault`set ${name}`));
  const { hosts, methods, ask, deny } = commonRules(record, limit);
  const places = record.places?.filter((place) => place.endsWith(':refresh_token') || limit.places?.includes(place));
  replaceValue(context, { ...item, record: { ...record, hosts, methods, places, ask, deny } }, value);
}

function replaceValue(context: Context, { project, record }: Item, content: string, login = {}): void {
  const { name } = record;
  checkValue(name, content);
  context.touch(project, name);
  putVersion({ ...context, project }, { kind: 'value', name, content, ...login }, record, record.description);
}

/** For each token that has expired, a sentence that says why it was not refreshed, and what to do. */
export function expiredAmong({ refreshFailures }: ReadContext, items: readonly Item[]): string[] {
  return items.flatMap(({ record: { name, expires_at, login = '' } }) => {
    if (expires_at === undefined || Date.parse(expires_at) > Date.now()) return [];
    const failure = refreshFailures?.get(login);
    const why = failure ? ` ${failure.message} ${failure.hint}` : ' Log in again with `tvault login`';
    return `${name} expired at ${expires_at}.${why}`;
  });
}
