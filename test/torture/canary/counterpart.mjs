// One loopback server as an API, an outside vault and an OAuth provider. Each repeats secrets in its errors.
import { listen } from '../../support/api.mjs';
import { PLANTED } from './planted.mjs';

function answer({ url, headers, body }) {
  const echo = JSON.stringify({ url, headers, body });
  if (url === '/token' && body.includes('code=good'))
    return [200, { access_token: PLANTED.accessToken, token_type: 'bearer' }];
  if (url === '/token') return [400, { error: 'invalid_client', error_description: PLANTED.clientSecret }];
  if (url.startsWith('/v1/sys/')) return [200, { data: { path: 'secret/', options: { version: '1' } } }];
  if (url === '/v1/secret/app') return [200, { data: { password: PLANTED.referenced } }];
  if (url.startsWith('/v1/')) return [403, { errors: [echo, PLANTED.referenced] }];
  return [200, { echo, encoded: btoa(echo) }];
}

export const startCounterpart = () =>
  listen(
    (request, response) => {
      const [status, json] = answer(request);
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
    },
    { secure: false },
  );
