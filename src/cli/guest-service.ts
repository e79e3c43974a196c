// The host's end of a tvault inside a coding agent's sandbox. A guest gets nothing from the vault but what its run was given,
// and what a person has entered at its own request.
import type { Socket } from 'node:net';
import { atBroker, isPostgres } from '../broker/postgres/rule.js';
import type { GuestQuestion } from '../client/inside.js';
import { errors } from '../errors.js';
import type { Caller } from '../operations/gate/caller.js';
import { hostsIgnoredFor } from '../operations/links/entered.js';
import type { GivenSecret, Grant } from '../operations/use/grant.js';
import { release, type RunningBroker } from '../runtime/broker-order.js';
import type { RunPlan } from '../runtime/plan.js';
import { Peer } from '../system/peer.js';
import { LINK_LIFE_MS, Links } from '../web/index.js';
import type { Access } from './access.js';
import { cliCaller } from './caller.js';
import type { Invocation } from './invocation.js';
import { linkAddressOf } from './options/link-address.js';

export class GuestService {
  private readonly secrets: Map<string, GivenSecret>;
  private links?: Links;

  /** There is no access for a sealed file. */
  constructor(
    private readonly invocation: Invocation,
    private readonly plan: RunPlan,
    grant: Grant,
    private readonly broker: RunningBroker,
    private readonly access?: Access,
  ) {
    this.secrets = new Map(grant.secrets?.map((secret) => [secret.name, secret]));
    access?.stopPrompting('Ask your human to run `tvault unlock`, then try again.');
  }

  serve(client: Socket): void {
    let stored: Promise<string[]> | undefined;
    new Peer<never, GuestQuestion>(client.unref(), async (question) => {
      if (question.type === 'secrets') return this.given();
      if (question.type === 'host') return this.broker.askForHost(String(question.host));
      if (question.type === 'wait') return stored;
      const { storing, ...link } = await this.offer(question);
      // The key is the run's even if the tvault that asked has been ended meanwhile.
      (stored = storing).catch(() => undefined);
      return link;
    });
  }

  private given(): GivenSecret[] {
    const { host } = new URL(this.broker.proxyUrl);
    return [...this.secrets.values()].map((secret) =>
      secret.hosts?.some(isPostgres) ? { ...secret, value: atBroker(secret.value, host) } : secret,
    );
  }

  private async offer({ asking: asked, lifeMs }: Extract<GuestQuestion, { type: 'request' }>): Promise<{
    url: string;
    expires_at: string;
    note?: string;
    storing: Promise<string[]>;
  }> {
    const { access, plan } = this;
    const { project } = plan;
    if (!access || project === undefined)
      throw errors.denied('This run is from a sealed file, which cannot be added to.', 'Ask your human for the key.');
    const asking = { names: asked.names, why: asked.why, hosts: asked.hosts };
    const name = { ...cliCaller().name, agent: plan.agent?.name, client: plan.codingAgent?.title, run: plan.id };
    // Never a person, even where this process has the passphrase.
    const asker: Caller = { name, permissions: { rights: ['write', 'exec'] } };
    const previews = await access.send({ action: 'link', project, input: asking }, asker);
    const note = hostsIgnoredFor(
      asking,
      previews.filter((each) => this.secrets.has(each.name)),
    );
    this.links ??= new Links(linkAddressOf(this.invocation));
    const life = Math.min(Number(lifeMs) || LINK_LIFE_MS, LINK_LIFE_MS);
    const { url, expires_at, stored } = await this.links.offer({
      ...asking,
      client: access,
      project,
      asker,
      lifeMs: life,
    });
    return {
      url,
      expires_at,
      note,
      storing: stored.then((names) => this.take(names, access, asker).then(() => names)),
    };
  }

  private async take(names: string[], access: Access, asker: Caller): Promise<void> {
    const { request, id, project } = this.plan;
    const { argv, program, mode } = request;
    const input = {
      argv,
      program,
      mode,
      only: names,
      settings: [],
      allowedProjects: [],
      redact: true,
      hasModel: true,
      run: id,
    };
    const grant = await access.send({ action: 'run', project: project!, input }, asker);
    try {
      await this.broker.adopt(grant.custody!);
      for (const secret of grant.secrets!) this.secrets.set(secret.name, secret);
    } finally {
      release(grant);
    }
  }
}
