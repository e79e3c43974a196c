// `postgres://USER@HOST[:PORT][?sslmode=MODE&sslrootcert=FILE]`: the one server that a database password may go to. All that
// decides who gets to see it is in the rule, since a caller can change any variable.
import { errors, inShell } from '../../errors.js';

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;

export interface PostgresRule {
  readonly user: string;
  /** As a URL spells it. */
  readonly host: string;
  readonly port: number;
  readonly sslmode: (typeof MODES)[number];
  /** A file of roots, and the SHA-256 that it had when the rule was made. */
  readonly sslrootcert?: string;
  readonly sha256?: string;
}

export const isPostgres = (text: string): boolean => /^postgres(?:ql)?:\/\//i.test(text);

/** It takes a connection URL too, and leaves out the rest of that. Undefined unless it names a user and one host. */
export function postgresRuleOf(text: string): PostgresRule | undefined {
  const url = isPostgres(text) ? URL.parse(text) : null;
  if (!url || !/^(?:\[[\da-f:]+\]|[\w.-]+)$/i.test(url.hostname)) return undefined;
  const setting = (name: string): string | undefined => url.searchParams.get(name) || undefined;
  if (['host', 'hostaddr', 'port', 'sslcert', 'service'].some(setting)) return undefined;
  const root = setting('sslrootcert');
  // The last two spellings are those of node-postgres.
  const asked =
    setting('sslmode')?.replace('no-verify', 'require') ??
    (root === 'system' || /^(?:true|1)$/.test(setting('ssl') ?? '') ? 'verify-full' : 'prefer');
  const [user, sslmode] = [setting('user') ?? decoded(url.username), MODES.find((mode) => mode === asked)];
  if (!user || !sslmode) return undefined;
  const sslrootcert = root === 'system' ? undefined : root;
  return {
    user,
    host: url.hostname.toLowerCase(),
    port: Number(url.port) || 5432,
    sslmode,
    sslrootcert,
    sha256: setting('sha256'),
  };
}

export function formatPostgres({ user, host, port, sslmode, sslrootcert, sha256 }: PostgresRule): string {
  const settings = Object.entries({ sslmode, sslrootcert, sha256 }).filter(([, setting]) => setting !== undefined);
  const query = settings.map(([name, setting]) => `${name}=${encodeURIComponent(setting!).replaceAll('%2F', '/')}`);
  return `postgres://${encodeURIComponent(user)}@${host}:${port}?${query.join('&')}`;
}

export function checkPostgres(text: string): string {
  const rule = postgresRuleOf(text);
  if (rule && !passwordIn(text)) return formatPostgres(rule);
  throw errors.invalid_input(
    'A PostgreSQL host is postgres://USER@HOST[:PORT], without a password, and perhaps with sslmode and sslrootcert.',
    inShell("For example: --host 'postgres://app@db.example.com?sslmode=verify-full'"),
  );
}

/** Empty if the URL has none. */
export function passwordIn(text: string): string {
  const url = URL.parse(text);
  return url?.searchParams.get('password') || decoded(url?.password ?? '');
}

const decoded = (text: string): string => process.getBuiltinModule('node:querystring').unescape(text);

/** In the place of the broker's address, which is known only later. */
export const BROKER_ADDRESS = 'tvault-broker.invalid';

/** The parameters of libpq, node-postgres and Prisma that say nothing of the login or the link. Another could be a credential. */
const HARMLESS =
  /^(?:(?:fallback_)?application_name|dbname|options|client_encoding|replication|target_session_attrs|schema|search_path|pgbouncer|(?:connection|pool)_\w+|\w+_timeout|keepalives\w*|statement_cache_size|timezone)=/i;

/** What a command gets in the place of a connection URL. */
export function urlWithHandle(text: string, handle: string, { user }: PostgresRule): string {
  const { pathname, search } = new URL(text);
  const kept = search
    .slice(1)
    .split('&')
    .filter((pair) => HARMLESS.test(pair));
  const scheme = text.slice(0, text.indexOf(':'));
  return `${scheme}://${encodeURIComponent(user)}:${handle}@${BROKER_ADDRESS}${pathname}?${[...kept, 'sslmode=disable'].join('&')}`;
}

/** Puts the broker's real address in a URL that was made before it had one. */
export const atBroker = (text: string, host: string): string => text.replaceAll(`@${BROKER_ADDRESS}`, `@${host}`);
