import type { ArgumentSpec, CommandSpec, OptionSpec } from './spec.js';

const PROVIDER: ArgumentSpec = {
  name: 'PROVIDER',
  description: 'github, gcloud, gws, or a name of your own',
  complete: 'provider',
};

const LINK = [
  {
    name: 'description',
    short: 'd',
    value: 'WHY',
    description: 'The reason that the page gives; it becomes the description',
  },
  { name: 'host', value: 'HOST', description: 'Broker a new secret to this host', repeatable: true },
  { name: 'timeout', value: 'DURATION', description: 'Expire sooner than in 15 minutes' },
  {
    name: 'port',
    value: 'N',
    description: 'The loopback port (default: a free one, or 8181 with --url)',
    environment: 'TVAULT_LINK_PORT',
  },
  {
    name: 'url',
    value: 'URL',
    description: 'Where your own HTTPS proxy serves that port',
    environment: 'TVAULT_LINK_URL',
  },
] as const satisfies readonly OptionSpec[];

export const WEB_COMMANDS = [
  {
    name: 'request',
    summary: 'Ask a person for secrets through a one-time link',
    description:
      'Prints the link at once, with --json as the url of a first line, then waits until the values are stored. They are use-only unless the person chooses otherwise, and never pass through the caller.',
    arguments: [{ name: 'NAME', optional: true, variadic: true, description: 'The names to ask for' }],
    options: [
      ...LINK,
      {
        name: 'allow-host',
        value: 'HOST',
        description: "Inside a coding agent's sandbox: ask to reach this host, in place of a secret",
        repeatable: true,
      },
    ],
    examples: [['tvault request STRIPE_KEY -d "To test refunds" --host api.stripe.com', 'Get a key without seeing it']],
    errors: ['expired', 'not_found'],
  },
  {
    name: 'login',
    summary: 'Get a token by OAuth, through a one-time link',
    description:
      'github stores GH_TOKEN and GITHUB_OAUTH_ACCESS_TOKEN; gcloud and gws store credential files. With no provider, the page offers the configured ones and a form for any variable.',
    arguments: [{ ...PROVIDER, optional: true }],
    options: LINK,
    examples: [['tvault login github', 'After login configure github']],
    errors: ['expired', 'not_found', 'denied'],
  },
  {
    name: 'login configure',
    actsOn: 'vault',
    summary: "Store a provider's OAuth client",
    description:
      "Asks for the client's secret at a hidden prompt. The client serves every project, and is never injected. Changing one takes the passphrase itself.",
    arguments: [PROVIDER],
    options: [
      { name: 'client-id', value: 'ID', description: "The client's id" },
      {
        name: 'stdin',
        description: "Read the client's secret from standard input",
        conflicts: ['from-file', 'public'],
      },
      {
        name: 'from-file',
        value: 'FILE',
        description: "Read the client's secret from a file, or its id too from Google's downloaded JSON",
        complete: 'file',
        conflicts: ['public'],
      },
      { name: 'exact', description: "Keep spaces at the edges of the client's secret" },
      { name: 'public', description: 'The client has no secret' },
      { name: 'scopes', value: 'A,B', description: 'What to ask the provider for' },
      { name: 'authorization-url', value: 'URL', description: 'The authorization endpoint of another provider' },
      { name: 'token-url', value: 'URL', description: 'Its token endpoint' },
      {
        name: 'issuer',
        value: 'URL',
        description: 'Its issuer, if that is on another host than the authorization endpoint',
      },
      {
        name: 'client-auth',
        value: 'HOW',
        description: 'How it takes the secret (default: basic)',
        choices: ['basic', 'post'],
      },
      {
        name: 'store',
        value: 'NAME',
        description: 'Where to store its access token (default: PROVIDER_TOKEN)',
        repeatable: true,
      },
      { name: 'remove', description: 'Remove the client', conflicts: ['client-id'] },
    ],
    examples: [['tvault login configure github --client-id Ov23liExample', "Then paste the client's secret"]],
    errors: ['not_found', 'busy'],
  },
  {
    name: 'ui',
    summary: 'Open the vault page in a browser',
    description:
      'Lists, adds, describes, replaces and deletes secrets, and charts their use. No value is sent to the browser. The link works once, on loopback.',
    options: [
      { name: 'port', value: 'N', description: 'The loopback port (default: a free one)' },
      { name: 'idle', value: 'DURATION', description: 'Stop after this long without use', default: '15m' },
      { name: 'no-open', description: 'Only print the link' },
    ],
    examples: [['tvault ui', 'Look through the vault']],
    errors: ['not_found'],
  },
] as const satisfies readonly CommandSpec[];
