// Leads a Node program's requests through a broker. It runs in the user's process, and holds no value.
import http from 'node:http';
import https from 'node:https';
import type { Duplex } from 'node:stream';
import type { Dispatcher } from 'undici';
import { connectThrough } from '../broker/connect.js';

export interface Way {
  readonly proxyUrl: string;
  /** Hosts that are reached directly. */
  readonly bypass: readonly string[];
  /** Absent where NODE_EXTRA_CA_CERTS has the broker's certificate. */
  readonly ca?: string[];
}

type Connect = (options: https.RequestOptions, done?: (error: unknown, socket?: Duplex) => void) => Duplex | undefined;

/** The preloaded file and the library each have a copy of this module. */
const CURRENT = Symbol.for('tvault.way');
const shared = globalThis as { [CURRENT]?: Way } & Record<symbol, unknown>;

export const currentWay = (): Way | undefined => shared[CURRENT];

/** The broker that the variables name, if they name one. */
export function wayInEnvironment(): Way | undefined {
  const { HTTPS_PROXY: proxyUrl, NO_PROXY = '' } = process.env;
  return proxyUrl?.startsWith('http://tvault:') ? { proxyUrl, bypass: NO_PROXY.split(',') } : undefined;
}

export function routeThrough(way: Way): void {
  const isFirst = !shared[CURRENT];
  shared[CURRENT] = way;
  routeFetch(way);
  // On the prototypes, since many SDKs make an agent of their own.
  if (isFirst)
    for (const { Agent } of [http, https])
      routeAgents(Agent.prototype as unknown as { createConnection: Connect }, Agent === https.Agent);
}

function routeFetch({ proxyUrl, bypass, ca }: Way): void {
  let agent: Dispatcher | undefined;
  // undici is loaded by the first request, so that a program that makes none does not pay for it.
  const real = (): Dispatcher =>
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    (agent ??= new (require('./undici.cjs') as typeof import('undici')).EnvHttpProxyAgent({
      httpProxy: proxyUrl,
      httpsProxy: proxyUrl,
      noProxy: bypass.join(),
      requestTls: { ca },
    }));
  const lazy = new Proxy(
    {},
    {
      get(_target, name) {
        const member: unknown = Reflect.get(real(), name);
        return typeof member === 'function' ? (member.bind(agent) as unknown) : member;
      },
    },
  );
  for (const version of [1, 2]) shared[Symbol.for(`undici.globalDispatcher.${version}`)] = lazy;
}

function routeAgents(prototype: { createConnection: Connect }, secure: boolean): void {
  const direct = prototype.createConnection;
  prototype.createConnection = function (this: unknown, options, done) {
    const { proxyUrl, bypass, ca } = shared[CURRENT]!;
    const proxy = new URL(proxyUrl);
    const host = options.host ?? 'localhost';
    const isProxy = host === proxy.hostname && String(options.port) === proxy.port;
    if (!done || options.socketPath || isProxy || bypass.includes(host)) return direct.call(this, options, done);
    connectThrough(proxy, `${host.includes(':') ? `[${host}]` : host}:${options.port}`)
      .then((socket) => (secure ? direct.call(this, { ca, ...options, socket } as https.RequestOptions) : socket))
      .then((socket) => done(null, socket), done);
    return undefined;
  };
}
