// Real clients against moto, which checks each signature once it has made a user.
import { hash, randomBytes } from 'node:crypto';
import { createRequire } from 'node:module';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { withChunksSigned } from '../../src/broker/aws/chunks.ts';
import { SignedRequest } from '../../src/broker/aws/index.ts';
import { withCheckedLength } from '../../src/broker/http/request.ts';
import { commonRules, isWithin } from '../../src/broker/rules.ts';
import { echo } from '../support/api.mjs';
import { brokered, startBroker } from '../support/broker.mjs';
import { counterpart } from '../support/counterparts.mjs';
import { requireBubblewrap } from '../support/sandbox.mjs';
import { Home, homeWith, requirePrograms } from '../support/tvault.mjs';

const POLICY = JSON.stringify({ Version: '2012-10-17', Statement: [{ Effect: 'Allow', Action: '*', Resource: '*' }] });
const moto = counterpart('moto_server', (port) => ['-H', '127.0.0.1', '-p', String(port)], '/moto-api/', {
  INITIAL_NO_AUTH_ACTION_COUNT: '6',
});
const SETTINGS = {
  AWS_REGION: 'us-east-1',
  AWS_DEFAULT_REGION: 'us-east-1',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_PAGER: '',
};

let made;
async function makeKeys(url) {
  const script = `import boto3, json, sys
iam, sts = (boto3.client(name, aws_access_key_id='a', aws_secret_access_key='b') for name in ('iam', 'sts'))
iam.create_user(UserName='dev')
iam.put_user_policy(UserName='dev', PolicyName='all', PolicyDocument=sys.argv[1])
key = iam.create_access_key(UserName='dev')['AccessKey']
role = iam.create_role(RoleName='job', AssumeRolePolicyDocument=sys.argv[1])['Role']['Arn']
iam.put_role_policy(RoleName='job', PolicyName='all', PolicyDocument=sys.argv[1])
print(json.dumps({'user': key, 'session': sts.assume_role(RoleArn=role, RoleSessionName='job')['Credentials']}, default=str))`;
  const env = { ...SETTINGS, AWS_ENDPOINT_URL: url };
  return JSON.parse((await new Home().start(['clients-python', '-c', script, POLICY], { env }).result).stdout);
}

async function withKeys(context, kind = 'user') {
  requirePrograms(context, 'aws', 'clients-python');
  const url = await moto(context);
  const { AccessKeyId, SecretAccessKey, SessionToken } = (made ??= await makeKeys(url))[kind];
  const secrets = { AWS_SECRET_ACCESS_KEY: SecretAccessKey, ...(SessionToken && { AWS_SESSION_TOKEN: SessionToken }) };
  const settings = Object.entries({ ...SETTINGS, AWS_ENDPOINT_URL: url, AWS_ACCESS_KEY_ID: AccessKeyId });
  const home = await homeWith({
    ...secrets,
    ...Object.fromEntries(
      settings.filter(([, value]) => value).map(([name, value]) => [name, { value, exposure: 'plain' }]),
    ),
  });
  await home.ok(['protect', ...Object.keys(secrets), '--host', url, '-y']);
  return { home, secret: SecretAccessKey, sh: (script) => home.tvault(['run', '--', 'sh', '-c', script]) };
}

test('the AWS CLI copies a large file up and down, and has no trace of the key', async (context) => {
  const { home, sh, secret } = await withKeys(context);
  home.write('up', randomBytes(20 << 20));
  const copy = 'aws s3 mb s3://cli && aws s3 cp --quiet up s3://cli/a.b && aws s3 cp --quiet s3://cli/a.b down';
  expect(await sh(`env >environment; ${copy} && cmp up down`)).toMatchObject({ status: 0 });
  expect(home.read('environment')).not.toContain(secret);
});

test('moto refuses the handle itself, and the broker signs for no other key', async (context) => {
  const { sh } = await withKeys(context);
  for (const change of ["NO_PROXY='*' no_proxy='*'", 'AWS_SECRET_ACCESS_KEY=another'])
    expect((await sh(`${change} aws iam list-users`)).stderr).toContain('SignatureDoesNotMatch');
});

test.for(['user', 'session'])('boto3 and the JavaScript SDK work with the keys of a %s', async (kind, context) => {
  const { home, sh } = await withKeys(context, kind);
  home.write(
    'sdk.cjs',
    `const { S3 } = require(${JSON.stringify(createRequire(import.meta.url).resolve('@aws-sdk/client-s3'))});
    const [s3, place] = [new S3({ forcePathStyle: true }), { Bucket: '${kind}', Key: 'key' }];
    s3.putObject({ ...place, Body: 'from node' }).then(() => s3.getObject(place)).then(({ Body }) => Body.transformToString()).then(console.log);`,
  );
  const python = `import boto3
boto3.client("s3").create_bucket(Bucket="${kind}")
print(boto3.client("dynamodb").list_tables()["TableNames"], boto3.client("iam").list_users()["Users"][0]["UserName"])`;
  expect(await sh(`clients-python -c '${python}' && node sdk.cjs`)).toMatchObject({
    stdout: '[] dev\nfrom node\n',
    stderr: '',
  });
});

test('making another key needs a person, and the key itself is never sent', async (context) => {
  const { sh } = await withKeys(context);
  expect((await sh('aws iam create-access-key --user-name dev')).stderr).toContain('/aws/iam/CreateAccessKey');
  expect((await sh('curl -s -H "Authorization: $AWS_SECRET_ACCESS_KEY" $AWS_ENDPOINT_URL')).stdout).toContain(
    'is never sent',
  );
});

