import { errors } from '../../../errors.js';
import { hostsIgnoredFor } from '../../../operations/links/entered.js';
import { clientOf, type ClientSettings, downloadedClient } from '../../../operations/links/oauth-clients.js';
import { shieldMemory } from '../../../system/process.js';
import { LINK_LIFE_MS, Links } from '../../../web/index.js';
import type { Offer } from '../../../web/links.js';
import { Access } from '../../access.js';
import { cliCaller } from '../../caller.js';
import { askForValue, givenValue } from '../../input/value.js';
import type { Call, Invocation } from '../../invocation.js';
import { askingOf, lifeOf, linkAddressOf, requestedNames } from '../../options/link-address.js';
import { announceLink } from '../../text/link.js';

export function request(invocation: Call<'request'>): Promise<void> {
  if (invocation.has('allow-host'))
    throw errors.usage("--allow-host is for a coding agent inside tvault's sandbox.", 'Give it to `tvault run`.');
  return offerAndWait(invocation, new Access(invocation), { names: requestedNames(invocation) });
}

export async function login(invocation: Call<'login'>): Promise<void> {
  const [provider] = invocation.args;
  const access = new Access(invocation);
  const clients = await access.perform('login', { provider });
  if (invocation.has('host') && clients.some(({ file }) => file))
    throw errors.usage(
      'A Google login stores a file, which cannot be brokered.',
      'Leave out --host, or name another provider.',
    );
  await offerAndWait(invocation, access, { names: [], clients, takesAnyName: provider === undefined });
}

async function offerAndWait(
  invocation: Invocation,
  access: Access,
  what: Pick<Offer, 'names' | 'clients' | 'takesAnyName'>,
): Promise<void> {
  const { project } = invocation;
  const [lifeMs, asking] = [lifeOf(invocation), askingOf(invocation, what.names)];
  const links = new Links(linkAddressOf(invocation));
  shieldMemory();
  const ignored = hostsIgnoredFor(asking, await access.perform('link', asking));
  access.stopPrompting();
  const offer = { ...what, ...asking, client: access, project, asker: cliCaller(), lifeMs };
  const { url, expires_at, stored } = await links.offer(offer);
  announceLink(invocation, { url, expires_at, note: ignored });
  // The server holds no process open by itself.
  const waiting = setInterval(() => undefined, LINK_LIFE_MS);
  const names = await stored.finally(() => links.closed).finally(() => clearInterval(waiting));
  invocation.confirm({ stored: names, project }, `Stored ${names.join(', ')} in project ${project}.`);
}

export async function configure(invocation: Call<'login configure'>): Promise<void> {
  const provider = invocation.args[0]!;
  const access = new Access(invocation);
  if (invocation.has('remove'))
    return invocation.confirm(
      await access.perform('login-configure', { provider }),
      `Removed the OAuth client for ${provider}.`,
    );
  const label = 'the client secret';
  const given = invocation.has('public') ? undefined : givenValue(invocation, label);
  const downloaded =
    given !== undefined && /^\s*\{|"client_secret"/.test(given)
      ? downloadedClient(given, invocation.text('client-id'))
      : undefined;
  const settings: ClientSettings = {
    client_id: downloaded?.client_id ?? invocation.text('client-id') ?? '',
    authorization_url: invocation.text('authorization-url'),
    token_url: invocation.text('token-url'),
    issuer: invocation.text('issuer'),
    scopes: invocation
      .text('scopes')
      ?.split(/[\s,]+/)
      .filter(Boolean),
    client_auth: invocation.text('client-auth') as ClientSettings['client_auth'],
    variables: invocation.givenList('store'),
  };
  clientOf(provider, settings);
  const client_secret = invocation.has('public')
    ? undefined
    : (downloaded?.client_secret ??
      given ??
      (await askForValue(invocation, label, () => access.prepare(), 'Add --stdin, --from-file FILE or --public.')));
  const configured = await access.perform('login-configure', { provider, settings: { ...settings, client_secret } });
  invocation.confirm(
    configured,
    `Stored the OAuth client. Its callback is ${linkAddressOf(invocation).url?.replace(/\/+$/, '') ?? 'http://127.0.0.1'}/oauth/callback. Next: tvault login ${provider}`,
  );
}
