// Puts one broker together, in the process that has the keys.
import type { Authority } from '../broker/authority.js';
import { Egress } from '../broker/egress.js';
import { parseHost } from '../broker/hosts.js';
import { Proxy } from '../broker/http/proxy.js';
import { Upstream } from '../broker/http/upstream.js';
import { WayOut } from '../broker/http/way-out.js';
import { isInsideRun } from '../broker/network.js';
import { isPostgres } from '../broker/postgres/rule.js';
import { Questions } from '../broker/questions.js';
import { isSsh, sshRuleOf } from '../broker/ssh/rule.js';
import { errors, inShell, reasonOf } from '../errors.js';
import { DAY_MS } from '../formats/time.js';
import type { Caller } from '../operations/gate/caller.js';
import type { Fetch, Gate } from '../operations/gate/index.js';
import type { Custody, Entrusted } from '../operations/use/lease.js';
import { Guarded } from '../guarded.js';
import { withoutValues } from '../redact/marker.js';
import { BrokerControl } from './broker-control.js';
import type { BrokerOrder, BrokerSettings, RunningBroker } from './broker-order.js';
import { Brokering } from './brokering.js';
import type { VaultLink } from './vault-link.js';

export interface HostedBroker extends RunningBroker {
  revokeAll(by: string): void;
}

const MAX_NOTICES = 100;
const MAX_NOTICE_LENGTH = 600;

let shared: { readonly authority: Promise<Authority>; readonly madeAt: number } | undefined;

/** One serves all the brokers that start within a day, so that a run need not wait for keys and certificates. */
function currentAuthority(): Promise<Authority> {
  if (!shared || Math.abs(Date.now() - shared.madeAt) > DAY_MS)
    shared = {
      authority: import('../broker/authority.js').then(({ Authority }) => Authority.create()),
      madeAt: Date.now(),
    };
  return shared.authority;
}

const entrustedIn = (custody?: Custody): Entrusted =>
  custody instanceof Guarded ? custody.open() : { leases: new Map() };

const leasesIn = (custody?: Custody): Entrusted['leases'] => entrustedIn(custody).leases;

/** The part of a link that needs the keys. `open` throws if the vault is locked. */
export const throughGate = (
  open: () => Gate | Promise<Gate>,
  caller: Caller,
  fetch: Fetch,
): Pick<VaultLink, 'caller' | 'fetch' | 'lease' | 'keepRotated' | 'hiddenFromModel'> => ({
  caller: caller.name,
  fetch,
  async lease(project, name) {
    const { custody } = await (
      await open()
    ).perform({ action: 'lease', project, input: { only: [name] } }, caller, fetch);
    return [...leasesIn(custody).values()][0]!;
  },
  hiddenFromModel: async (project) => (await open()).hiddenFromModel(project),
  keepRotated: async (last, value, limit) => (await open()).keepRotated(last, value, limit, caller.name),
});