test('it works in bubblewrap', async (context) => {
  requireBubblewrap(context);
  const { home } = await withKeys(context);
  const curl =
    'curl -s --aws-sigv4 aws:amz:us-east-1:iam -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" -d "Action=ListUsers&Version=2010-05-08" $AWS_ENDPOINT_URL/';
  expect((await home.bash(`mkdir work; cd work; tvault run --sandbox bwrap -c '${curl}'`)).stdout).toContain(
    '<UserName>dev<',
  );
});

test('invariant 10: to stop a key from being a signing key is to widen its rules', () => {
  const [signs, sent] = [{ hosts: ['a.test'], places: ['aws-sigv4'] }, { hosts: ['a.test'] }];
  expect([isWithin(sent, signs), isWithin(signs, sent), commonRules(sent, signs).places]).toEqual([
    false,
    true,
    ['aws-sigv4'],
  ]);
});

// The figures are those of the worked example in Amazon S3's reference, under "Transferring Payload in Multiple Chunks".
test("the chunks of a streamed upload are signed as S3's reference has it", async () => {
  const authorization =
    'AWS4-HMAC-SHA256 Credential=ID/20130524/us-east-1/s3/aws4_request,SignedHeaders=host,Signature=0';
  const signed = SignedRequest.of({
    headers: [
      ['Authorization', authorization],
      ['x-amz-date', '20130524T000000Z'],
    ],
  });
  const sign = signed.chunkSigner(
    'wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY',
    '4f232c4386841ef735655705268965c44a0e4690baa4adea153f7db9fa80a0a9',
  );
  const body = [65_536, 1024, 0]
    .map((size) => `${size.toString(16)};chunk-signature=${'0'.repeat(64)}\r\n${'a'.repeat(size)}\r\n`)
    .join('');
  const result = await text(withChunksSigned(Readable.from([body], { objectMode: false }), sign));
  expect(result.match(/(?<==)\w{16}/g)).toEqual(['ad80c730a21e5b8d', '0055627c9e194cb4', 'b6c6ea8a5354eaf1']);
  expect(result).toHaveLength(body.length);
});

/** The test signs, as a client would, with the handle of a key whose host is the test's own server. */
async function signing(rules) {
  const { api, home } = await brokered(echo, { rules: () => ({ places: ['aws-sigv4'], ...rules }) });
  const { send, handle } = await startBroker(home);
  async function signed(service, path, body, more = {}) {
    const headers = {
      host: api.host,
      'x-amz-content-sha256': hash('sha256', body),
      'x-amz-date': '20270101T000000Z',
      ...more,
    };
    const claim = `AWS4-HMAC-SHA256 Credential=ID/20270101/r/${service}/aws4_request,SignedHeaders=${Object.keys(headers).sort().join(';')},Signature=0`;
    const head = { method: 'POST', path, query: '', headers: Object.entries({ ...headers, authorization: claim }) };
    const authorization = await SignedRequest.of(head).authorization(head, handle);
    return send(api.url + path, { method: 'POST', body, headers: { ...headers, authorization } }).then(
      ({ status }) => status,
      String,
    );
  }
  return { api, signed };
}

test('an action does not get past --deny by a stated hash, by padding or by a second target', async () => {
  const { signed } = await signing({ deny: ['/aws/ec2/TerminateInstances', '/aws/dynamodb/DeleteTable'] });
  const statuses = [
    await signed('ec2', '/', 'Action=TerminateInstances'),
    await signed('ec2', '/', `a=${'1'.repeat(2 << 20)}&Action=TerminateInstances`),
    await signed('dynamodb', '/', '{}', { 'x-amz-target': 'D.DeleteTable,D.ListTables' }),
    await signed('dynamodb', '/service/D/operation/DeleteTable', ''),
    await signed('ec2', '/', 'Action=DescribeInstances'),
  ];
  expect(statuses).toEqual([403, 403, 403, 403, 200]);
});

test("an object's key is sent as it was signed", async () => {
  const { api, signed } = await signing({ deny: ['/other'] });
  await signed('s3', '/bucket/tmp/../report.csv', '');
  expect(api.requests[0].url).toBe('/bucket/tmp/../report.csv');
});

test('invariant 10: no second request can be hidden after the last chunk', async () => {
  const { api, signed } = await signing({});
  const hidden = `POST /note HTTP/1.1\r\nHost: ${api.host}\r\nContent-Length: 0\r\n\r\n`;
  const body = Buffer.from(`0;chunk-signature=${'0'.repeat(64)}\r\n${'\xe9'.repeat(hidden.length)}${hidden}`, 'latin1');
  expect(
    await signed('s3', '/bucket/key', body, { 'x-amz-content-sha256': 'STREAMING-AWS4-HMAC-SHA256-PAYLOAD' }),
  ).toBe(400);
  expect(api.requests.map(({ url }) => url)).not.toContain('/note');
});

test.for([3, 5])('invariant 10: a body of 4 bytes that says it has %d is broken off', async (length) => {
  const head = { headers: [['Content-Length', String(length)]] };
  const { body } = withCheckedLength({ head, body: Readable.from([Buffer.from('four')]) }, {});
  await expect(text(body)).rejects.toThrow('not as long');
});

test('a signature that leaves out the host is not made again', () => {
  const covering = (names) =>
    SignedRequest.of({
      headers: Object.entries({
        authorization: `AWS4-HMAC-SHA256 Credential=ID/20270101/r/s3/aws4_request,SignedHeaders=${names},Signature=0`,
        'x-amz-date': '20270101T000000Z',
      }),
    });
  expect([covering('host;x-amz-date'), covering('x-amz-date')]).toEqual([expect.any(SignedRequest), undefined]);
});
