// HashiCorp Vault and OpenBao: the key-value engine, versions 1 and 2.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type Call, callersWayOut, type JsonAnswer, Outbound } from '../broker/http/outbound.js';
import { readText } from '../formats/text.js';
import { callerEnvironment } from '../system/launch.js';
import { certificatesIn, userRoots } from '../system/trust/roots.js';
import { denied, gone, missing, noLogin, type Source, SourceError, unexpected } from './source.js';

const LOG_IN = 'Run `vault login`, or set VAULT_TOKEN, or VAULT_ROLE_ID and VAULT_SECRET_ID.';

interface Mount {
  /** With its final slash. */
  readonly path: string;
  readonly isVersioned: boolean;
}

interface Body {
  readonly errors?: unknown[];
  readonly auth?: { client_token?: string };
  readonly data?: {
    path?: string;
    type?: string;
    options?: { version?: string };
    data?: object;
    metadata?: { destroyed?: boolean };
  };
}

/** A token for one server must not go to the other. */
function setting(name: string): string | undefined {
  const { BAO_ADDR, VAULT_ADDR } = process.env;
  const families = !BAO_ADDR ? ['VAULT'] : VAULT_ADDR && VAULT_ADDR !== BAO_ADDR ? ['BAO'] : ['BAO', 'VAULT'];
  return families.map((family) => process.env[`${family}_${name}`]).find(Boolean);
}

/** A secret id may be good for one login only, so its token is kept until it is refused. */
let appRoleToken: string | undefined;

export function openSource(): Source {
  const environment = callerEnvironment();
  const outbound = new Outbound(
    callersWayOut(
      () =>
        certificatesIn(environment, 'BAO_CACERT') ??
        certificatesIn(environment, 'VAULT_CACERT') ??
        userRoots(environment),
    ),
  );
  const base = URL.parse(`${(setting('ADDR') ?? '').replace(/\/+$/, '')}/v1/`);
  if (!base || !/^https?:$/.test(base.protocol))
    throw new SourceError('other', 'VAULT_ADDR is not set to a URL', 'Set VAULT_ADDR to https://HOST:8200.');
  const namespace = setting('NAMESPACE');
  /** Lookups that the round's fetches share. One that fails is made again. */
  const shared = new Map<string, Promise<unknown>>();
  function once<Result>(key: string, make: () => Promise<Result>): Promise<Result> {
    if (!shared.has(key))
      shared.set(
        key,
        make().catch((error: unknown) => {
          shared.delete(key);
          throw error;
        }),
      );
    return shared.get(key) as Promise<Result>;
  }

  async function call(path: string, request: Call, query = ''): Promise<JsonAnswer & { json: Body }> {
    const url = new URL(`./${path.split('/').map(encodeURIComponent).join('/')}${query}`, base!);
    const full = {
      ...request,
      headers: { 'x-vault-request': 'true', ...(namespace && { 'x-vault-namespace': namespace }), ...request.headers },
    };
    const answer = await outbound.call(url, full);
    // A standby node points to the active one.
    const active = answer.status === 307 && URL.parse(answer.headers.location ?? '', url.href);
    return active && (active.protocol === 'https:' || url.protocol === 'http:') ? outbound.call(active, full) : answer;
  }

  async function token(signal: AbortSignal): Promise<string> {
    const [given, role_id, file] = [setting('TOKEN'), setting('ROLE_ID'), join(homedir(), '.vault-token')];
    // With none, a local Vault Agent may add its own.
    if (given || !role_id) return (given ?? (existsSync(file) ? readText(file, file, 65_536) : '')).trim();
    if (appRoleToken) return appRoleToken;
    const body = JSON.stringify({ role_id, secret_id: setting('SECRET_ID') });
    const answer = await call(`auth/${setting('APPROLE_MOUNT') ?? 'approle'}/login`, { method: 'POST', body, signal });
    if (answer.json.auth?.client_token) return (appRoleToken = answer.json.auth.client_token);
    throw [400, 403].includes(answer.status)
      ? noLogin('Check VAULT_ROLE_ID and VAULT_SECRET_ID.')
      : failureOf(answer, true);
  }

  /** As the `vault` command finds out. */
  async function mountOf(path: string, request: Call): Promise<Mount> {
    const answer = await call(`sys/internal/ui/mounts/${path}`, request);
    if (answer.status !== 200 && answer.status !== 404) throw failureOf(answer, 'x-vault-token' in request.headers!);
    // Another engine would make a new credential at each read.
    if (!/^(?:kv|generic|cubbyhole)$/.test(answer.json.data?.type ?? 'kv'))
      throw new SourceError('other', 'its mount is not a key-value one', 'Refer to a KV mount.');
    return { path: answer.json.data?.path ?? '', isVersioned: answer.json.data?.options?.version === '2' };
  }

  const read: Source = async ({ path, version }, signal) => {
    const bearer = await once('token', () => token(signal));
    if (/[^!-~]/.test(bearer)) throw noLogin(LOG_IN);
    const request: Call = { headers: bearer ? { 'x-vault-token': bearer } : {}, signal };
    // A mount is usually the first part of the path, but can have several.
    const likely = await once(`mount ${path.split('/')[0]}`, () => mountOf(path, request)).catch((error: unknown) => {
      if ((error as SourceError).trouble !== 'denied') throw error;
    });
    const mount = likely && path.startsWith(likely.path) ? likely : await mountOf(path, request);
    if (version && !mount.isVersioned)
      throw new SourceError(
        'other',
        'its mount is KV version 1, which keeps no versions',
        'Take ?version= out of the reference.',
      );
    const answer = await call(
      mount.isVersioned ? `${mount.path}data/${path.slice(mount.path.length)}` : path,
      request,
      version && `?version=${version}`,
    );
    const fields = mount.isVersioned ? answer.json.data?.data : answer.json.data;
    if (answer.status === 200 && fields) return fields as Record<string, unknown>;
    throw failureOf(answer, bearer !== '');
  };
  const keptToken = appRoleToken;
  return (location, signal) =>
    read(location, signal).catch((error: SourceError) => {
      if (keptToken === undefined || !['login', 'denied'].includes(error.trouble)) throw error;
      if (appRoleToken === keptToken) {
        appRoleToken = undefined;
        shared.clear();
      }
      return read(location, signal);
    });
}

function failureOf({ status, headers, json }: JsonAnswer & { json: Body }, hasToken: boolean): SourceError {
  const said = String(json.errors?.join());
  if (json.data?.metadata)
    return gone(
      json.data.metadata.destroyed ? 'destroyed' : 'deleted',
      'Use `vault kv undelete`, or refer to another version.',
    );
  if (status === 404) return missing('Check the path with `vault kv get`. Leave out the data/ of KV version 2.');
  if (status === 403)
    return !hasToken || said.includes('invalid token')
      ? noLogin(LOG_IN)
      : denied("Check the mount's name and the namespace, and that your policy may read the path.");
  if (said.includes('sealed')) return new SourceError('other', 'the server is sealed', 'Have its operator unseal it.');
  return unexpected(status, undefined, headers['retry-after']);
}
