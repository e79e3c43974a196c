import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  CreateSecretCommand,
  DeleteSecretCommand,
  PutSecretValueCommand,
  SecretsManagerClient,
} from '@aws-sdk/client-secrets-manager';
import { expect, test } from 'vitest';
import { CERTIFICATES } from '../support/api.mjs';
import { serve } from '../support/broker.mjs';
import { counterpart } from '../support/counterparts.mjs';
import { homeWith, KEY } from '../support/tvault.mjs';

const moto = counterpart('moto_server', (port) => ['-H', '127.0.0.1', '-p', String(port)], '/moto-api/');
const LOGIN = { AWS_ACCESS_KEY_ID: 'AKIADUMMYDUMMYDUMMY1', AWS_SECRET_ACCESS_KEY: 'dummy-aws-secret-access-key' };

async function homeAt(url, references) {
  const home = await homeWith(
    Object.fromEntries(
      Object.entries(references).map(([name, path]) => [name, { value: `aws-sm://${path}`, ref: `aws-sm://${path}` }]),
    ),
  );
  Object.assign(home.env, LOGIN, { AWS_ENDPOINT_URL: url, AWS_REGION: 'us-east-1', AWS_EC2_METADATA_DISABLED: 'true' });
  return home;
}

const adminOf = (endpoint, region = 'us-east-1') =>
  new SecretsManagerClient({
    endpoint,
    region,
    defaultsMode: 'standard',
    credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
  });

test('names, ARNs of another region, versions, stages and fields; and nothing else on stderr', async (context) => {
  const url = await moto(context);
  const { VersionId } = await adminOf(url).send(
    new CreateSecretCommand({ Name: 'prod/db', SecretString: '{"password":"first-dummy"}' }),
  );
  await adminOf(url).send(
    new PutSecretValueCommand({ SecretId: 'prod/db', SecretString: JSON.stringify({ password: KEY }) }),
  );
  const { ARN } = await adminOf(url, 'eu-west-1').send(
    new CreateSecretCommand({ Name: 'far', SecretString: 'far-away-dummy' }),
  );
  const home = await homeAt(url, {
    A: 'prod/db#password',
    B: `prod/db?version=${VersionId}#password`,
    C: 'prod/db?version=AWSPREVIOUS',
    D: ARN,
  });
  const exported = await home.tvault('export --format json');
  expect([JSON.parse(exported.stdout), exported.stderr]).toEqual([
    { A: KEY, B: 'first-dummy', C: '{"password":"first-dummy"}', D: 'far-away-dummy' },
    '',
  ]);
  expect(
    await home.tvault(['run', 'sh', '-c', 'echo $A "[$AWS_SECRET_ACCESS_KEY]" $AWS_REGION'], {
      env: { AWS_PROFILE: '' },
    }),
  ).toMatchObject({
    stdout: '«vault:A» [] us-east-1\n',
    stderr: expect.stringMatching(/^tvault: withheld AWS_\w+, AWS_\w+,[^\n]*\ntvault: hid A [^\n]*\n$/),
  });

  const env = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined, AWS_REGION: undefined };
  expect(await home.error('get A', { env })).toMatchObject({ hint: expect.stringMatching(/AWS_REGION|aws sso login/) });
  expect(await home.error('get D', { env })).toMatchObject({ hint: expect.stringContaining('aws sso login') });
  mkdirSync(join(home.dir, '.aws'));
  const login = home.write('login.json', '{"Version":1,"AccessKeyId":"dummy","SecretAccessKey":"dummy"}');
  home.write(
    '.aws/config',
    `[profile work]\nregion = us-east-1\ncredential_process = env > ${home.dir}/helper-env; cat ${login}\n`,
  );
  expect(await home.ok('get A', { env: { ...env, AWS_PROFILE: 'work' } })).toBe(KEY);
  expect(home.read('helper-env')).toMatch(/^(?![^]*PASSPHRASE)[^]*AWS_PROFILE/);
});

test('a missing, deleted or binary secret, or a field of plain text, is named with a remedy', async (context) => {
  const url = await moto(context);
  await adminOf(url).send(new CreateSecretCommand({ Name: 'binary', SecretBinary: Buffer.of(255, 0) }));
  for (const Name of ['deleted', 'text']) await adminOf(url).send(new CreateSecretCommand({ Name, SecretString: KEY }));
  await adminOf(url).send(new DeleteSecretCommand({ SecretId: 'deleted' }));
  const home = await homeAt(url, { MISSING: 'none', DELETED: 'deleted', BINARY: 'binary', FIELD: 'text#a' });
  const { checks } = JSON.parse((await home.tvault('doctor --sources --json')).stdout);
  expect(checks.filter(({ status }) => status === 'failed').map(({ detail }) => detail)).toEqual([
    'MISSING cannot be read from AWS Secrets Manager (aws-sm://none): there is no such secret or version.',
    'DELETED cannot be read from AWS Secrets Manager (aws-sm://deleted): that version is deleted.',
    'BINARY cannot be read from AWS Secrets Manager (aws-sm://binary): its value is binary, and a variable holds text.',
    'FIELD cannot be read from AWS Secrets Manager (aws-sm://text#a): its value is not a JSON object, so it has no fields.',
  ]);
});

test.for([
  ['AccessDeniedException', 'access was denied', 1],
  ['ExpiredTokenException', 'expired', 1],
  ['ThrottlingException', 'throttled', 4],
])('%s, which moto does not give, is explained', async ([type, cause, tries]) => {
  const api = await serve((_request, response) =>
    response.writeHead(400, { 'content-type': 'application/x-amz-json-1.1' }).end(JSON.stringify({ __type: type })),
  );
  const home = await homeAt(api.url, { A: 'a' });
  const { message } = await home.error('get A', { env: { AWS_CA_BUNDLE: home.write('ca.pem', CERTIFICATES.ca) } });
  expect([message, api.requests.length]).toEqual([expect.stringContaining(cause), tries]);
});