export async function hostBroker(
  order: BrokerOrder,
  custody?: Custody,
  link?: VaultLink,
  wayOut = new WayOut(order.network),
): Promise<HostedBroker> {
  const { settings, purpose } = order;
  const keeper = new Brokering(link, notify);
  const { handles } = keeper;
  const sshHosts = [...leasesIn(custody).values()].flatMap(({ rules }) => rules.hosts!.filter(isSsh).map(sshRuleOf));
  const tunnelled = [...settings.tunnelled, ...sshHosts.map(({ host, port }) => `${host}:${port}`)];
  const egress = egressFor({ ...settings, tunnelled }, () => [...handles.held.values()].flatMap(({ hosts }) => hosts));
  const { model: fromVault } = entrustedIn(custody);
  if (order.model && fromVault) {
    const { ModelTraffic } = await import('../broker/model/index.js');
    const known = { ...fromVault, secrets: [...fromVault.secrets, ...order.model.alsoHidden] };
    keeper.model = new ModelTraffic(order.model, known, (names, where) => keeper.recordHidden(names, where));
  }
  const { model } = keeper;
  const told = new Set<string>();
  function notify(text: string): void {
    // A command wrote part of it, and can make any number.
    if (told.has(text) || told.size >= MAX_NOTICES) return;
    told.add(text);
    broker.onNotice?.(withoutValues(text, handles.hidden).replace(/\p{C}/gu, '?').slice(0, MAX_NOTICE_LENGTH));
  }
  const questions = new Questions(
    link?.ask && { ask: link.ask, pasteable: (hint) => link.pasteable(hint, link.project), tell: notify },
  );
  const upstream = new Upstream(egress, wayOut);
  const otherUpstream = isInsideRun(order.network)
    ? new Upstream(egress, new WayOut(order.network, undefined, false))
    : upstream;
  const explainsFailures = purpose.kind === 'request';
  let made: Promise<Authority> | undefined;
  const authority = (): Promise<Authority> => (made ??= currentAuthority());
  const pem = async (): Promise<string> => (await authority()).pem;
  const parts = { handles, egress, upstream, otherUpstream, explainsFailures, keeper, questions, notify, model };
  const hasDatabase = leasesIn(custody)
    .values()
    .some(({ rules }) => isPostgres(rules.hosts![0]!));
  const database = hasDatabase
    ? new (await import('../broker/postgres/index.js')).PostgresBroker(
        parts,
        () => wayOut.verifying,
        async () => (await authority()).contextFor('127.0.0.1'),
      )
    : undefined;
  const proxy = new Proxy(parts, authority, database && ((socket) => database.serve(socket)));
  const proxyUrl = await listen(proxy, order);
  const control = link && new BrokerControl(keeper, link, order, async () => ({ proxyUrl, authority: await pem() }));
  function close(): Promise<void> {
    control?.close();
    questions.close();
    proxy.close();
    return keeper.finish();
  }
  try {
    for (const [id, lease] of leasesIn(custody)) {
      if (purpose.kind === 'project') control!.mint(keeper.hold(lease), {}, id);
      else handles.add(id, keeper.hold(lease), settings.limits);
    }
    if (sshHosts.length > 0 && order.sshSocket) {
      const { serveSshAgent } = await import('../broker/ssh/index.js');
      await proxy.alsoListen(order.sshSocket, (client) => serveSshAgent(client, parts));
    }
    await control?.listen();
  } catch (error) {
    await close();
    throw error;
  }
  const broker: HostedBroker = {
    proxyUrl,
    listsLoopback: egress.listsLoopback,
    authority: pem,
    used: () => Promise.resolve([...keeper.used]),
    modelUse: () => Promise.resolve(model?.use),
    adopt(more) {
      // Only a broker that began with values has the unlock agent's own way out.
      if (!custody) return Promise.reject(errors.denied('This broker takes no more secrets.', 'Start a new run.'));
      for (const [id, lease] of leasesIn(more)) handles.add(id, keeper.hold(lease), settings.limits);
      return Promise.resolve();
    },
    async askForHost(host) {
      const destination = parseHost(host, '--allow-host');
      const unlisted = egress.refusalOf(destination, '/');
      if (!unlisted) return null;
      const { message, hint, approval } = await questions.offer(destination, unlisted, () => egress.allow(destination));
      return { message: approval ? unlisted.message : message, hint, approval };
    },
    revokeAll: (by) => handles.revokeAll(by),
    close,
  };
  return broker;
}

function egressFor(
  { listed, allowed, tunnelled }: BrokerSettings,
  secretHosts: ConstructorParameters<typeof Egress>[1],
): Egress {
  const options = {
    listed,
    allowed: allowed.map((text) => parseHost(text, '--allow-host')),
    tunnelled: tunnelled.map((text) => parseHost(text, '--tunnel')),
  };
  if (options.tunnelled.some(({ prefix, secure }) => prefix !== '' || !secure))
    throw errors.usage('--tunnel takes HOST[:PORT]: a tunnel shows no path.', 'Leave out the rest.');
  return new Egress(options, secretHosts);
}

/** Returns the proxy's URL. */
async function listen(proxy: Proxy, { listen: address, relayPort }: BrokerOrder): Promise<string> {
  const { host = '127.0.0.1', port = 0, path } = address ?? {};
  try {
    const bound = await proxy.listen(path ? { path } : { host, port });
    return proxy.urlAt(host, relayPort ?? bound);
  } catch (error) {
    throw errors.failed(
      `The broker cannot listen on ${path ?? host}: ${reasonOf(error)}.`,
      inShell('Try another --port.'),
    );
  }
}
