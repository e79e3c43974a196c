import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { callersWayOut, Outbound } from '../broker/http/outbound.js';
import { callerEnvironment } from '../system/launch.js';
import { certificatesIn, userRoots } from '../system/trust/roots.js';
import { binary, denied, gone, missing, noLogin, type Source, SourceError, unexpected } from './source.js';

const VERSION_ID = /^(?=.*\d)[\w-]{32,64}$/;
const NO_LOGIN =
  /^(?:(?:Credentials|Token)ProviderError|ExpiredToken|UnrecognizedClient|InvalidClientTokenId|InvalidSignature|InvalidIdentityToken|SignatureDoesNotMatch)/;

const silent = (): void => undefined;

interface AwsError extends NodeJS.ErrnoException {
  readonly $metadata?: { httpStatusCode?: number };
  readonly $response?: { headers?: Record<string, string> };
}

export function openSource(): Source {
  const environment = callerEnvironment();
  const { httpsAgent } = new Outbound(
    callersWayOut(() => certificatesIn(environment, 'AWS_CA_BUNDLE') ?? userRoots(environment)),
  );
  const logger = { debug: silent, info: silent, warn: silent, error: silent };
  const shared = { logger, maxAttempts: 1, requestHandler: { httpsAgent } };
  // As for the AWS CLI, and unlike the SDK, keys in the environment come before AWS_PROFILE.
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  } = process.env;
  const credentials =
    accessKeyId && secretAccessKey
      ? { accessKeyId, secretAccessKey, sessionToken: sessionToken || undefined }
      : defaultProvider({ logger, clientConfig: shared });
  const clients = new Map<string | undefined, SecretsManagerClient>();

  return async ({ path, version }, abortSignal) => {
    // The AWS CLI reads the second variable, and the SDK does not.
    const region =
      /^arn:.*?:.*?:(.*?):/.exec(path)?.[1] ?? (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || undefined);
    if (!clients.has(region)) clients.set(region, new SecretsManagerClient({ region, credentials, ...shared }));
    const command = new GetSecretValueCommand({
      SecretId: path,
      [VERSION_ID.test(version ?? '') ? 'VersionId' : 'VersionStage']: version,
    });
    const { SecretString } = await clients
      .get(region)!
      .send(command, { abortSignal })
      .catch((error: AwsError) => Promise.reject(failureOf(error)));
    if (SecretString === undefined) throw binary();
    return SecretString;
  };
}

function failureOf(error: AwsError): Error {
  const { name, message, code, $metadata, $response } = error;
  if (name === 'Refusal' || name === 'TvaultError') return error;
  if (name === 'ResourceNotFoundException')
    return missing('Check the name, and the account and region of AWS_PROFILE and AWS_REGION.');
  if (name === 'AccessDenied') return denied("Allow sts:AssumeRole on the profile's role.");
  if (/multi-factor|mfa_serial/i.test(message))
    return noLogin('tvault asks for no MFA code. Use `aws configure export-credentials`.');
  if (name.startsWith('AccessDenied')) return denied('Allow secretsmanager:GetSecretValue on it.');
  if (name === 'DecryptionFailure') return denied('Allow kms:Decrypt on its key, and check that the key is enabled.');
  if (NO_LOGIN.test(name)) return noLogin('Run `aws sso login`, or set AWS_PROFILE or the access key.');
  if (name === 'InvalidRequestException' && /delet/i.test(message))
    return gone('deleted', 'Use `aws secretsmanager restore-secret`.');
  if (message === 'Region is missing')
    return new SourceError('other', 'no region is set', 'Set AWS_REGION, or refer to it by its ARN.');
  return unexpected(
    name.startsWith('Throttling') ? 429 : $metadata?.httpStatusCode,
    code ?? name,
    $response?.headers?.['retry-after'],
  );
}
