import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { callerEnvironment } from '../system/launch.js';
import { certificatesIn, userRoots } from '../system/trust/roots.js';
import { atBroker, postgresRuleOf } from './postgres/rule.js';
import { isHttp } from './rules.js';

/** curl and wget read only the lower-case ones, and npm prefers its own. */
const PROXY_VARIABLES = 'HTTPS_PROXY https_proxy HTTP_PROXY http_proxy npm_config_proxy npm_config_https_proxy'.split(
  ' ',
);
/** The broker applies the user's own to its connections. Here they would let a handle bypass it. */
const BYPASS_VARIABLES = ['NO_PROXY', 'no_proxy', 'npm_config_noproxy'];
/** Each replaces its program's trust store. */
const BUNDLE_VARIABLES =
  'SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO REQUESTS_CA_BUNDLE npm_config_cafile PIP_CERT AWS_CA_BUNDLE DENO_CERT CARGO_HTTP_CAINFO HTTPLIB2_CA_CERTS GRPC_DEFAULT_SSL_ROOTS_FILE_PATH'.split(
    ' ',
  );

/** Each takes four variables, and a key with more is for the regions of an API. */
const MOST_GIT_HOSTS = 10;

export interface Route {
  readonly proxyUrl: string;
  /** The broker's certificate. */
  readonly authority: string;
}

export interface Routing {
  /** They lead programs through the broker. */
  readonly variables: [string, string][];
  /** Writes the files that they name. */
  readonly writeFiles: (authority: string) => void;
}

export interface GuestView {
  readonly folder: string;
  readonly seenAt: string;
  /** Whether `localhost` is left to mean the guest itself. */
  readonly hasOwnLoopback: boolean;
}

/** The same for a sandbox. No file that its own variables name is read, since that would bring it inside. */
export function guestRouting(proxyUrl: string, injected: ReadonlyMap<string, string>, guest: GuestView): Routing {
  for (const name of ['preload.cjs', 'undici.cjs']) copyFileSync(join(__dirname, name), join(guest.folder, name));
  const trust = [...callerEnvironment()].filter(([name]) => name === 'SSL_CERT_FILE' || name === 'NODE_EXTRA_CA_CERTS');
  const environment = new Map([...trust, ['WGETRC', ''], ['NODE_OPTIONS', injected.get('NODE_OPTIONS') ?? '']]);
  return routingOf(proxyUrl, environment, guest.folder, guest);
}

export function routingOf(
  proxyUrl: string,
  environment: ReadonlyMap<string, string>,
  folder: string,
  guest?: GuestView,
): Routing {
  const files = new Map<string, string>();
  function file(name: string, text = ''): string {
    files.set(name, text);
    return join(guest?.seenAt ?? folder, name);
  }
  // With the user's roots, for tunnelled hosts and for what is not HTTP.
  const bundle = file('bundle.pem', userRoots(environment));
  function bundleFor(variable: string): string {
    const own = variable !== 'SSL_CERT_FILE' && existsSync(environment.get(variable) ?? '');
    return own ? file(`${variable}.pem`, certificatesIn(environment, variable)) : bundle;
  }
  const wgetrc = environment.get('WGETRC') ?? join(environment.get('HOME') ?? '/', '.wgetrc');
  const ownWgetrc = existsSync(wgetrc) ? readFileSync(wgetrc, 'utf8') : '';
  // Node's own proxy support leaves out the agents that programs make for themselves.
  const preload = `--require ${JSON.stringify(join(guest?.seenAt ?? __dirname, 'preload.cjs'))}`;
  const variables: Routing['variables'] = [
    ...PROXY_VARIABLES.map((name): [string, string] => [name, proxyUrl]),
    ...BYPASS_VARIABLES.map((name): [string, string] => [name, guest?.hasOwnLoopback ? 'localhost,127.0.0.1,::1' : '']),
    ...BUNDLE_VARIABLES.map((name): [string, string] => [name, bundleFor(name)]),
    ['NODE_EXTRA_CA_CERTS', file('extra.pem', certificatesIn(environment, 'NODE_EXTRA_CA_CERTS'))],
    // The preloaded file does that job, and the two would get in each other's way.
    ...(environment.has('NODE_USE_ENV_PROXY') ? [['NODE_USE_ENV_PROXY', '0'] as [string, string]] : []),
    ['NODE_OPTIONS', `${preload} ${environment.get('NODE_OPTIONS') ?? ''}`.trim()],
    ['WGETRC', file('wgetrc', `${ownWgetrc}\nca_certificate = ${bundle}\n`)],
  ];
  function writeFiles(authority: string): void {
    for (const [name, text] of files)
      writeFileSync(join(folder, name), name.endsWith('.pem') ? authority + text : text, { mode: 0o644 });
  }
  return { variables, writeFiles };
}

/**
 * Has git ask for no password at a secret's hosts, and send the handle. The user's own helpers are turned off there, or they
 * would store that handle over a real password. They are for the broker too, whose token they would store at each run.
 */
export function gitVariables(
  handles: readonly { readonly handle: string; readonly hosts: readonly string[] }[],
  proxyUrl: string,
  environment: ReadonlyMap<string, string>,
): [string, string][] {
  const byHost = new Map<string, string>();
  for (const { handle, hosts } of handles)
    for (const host of hosts)
      if (isHttp(host) && hosts.length <= MOST_GIT_HOSTS)
        byHost.getOrInsert(host.replace(/^(?!http:)/, 'https://'), handle);
  const settings = [...byHost].flatMap(([url, handle]) =>
    [
      '',
      `!f() { [ "$1" = get ] || return 0; grep -q ^username= || echo username=x-access-token; echo password=${handle}; }; f`,
    ].map((helper): [string, string] => [`credential.${url}.helper`, helper]),
  );
  const taken = Number(environment.get('GIT_CONFIG_COUNT')) || 0;
  settings.push([`credential.${new URL(proxyUrl).origin}.helper`, '']);
  return [
    ['GIT_CONFIG_COUNT', String(taken + settings.length)],
    ...settings.flatMap(([key, value], at): [string, string][] => [
      [`GIT_CONFIG_KEY_${taken + at}`, key],
      [`GIT_CONFIG_VALUE_${taken + at}`, value],
    ]),
  ];
}

/** Leads a database's clients to the broker: by the URLs among these variables, and by libpq's own for a bare password. */
export function databaseVariables(
  handles: readonly { readonly handle: string; readonly hosts: readonly string[] }[],
  proxyUrl: string,
  environment: ReadonlyMap<string, string>,
): [string, string][] {
  const { host, hostname, port } = new URL(proxyUrl);
  const urls = [...environment].flatMap(([name, value]): [string, string][] =>
    atBroker(value, host) === value ? [] : [[name, atBroker(value, host)]],
  );
  const bare = handles.find(({ handle }) => environment.get('PGPASSWORD') === handle);
  const rule = postgresRuleOf(bare?.hosts[0] ?? '');
  if (!rule) return urls;
  const aboutTheLink = {
    PGHOSTADDR: hostname,
    PGSSLROOTCERT: '',
    PGCHANNELBINDING: 'disable',
    PGREQUIREAUTH: 'password',
  };
  return [
    ...urls,
    ...Object.entries({ PGHOST: hostname, PGPORT: port, PGUSER: rule.user, PGSSLMODE: 'disable' }),
    ...Object.entries(aboutTheLink).filter(([name]) => environment.has(name)),
  ];
}
