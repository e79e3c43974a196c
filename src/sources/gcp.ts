import { buf as crc32c } from 'crc-32/crc32c.js';
import { GoogleAuth } from 'google-auth-library';
import { outbound } from './google-fetch.js';
import { denied, gone, missing, noLogin, type Source, SourceError, unexpected } from './source.js';

const LOG_IN = 'Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.';

interface LoginError extends NodeJS.ErrnoException {
  readonly status?: number;
}

interface Body {
  readonly payload?: { data?: string; dataCrc32c?: string };
  readonly error?: { status?: string; message?: string };
}

export function openSource(): Source {
  let auth: GoogleAuth | undefined;

  async function credentials(projectId: string): Promise<Record<string, string>> {
    const token = process.env.CLOUDSDK_AUTH_ACCESS_TOKEN || process.env.GOOGLE_OAUTH_ACCESS_TOKEN;
    if (token) return { authorization: `Bearer ${token.trim()}` };
    // Given no project, the library starts gcloud to ask for one.
    auth ??= new GoogleAuth({
      projectId,
      scopes: 'https://www.googleapis.com/auth/cloud-platform',
    });
    return auth.getRequestHeaders().then(
      (headers) => Object.fromEntries(headers),
      (error: LoginError) => Promise.reject(loginFailureOf(error)),
    );
  }

  return async ({ path, version = 'latest' }, signal) => {
    const [project = '', name = ''] = path.split('/');
    const base = process.env.CLOUDSDK_API_ENDPOINT_OVERRIDES_SECRETMANAGER || 'https://secretmanager.googleapis.com/';
    const url = new URL(`v1/projects/${project}/secrets/${name}/versions/${version}:access`, base);
    const { status, headers, json } = await outbound.call(url, { headers: await credentials(project), signal });
    const { payload, error } = json as Body;
    if (status !== 200 || !payload) throw failureOf(status, error, headers['retry-after']);
    const bytes = Buffer.from(payload.data ?? '', 'base64');
    if (payload.dataCrc32c === undefined || Number(payload.dataCrc32c) === crc32c(bytes) >>> 0) return bytes;
    throw new SourceError('other', 'what arrived fails its checksum', 'Try again, and check any proxy on the way.');
  };
}

function failureOf(status: number, error: Body['error'], retryAfter?: string): SourceError {
  const state = /DISABLED|DESTROYED/.exec(error?.message ?? '')?.[0].toLowerCase();
  if (status === 401) return noLogin(LOG_IN);
  if (status === 403)
    return denied('Grant the role Secret Manager Secret Accessor, and check the project and that its API is enabled.');
  if (status === 404) return missing('Check it with `gcloud secrets versions list`.');
  if (error?.status === 'FAILED_PRECONDITION' && state)
    return gone(state, 'Use `gcloud secrets versions enable`, or refer to another version.');
  return unexpected(status, error?.status, retryAfter);
}

function loginFailureOf({ cause, status = 0, code }: LoginError): Error {
  // The library wraps what google-fetch.ts throws.
  if (cause instanceof Error && ['SourceError', 'Refusal', 'TvaultError'].includes(cause.name)) return cause;
  if (code === 'ENOENT')
    return new SourceError(
      'login',
      'a file that the login needs is missing',
      'Check the path in GOOGLE_APPLICATION_CREDENTIALS.',
    );
  return status >= 500 ? unexpected(status, code) : noLogin(LOG_IN);
}
