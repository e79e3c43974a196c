import { createSecureContext, type SecureContext } from 'node:tls';
import { getProxyForUrl } from 'proxy-from-env';
import { rootsFrom } from '../../system/trust/roots.js';
import { type Destination, isLoopback } from '../hosts.js';
import type { Network } from '../network.js';
import { Refusal } from '../refusal.js';

const rootsOf = ({ certificates }: Network): string =>
  rootsFrom(certificates.SSL_CERT_FILE, certificates.NODE_EXTRA_CA_CERTS);

/** A network's settings, ready for use. Brokers share one, since parsing the roots takes tens of milliseconds. */
export class WayOut {
  private context?: SecureContext;

  constructor(
    readonly network: Network,
    private readonly roots = (): string => rootsOf(network),
    private readonly carriesValues = true,
  ) {}

  /** The system's roots are read now too, since a user can add to them without being root. */
  static fixedAt(network: Network): WayOut {
    const roots = rootsOf(network);
    return new WayOut(network, () => roots);
  }

  /** Stated outright, since NODE_TLS_REJECT_UNAUTHORIZED=0 in the user's shell would turn it off. */
  get verifying(): { rejectUnauthorized: true; secureContext: SecureContext } {
    return { rejectUnauthorized: true, secureContext: (this.context ??= createSecureContext({ ca: [this.roots()] })) };
  }

  /** A value that goes to loopback in the clear must not leave the machine by way of a proxy. */
  proxyFor({ host, port, secure }: Destination): URL | undefined {
    const setting =
      !secure && isLoopback(host) && this.carriesValues
        ? ''
        : this.settingFor(`${secure ? 'https' : 'http'}://${host}:${port}`);
    if (setting === '') return undefined;
    // For a setting without a scheme, the library takes the destination's, and curl takes http.
    const isBare = !Object.values(this.network.variables).includes(setting);
    const proxy = URL.parse(isBare ? setting.replace(/^https:/, 'http:') : setting);
    if (proxy && /^https?:$/.test(proxy.protocol)) return proxy;
    throw new Refusal(
      502,
      'Your own proxy setting is not an http:// or https:// URL.',
      'Check HTTPS_PROXY and ALL_PROXY.',
    );
  }

  /** The library reads only process.env. */
  private settingFor(url: string): string {
    const { env } = process;
    process.env = this.network.variables;
    try {
      return getProxyForUrl(url);
    } finally {
      process.env = env;
    }
  }
}
