import ipaddr from 'ipaddr.js';
import { allows, type Destination, formatHost, type HostRule, isLoopback, reaches, withoutBrackets } from './hosts.js';
import { Refusal } from './refusal.js';

export interface EgressOptions {
  /** Refuse what is on no list. */
  readonly listed: boolean;
  readonly allowed: readonly HostRule[];
  /** Passed through untouched. */
  readonly tunnelled: readonly HostRule[];
}

/** Where any request may go, with a handle or without. */
export class Egress {
  private readonly approved: HostRule[] = [];

  constructor(
    private readonly options: EgressOptions,
    private readonly secretHosts: () => HostRule[],
  ) {}

  /** Whether a connection passes unopened. One that is refused is opened, so that its client can be told why. */
  passesUntouched(destination: Destination, hasHandle = false): boolean {
    if (this.options.tunnelled.some((rule) => reaches(rule, destination))) return true;
    // A client may speak plain HTTP inside a tunnel.
    if (hasHandle || this.hasSecretFor(destination) || this.hasSecretFor({ ...destination, secure: false }))
      return false;
    const isWhole = (rule: HostRule): boolean => rule.prefix === '' && reaches(rule, destination);
    return !this.options.listed || [...this.options.allowed, ...this.approved].some(isWhole);
  }

  get listsLoopback(): boolean {
    return this.rules.some(({ host }) => isLoopback(host));
  }

  private get rules(): HostRule[] {
    return [...this.secretHosts(), ...this.options.allowed, ...this.approved, ...this.options.tunnelled];
  }

  hasSecretFor(destination: Destination): boolean {
    return this.secretHosts().some((rule) => reaches(rule, destination));
  }

  /** Nothing if it may go there. */
  refusalOf(destination: Destination, path: string): Refusal | undefined {
    const { listed } = this.options;
    const allowed = [...this.options.allowed, ...this.approved, ...this.options.tunnelled];
    if (!listed || this.hasSecretFor(destination) || allowed.some((rule) => allows(rule, destination, path))) return;
    const host = formatHost(destination);
    const what = allowed.some((rule) => reaches(rule, destination)) ? `This path of ${host}` : host;
    return new Refusal(403, `${what} is not on this run's list of destinations.`, allowing(host));
  }

  /** For a person's approval. A name with a star in it would count as a wildcard. */
  allow(destination: Destination): void {
    if (!destination.host.includes('*')) this.approved.push({ ...destination, prefix: '' });
  }

  /** A listed name can be made to resolve to anything, such as a cloud's metadata service. */
  checkAddress(destination: Destination, address: string): void {
    const parsed = ipaddr.process(address);
    if (!this.options.listed || isPublic(parsed)) return;
    const isIt = ({ host }: Destination): boolean =>
      host === 'localhost'
        ? parsed.range() === 'loopback'
        : ipaddr.isValid(withoutBrackets(host)) &&
          ipaddr.process(withoutBrackets(host)).toString() === parsed.toString();
    if (this.rules.some((rule) => rule.port === destination.port && isIt(rule))) return;
    const literal = formatHost({
      ...destination,
      host: parsed.kind() === 'ipv6' ? `[${parsed.toString()}]` : parsed.toString(),
    });
    throw new Refusal(
      403,
      `${destination.host} resolves to ${address}, which is not a public address.`,
      allowing(literal),
    );
  }
}

const allowing = (host: string): string =>
  `If that is meant, add --allow-host ${host} (over MCP: hosts_allow in the policy).`;

function isPublic(address: ipaddr.IPv4 | ipaddr.IPv6): boolean {
  // NAT64, behind which every IPv4 host has such an address.
  if (address.range() === 'rfc6052') return isPublic(ipaddr.fromByteArray(address.toByteArray().slice(-4)));
  return address.range() === 'unicast';
}
