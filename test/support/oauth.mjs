import Provider from 'oidc-provider';
import { serve } from './broker.mjs';
import { openPage, startLink } from './browser.mjs';
import { homeWith } from './tvault.mjs';

export const SECRET = 'dummy-client-secret-0123456789';

/** A real provider, whose one page has a button to allow and one to decline. */
export async function startProvider({ givesRefreshToken = true, ...settings } = {}) {
  const api = await serve((request, response) => handle(request, response), { secure: false, streams: true });
  const provider = new Provider(api.url, {
    clients: [
      {
        client_id: 'tvault',
        client_secret: SECRET,
        application_type: 'native',
        redirect_uris: ['http://127.0.0.1/oauth/callback'],
        grant_types: ['authorization_code', 'refresh_token', 'client_credentials'],
      },
    ],
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false }, clientCredentials: { enabled: true } },
    issueRefreshToken: () => givesRefreshToken,
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    cookies: { keys: ['dummy-cookie-key'] },
    ...settings,
  });
  const grants = [];
  provider.on('grant.success', ({ oidc, body }) => grants.push({ type: oidc.params.grant_type, ...body }));
  const asked = [];
  async function handle(request, response) {
    const { pathname, search, searchParams } = new URL(request.url, api.url);
    if (pathname === '/auth') asked.push(Object.fromEntries(searchParams));
    if (!pathname.startsWith('/interaction/')) return provider.callback()(request, response);
    if (!search)
      return response
        .setHeader('content-type', 'text/html')
        .end('<a href="?allow">Allow</a> <a href="?decline">Decline</a>');
    const grant = new provider.Grant({ accountId: 'person', clientId: 'tvault' });
    grant.addOIDCScope('openid');
    const allowed = { login: { accountId: 'person' }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, search === '?allow' ? allowed : { error: 'access_denied' });
  }
  const home = await homeWith({});
  const configure = (name, secret = SECRET) =>
    home.ok(
      [
        'login',
        'configure',
        name,
        '--client-id',
        'tvault',
        '--stdin',
        '--scopes',
        'openid',
        '--authorization-url',
        `${api.url}/auth`,
        '--token-url',
        `${api.url}/token`,
      ],
      { input: `${secret}\n` },
    );
  return { ...api, home, configure, asked, grants, provider };
}

export async function logIn(context, home, args, answer = 'Allow') {
  const login = await startLink(home, args);
  const page = await openPage(context, login.url);
  await page.getByRole('link', { name: 'Continue with' }).first().click();
  await page.getByRole('link', { name: answer }).click();
  return { page, ...(await login.result) };
}
