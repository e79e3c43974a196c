import type { Socket } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isSsh } from '../broker/ssh/rule.js';
import { errors, inShell } from '../errors.js';
import type { Grant } from '../operations/use/grant.js';
import type { Secret } from '../redact/secret.js';
import type { Command } from '../run/command.js';
import type { BrokerAddress, GivenFile, Guest, Launch } from '../sandbox/guest.js';
import { requireUnix } from '../system/platform.js';
import { Scratch, sweepScratch } from '../system/scratch.js';
import { DEFAULT_PROJECT } from '../vault/records.js';
import type { RunningBroker, StartBroker } from './broker-order.js';
import type { Model } from './model-hosts.js';
import type { RunPlan } from './plan.js';

/** What a command needs besides variables. Each part is loaded only by a run that needs it. */
export class Provisions {
  private scratch?: Scratch;
  private broker?: RunningBroker;
  private launch?: Launch;

  constructor(
    private readonly plan: RunPlan,
    private readonly grant: Grant,
    private readonly start: StartBroker,
    private readonly listeners: Pick<RunningBroker, 'onLost' | 'onNotice'> & {
      readonly onGuestCall: (client: Socket, broker: RunningBroker) => void;
    },
    /** The caller's own values, such as a passphrase. */
    private readonly alsoHidden: readonly Secret[],
  ) {}

  /** Returns the command as it must be started. `injected` is the part of its environment that a sandbox gets too. */
  async provide(command: Command, injected: Guest['injected']): Promise<Launch> {
    const { broker, sandbox } = this.plan;
    const { handles } = this.grant;
    const files = this.plan.templates ? [...this.grant.files, ...(await this.filledTemplates())] : this.grant.files;
    const isSandbox = sandbox.mode !== 'host';
    sweepScratch();
    // In bubblewrap the broker is the only network, so it is needed once anything may be reached. Elsewhere it is a limit.
    const isAsked =
      sandbox.mode === 'bwrap' ? !broker.listed || broker.allowed.length + broker.tunnelled.length > 0 : broker.listed;
    const needsBroker = handles.length > 0 || isAsked || this.plan.request.hasModel || !!sandbox.published?.length;
    if (!needsBroker && files.length === 0 && !isSandbox) return { command };

    requireUnix(
      isSandbox
        ? 'A sandbox'
        : needsBroker
          ? 'The broker, which a brokered secret needs,'
          : 'Giving a command a credential file',
    );
    const startBroker: Guest['startBroker'] = (folder, address) =>
      this.startBroker(new Map(address ? (address.injected ?? injected) : command.environment), folder, address);
    const { prepareGuest } = await import('../sandbox/index.js');
    this.scratch = new Scratch();
    this.launch = await prepareGuest({
      command,
      injected,
      files:
        sandbox.mode === 'bwrap' && this.sshHosts.length > 0
          ? (await import('../sandbox/ssh-files.js')).withSshFiles(files, this.sshHosts)
          : files,
      brokered: handles.map(({ name }) => name),
      hosts: sandbox.mode === 'bwrap' ? await this.hostsFor(new Map(injected)) : { listed: [], named: [] },
      resident: sandbox.mode === 'bwrap' && this.plan.request.hasModel ? this.resident : undefined,
      sandbox,
      scratch: this.scratch,
      startBroker: needsBroker ? startBroker : undefined,
    });
    return { ...this.launch, command: { ...this.launch.command, isSandbox } };
  }

  private async filledTemplates(): Promise<GivenFile[]> {
    if (this.plan.sandbox.mode === 'container')
      throw errors.denied('A running container takes no new files.', 'Use --sandbox bwrap or image:IMAGE.');
    const { variables, files, forTemplates } = this.grant;
    const taken = [...variables.map(([name]) => name), ...files.map(({ variable }) => variable)];
    return (await import('./templates.js')).filesFrom(this.plan.templates!, new Map(forTemplates), taken);
  }

  private get resident(): Guest['resident'] {
    const { folder: vault, project = DEFAULT_PROJECT } = this.plan;
    return { vault, project, serve: (client) => this.listeners.onGuestCall(client, this.broker!) };
  }

