import { array, string } from 'zod';
import { hostsIgnoredFor } from '../../operations/links/entered.js';
import type { Links } from '../../web/index.js';
import { tool } from '../tool.js';

let links: Links | undefined;

export const REQUEST_TOOL = tool({
  name: 'vault_request_secret',
  description:
    'Get a one-time link on which your human enters a secret that you never see. It returns at once; vault_list_secrets shows when the value is there.',
  right: 'write',
  command: ['request'],
  asksToOpen: true,
  input: {
    key: string(),
    description: string().describe('Why you need it').optional(),
    hosts: array(string()).describe('Broker it to these').optional(),
  },
  output: { url: string(), expires_at: string(), note: string().optional() },
  async act({ key, description, hosts }, { setup, perform, project, caller }) {
    const asking = { names: [key], why: description, hosts: hosts?.length ? hosts : undefined };
    const note = hostsIgnoredFor(asking, await perform('link', asking));
    const web = await import('../../web/index.js');
    links ??= new web.Links(setup.linkAddress());
    const { url, expires_at, stored } = await links.offer({
      ...asking,
      client: setup.client,
      project,
      asker: caller,
      lifeMs: web.LINK_LIFE_MS,
    });
    stored.catch(() => undefined);
    return { url, expires_at, note };
  },
});
