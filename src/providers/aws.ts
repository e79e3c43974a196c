// AWS has two secrets, with rules of their own. An access key's id is no secret, and stays as it is.
import type { Service } from './service.js';

const common = {
  title: 'AWS',
  // China and the European Sovereign Cloud have domains of their own.
  hosts: [
    '*.amazonaws.com',
    '*.api.aws',
    '*.amazonaws.com.cn',
    '*.api.amazonwebservices.com.cn',
    '*.amazonaws.eu',
    '*.api.amazonwebservices.eu',
  ],
  hostVariables: ['AWS_ENDPOINT_URL', 'AWS_ENDPOINT_URL_S3', 'AWS_ENDPOINT', 'S3_ENDPOINT'],
};

const MINTING = {
  sts: [
    'AssumeRole',
    'AssumeRoot',
    'GetSessionToken',
    'GetFederationToken',
    'GetDelegatedAccessToken',
    'GetWebIdentityToken',
  ],
  iam: [
    'CreateAccessKey',
    'CreateLoginProfile',
    'UpdateLoginProfile',
    'CreateServiceSpecificCredential',
    'ResetServiceSpecificCredential',
    'UploadSSHPublicKey',
    'UploadSigningCertificate',
  ],
};

export const AWS: readonly Service[] = [
  {
    ...common,
    names: /^AWS_SECRET_ACCESS_KEY$/,
    keys: [{ value: /^[A-Za-z\d/+]{40}$/, needsName: true }],
    // Anybody can have a server under those hosts, but it gets only a signature for itself.
    places: ['aws-sigv4'],
    mints: Object.entries(MINTING).flatMap(([service, actions]) =>
      actions.map((action) => `/aws/${service}/${action}`),
    ),
  },
  {
    ...common,
    names: /^AWS_SESSION_TOKEN$/,
    keys: [{ value: /^[A-Za-z\d/+=]{100,}$/, needsName: true }],
    places: ['header:x-amz-security-token'],
  },
];