  private async hostsFor(environment: ReadonlyMap<string, string>): Promise<Guest['hosts']> {
    const { allowed, tunnelled } = this.plan.broker;
    const named = [...allowed, ...tunnelled, ...(this.plan.modelHosts ?? [])];
    const { isHttp } = await import('../broker/rules.js');
    const ofSecrets = this.grant.handles.flatMap(({ hosts }) => hosts.filter(isHttp));
    const { codingAgent, request } = this.plan;
    const ofModel = codingAgent
      ? (await import('./model-hosts.js')).chosenHosts(codingAgent, environment, request.argv)
      : [];
    return { named, listed: [...named, ...ofSecrets, ...ofModel] };
  }

  private get sshHosts(): string[] {
    return this.grant.handles.flatMap(({ hosts }) => hosts.filter(isSsh));
  }

  async isBrokerUnused(): Promise<boolean> {
    const used = this.grant.handles.length > 0 ? await this.broker?.used().catch(() => undefined) : undefined;
    return used?.length === 0;
  }

  /** Nothing for a command without a model, or if the broker has gone. */
  modelUse(): ReturnType<RunningBroker['modelUse']> | undefined {
    return this.plan.request.hasModel ? this.broker?.modelUse().catch(() => undefined) : undefined;
  }

  private async modelFor(
    environment: ReadonlyMap<string, string>,
    home = environment.get('HOME') ?? homedir(),
  ): Promise<Model | undefined> {
    const { codingAgent, modelHosts = [], request, process: command } = this.plan;
    if (!request.hasModel) return undefined;
    if (!codingAgent) return { hosts: modelHosts, providers: [], allowed: modelHosts };
    const place = { home, folder: command.cwd ?? process.cwd(), environment };
    const found = (await import('./model-hosts.js')).modelOf(codingAgent, place, request.argv);
    if (found.bypassedBy)
      this.listeners.onNotice?.(
        `${found.bypassedBy} sets a proxy variable, which can lead ${codingAgent.title} past the broker, so that its model receives values. Set that variable where you start tvault instead.`,
      );
    return { ...found, hosts: [...found.hosts, ...modelHosts], allowed: [...found.allowed, ...modelHosts] };
  }

  async clear(): Promise<void> {
    await this.broker?.close();
    this.scratch?.remove();
    await this.launch?.afterwards?.();
  }

  /** Returns the variables that lead to it. */
  private async startBroker(
    environment: Map<string, string>,
    folder: string,
    address?: BrokerAddress,
  ): Promise<[string, string][]> {
    const { broker: settings, sandbox, id, inherited } = this.plan;
    const [{ databaseVariables, gitVariables, guestRouting, routingOf }, { networkOf }] = await Promise.all([
      import('../broker/variables.js'),
      import('../broker/network.js'),
    ]);
    const purpose = { kind: 'run', id } as const;
    const model = await this.modelFor(environment, address?.home);
    const order = {
      settings: settings.listed && model ? { ...settings, allowed: [...settings.allowed, ...model.allowed] } : settings,
      model: model && { hosts: model.hosts, providers: model.providers, alsoHidden: this.alsoHidden },
      purpose,
      network: networkOf(inherited),
      listen: address?.listen,
      sshSocket: join(folder, 'ssh'),
      relayPort: address?.relay?.port,
    };
    const broker = (this.broker = await this.start(order, this.grant.custody));
    Object.assign(broker, this.listeners);
    const { proxyUrl, listsLoopback } = broker;
    const { variables: routing, writeFiles } = address
      ? guestRouting(proxyUrl, environment, {
          folder,
          seenAt: address.folder,
          hasOwnLoopback: address.coversLoopback ?? !listsLoopback,
        })
      : routingOf(proxyUrl, environment, folder);
    const finish = async (): Promise<void> => writeFiles(await broker.authority());
    // A relay takes as long to start as the authority does to make, so the two overlap.
    if (address?.relay) setImmediate(() => address.relay!.letStart(finish(), proxyUrl));
    else await finish();
    if (this.sshHosts.length > 0) routing.push(['SSH_AUTH_SOCK', join(address?.folder ?? folder, 'ssh')]);
    const file = this.grant.files.find(({ variable }) => routing.some(([name]) => name === variable));
    if (!file)
      return [
        ...routing,
        ...[gitVariables, databaseVariables].flatMap((of) => of(this.grant.handles, proxyUrl, environment)),
      ];
    const message = `The file ${file.name} cannot be given as ${file.variable} in ${sandbox.mode} mode, since the broker needs that variable.`;
    const remedy = 'Store it again with another --env. For a private authority, set SSL_CERT_FILE where tvault starts.';
    throw errors.denied(message, inShell(remedy));
  }
}
