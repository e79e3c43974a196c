// Stand-ins for Azure Key Vault and Google Cloud Secret Manager, written from their REST references.
import { connect } from 'node:net';
import crc32c from 'crc-32/crc32c.js';
import { listen, newCertificates } from './api.mjs';

const HOSTS = [
  'team.vault.azure.net',
  'login.microsoftonline.com',
  'oauth2.googleapis.com',
  'secretmanager.googleapis.com',
];
const TENANT = '11111111-2222-3333-4444-555555555555';
const TOKEN = { access_token: 'dummy-access-token', token_type: 'Bearer', expires_in: 3600 };
export const CLOUD_SECRET = 'dummy-cloud-login-0123456789';
export const ADC = (refresh_token) =>
  JSON.stringify({
    type: 'authorized_user',
    client_id: 'id',
    client_secret: 'dummy',
    refresh_token,
    quota_project_id: 'billing',
  });

const FAILURES = {
  azure: {
    missing: [404, { code: 'SecretNotFound' }],
    denied: [403, { code: 'Forbidden', innererror: { code: 'ForbiddenByRbac' } }],
    disabled: [403, { code: 'Forbidden', innererror: { code: 'SecretDisabled' } }],
    throttled: [429, { code: 'Throttled' }],
  },
  gcp: {
    missing: [404, { status: 'NOT_FOUND' }],
    denied: [403, { status: 'PERMISSION_DENIED' }],
    disabled: [400, { status: 'FAILED_PRECONDITION', message: 'Secret Version [1] is in DISABLED state.' }],
    throttled: [429, { status: 'RESOURCE_EXHAUSTED' }],
  },
};

/**
 * The SDKs keep their real host names, and reach these by a proxy that leads nowhere else.
 * `read(name, version)` gives a value, or `{ failure, retryAfter }`, or `{ value, checksum }`.
 */
export async function startCloud(read, { delayMs = 0 } = {}) {
  const certificates = await newCertificates(...HOSTS);
  async function answer({ url, headers, body }) {
    const [kind, [, name, version] = []] = headers.host.includes('azure.net')
      ? ['azure', /^\/secrets\/([^/?]+)\/?([^?]*)\?api(?:-|%2D)version=/.exec(url) ?? []]
      : ['gcp', /^\/v1\/projects\/team\/secrets\/([^/]+)\/versions\/(.+):access$/.exec(url) ?? []];
    if (url.includes('/token'))
      return body.includes(CLOUD_SECRET) ? [200, TOKEN] : [400, { error: 'invalid_grant', error_description: body }];
    const challenge = `Bearer authorization="https://login.microsoftonline.com/${TENANT}", resource="https://vault.azure.net"`;
    if (headers.authorization !== `Bearer ${TOKEN.access_token}`)
      return [401, { error: { code: 'Unauthorized' } }, { 'www-authenticate': challenge }];
    const found = await read(name, version === 'latest' ? '' : version);
    const { value = found, failure = found === undefined && 'missing', retryAfter, checksum } = found ?? {};
    if (failure)
      return [
        FAILURES[kind][failure][0],
        { error: FAILURES[kind][failure][1] },
        retryAfter && { 'retry-after': retryAfter },
      ];
    if (kind === 'azure')
      return [200, { value, id: `https://team.vault.azure.net/secrets/${name}/1`, attributes: { enabled: true } }];
    const bytes = Buffer.from(value);
    return [
      200,
      { payload: { data: bytes.toString('base64'), dataCrc32c: checksum ?? String(crc32c.buf(bytes) >>> 0) } },
    ];
  }
  const api = await listen(
    async (request, response) => {
      const [status, json, headers] = await answer(request);
      setTimeout(
        () => response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(json)),
        delayMs,
      );
    },
    { certificates },
  );
  const strays = [];
  const proxy = await listen(({ url }, response) => (strays.push(url), response.writeHead(502).end()), {
    secure: false,
  });
  proxy.server.on('connect', ({ url }, socket) => {
    if (!HOSTS.includes(url.replace(':443', ''))) return strays.push(url) && socket.destroy();
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect({ port: api.port, host: '127.0.0.1', noDelay: true }).on('error', () => {})).pipe(socket);
  });
  const env = {
    HTTPS_PROXY: `http://127.0.0.1:${proxy.port}`,
    HTTP_PROXY: `http://127.0.0.1:${proxy.port}`,
    // These two keep the SDKs from looking for a metadata service.
    AZURE_TOKEN_CREDENTIALS: 'EnvironmentCredential',
    METADATA_SERVER_DETECTION: 'none',
    AZURE_TENANT_ID: TENANT,
    AZURE_CLIENT_ID: TENANT,
    AZURE_CLIENT_SECRET: CLOUD_SECRET,
  };
  return { env, ca: certificates.ca, requests: api.requests, strays, close: () => (api.close(), proxy.close()) };
}
