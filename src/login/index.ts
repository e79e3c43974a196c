// tvault as an OAuth client: the authorization code flow with PKCE, and refreshing the token that it gives.
import * as oauth from 'oauth4webapi';
import { Outbound } from '../broker/http/outbound.js';
import type { WayOut } from '../broker/http/way-out.js';
import { Refusal } from '../broker/refusal.js';
import { errors, ledBy, tvault, type TvaultError } from '../errors.js';
import type { Entered } from '../operations/links/entered.js';
import type { Tokens } from '../operations/links/logins.js';
import type { OAuthClient } from '../operations/links/oauth-clients.js';
import { withoutValues } from '../redact/marker.js';

const PATIENCE_MS = 30_000;

/** One trip to a provider and back. */
export class Login {
  readonly state = oauth.generateRandomState();
  private readonly verifier = oauth.generateRandomCodeVerifier();

  constructor(
    private readonly client: OAuthClient,
    private readonly callback: string,
  ) {}

  async authorizationUrl(): Promise<string> {
    const { client } = this;
    const url = new URL(client.authorization_url);
    const parameters = {
      client_id: client.client_id,
      redirect_uri: this.callback,
      response_type: 'code',
      ...(client.scopes.length > 0 && { scope: client.scopes.join(' ') }),
      state: this.state,
      code_challenge: await oauth.calculatePKCECodeChallenge(this.verifier),
      code_challenge_method: 'S256',
      // Without the prompt, Google gives a refresh token only the first time.
      ...(client.file && { access_type: 'offline', prompt: 'consent' }),
    };
    for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
    return url.href;
  }

  /** What to store, from the parameters of the callback. */
  async finish(query: URLSearchParams): Promise<Pick<Entered, 'values' | 'login' | 'content' | 'issued'>> {
    const { title, file, variables, provider, client_id, client_secret, token_url } = this.client;
    const { access_token, refresh_token, expires_in } = await this.exchange(query).catch((error: unknown) => {
      throw this.explained(error);
    });
    const values = variables.map((name) => [name, access_token] as const);
    const issued = { by: { provider, client_id, token_url }, tokens: { access_token, refresh_token, expires_in } };
    if (!file) return { values, login: {}, issued };
    if (!refresh_token) {
      const hint = "Remove this app in your account's third-party access settings, then log in again.";
      throw errors.failed(`${title} gave no refresh token, so nothing was stored.`, hint);
    }
    const json = JSON.stringify({ type: 'authorized_user', client_id, client_secret, refresh_token }, null, 2);
    return { values, login: { file }, content: Buffer.from(`${json}\n`).toString('base64') };
  }

  private async exchange(query: URLSearchParams): Promise<oauth.TokenEndpointResponse> {
    const { client_id, authorization_url, token_url, issuer } = this.client;
    // Providers share the callback, so an issuer that is named must be the one that the person was sent to.
    const { origin } = new URL(authorization_url);
    const named = query.get('iss') ?? '';
    const server = {
      issuer: issuer ?? (URL.parse(named)?.origin === origin ? named : origin),
      token_endpoint: token_url,
    };
    const client = { client_id };
    const response = await oauth.authorizationCodeGrantRequest(
      server,
      client,
      proofOf(this.client),
      oauth.validateAuthResponse(server, client, query, this.state),
      this.callback,
      this.verifier,
      sentBy(new Outbound()),
    );
    return oauth.processAuthorizationCodeResponse(server, client, response);
  }

  private explained(error: unknown): TvaultError {
    const { title, provider, client_secret = '' } = this.client;
    const reconfigure = ledBy(
      `Check the client and its callback, ${this.callback}`,
      tvault`login configure ${provider}`,
    );
    if (error instanceof Refusal) return errors.failed(error.message, error.hint);
    if (!(error instanceof oauth.AuthorizationResponseError || error instanceof oauth.ResponseBodyError)) {
      const reason = error instanceof oauth.OperationProcessingError ? `: ${error.message}` : '';
      return errors.failed(`${title} gave an answer that is not OAuth's${reason}. Nothing was stored.`, reconfigure);
    }
    if (error.error === 'access_denied')
      return errors.denied(`The login to ${title} was declined, so nothing was stored.`, tvault`login ${provider}`);
    const said = [error.error, error.error_description].filter(Boolean).join(': ');
    const reason = withoutValues(said, [{ name: 'client-secret', value: client_secret }]).slice(0, 300);
    return errors.failed(`${title} refused the login (${reason}). Nothing was stored.`, reconfigure);
  }
}

export async function refreshTokens(client: OAuthClient, refreshToken: string, wayOut?: WayOut): Promise<Tokens> {
  const { title, provider, client_id, client_secret = '', token_url } = client;
  const server = { issuer: token_url, token_endpoint: token_url };
  try {
    const options = sentBy(new Outbound(wayOut));
    const response = await oauth.refreshTokenGrantRequest(
      server,
      { client_id },
      proofOf(client),
      refreshToken,
      options,
    );
    const { access_token, refresh_token, expires_in } = await oauth.processRefreshTokenResponse(
      server,
      { client_id },
      response,
    );
    return { access_token, refresh_token, expires_in };
  } catch (error) {
    if (error instanceof Refusal) throw errors.failed(error.message, error.hint);
    if (!(error instanceof oauth.ResponseBodyError))
      throw errors.failed(`${title} gave no answer that could be used.`, 'Try again later.');
    const hidden = [client_secret, refreshToken].map((value) => ({ name: 'hidden', value }));
    const reason = withoutValues(error.error, hidden)
      .replace(/[^\w.-]/g, '?')
      .slice(0, 60);
    throw errors.failed(
      `${title} refused to refresh it (${reason}).`,
      ledBy('Log in again', tvault`login ${provider}`),
    );
  }
}

function proofOf({ client_secret, client_auth }: OAuthClient): oauth.ClientAuth {
  if (!client_secret) return oauth.None();
  return (client_auth === 'post' ? oauth.ClientSecretPost : oauth.ClientSecretBasic)(client_secret);
}

const sentBy = (outbound: Outbound): oauth.TokenEndpointRequestOptions => ({
  // An http: address was checked for being loopback when it was stored.
  [oauth.allowInsecureRequests]: true,
  async [oauth.customFetch](url, { headers, body }) {
    const call = { method: 'POST', headers, body: body.toString(), signal: AbortSignal.timeout(PATIENCE_MS) };
    const { status, json } = await outbound.call(new URL(url), call);
    // GitHub's errors come with status 200. An ID token is of no use here, and would have to be validated.
    return Response.json({ ...json, id_token: undefined }, { status: json.error || status !== 200 ? 400 : 200 });
  },
});
