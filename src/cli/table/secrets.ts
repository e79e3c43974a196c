import { CHARSETS } from '../../operations/items/charsets.js';
import { EXPOSURE_FLAGS, SECRET_NAME, timeRange, YES } from './shared.js';
import type { ArgumentSpec, CommandSpec, OptionSpec } from './spec.js';

const DETAILS = [
  ...EXPOSURE_FLAGS,
  {
    name: 'host',
    value: 'HOST',
    description: 'Broker it: commands get a handle, and the value goes only to [http://]HOST[:PORT][/path]',
    repeatable: true,
    conflicts: ['plain', 'secret', 'use-only'],
  },
  {
    name: 'method',
    value: 'GET,POST',
    description: 'Broker it only for these methods, or `any`',
    repeatable: true,
    conflicts: ['plain', 'secret', 'use-only'],
  },
  {
    name: 'in',
    value: 'PLACE',
    description:
      'Besides credential headers, broker it in header:NAME, query:NAME, path, body:FIELD or frame:FIELD; or `none`',
    repeatable: true,
    conflicts: ['plain', 'secret', 'use-only'],
  },
  {
    name: 'ask',
    value: 'RULE',
    description: "Hold a request for '[METHOD ]/path' until a person approves it; or `none`",
    repeatable: true,
    conflicts: ['plain', 'secret', 'use-only'],
  },
  {
    name: 'deny',
    value: 'RULE',
    description: "Refuse a request for '[METHOD ]/path'; or `none`",
    repeatable: true,
    conflicts: ['plain', 'secret', 'use-only'],
  },
] as const satisfies readonly OptionSpec[];

const PREFIX = {
  name: 'prefix',
  value: 'PREFIX',
  description: 'Only names that start so',
  complete: 'secret',
} as const satisfies OptionSpec;
const NAMES: ArgumentSpec = { ...SECRET_NAME, optional: true, variadic: true, description: "The secrets' names" };
const BY_PREFIX = {
  ...PREFIX,
  description: "Also the project's own secrets whose names start so",
  repeatable: true,
} as const satisfies OptionSpec;
const NAMES_ONLY = { name: 'names-only', description: 'Print names alone' } as const satisfies OptionSpec;

const LOCAL = { name: 'local', description: 'Make it a personal override, which sync and seal leave out' } as const;

export const SECRET_COMMANDS = [
  {
    name: 'set',
    summary: 'Store a secret',
    description:
      'Asks for the value at a hidden prompt, which takes a multi-line paste. A single-line value is trimmed. Without an exposure flag, a value that is obviously a setting, such as true or 3000, is stored as plain; replacing a value never loosens its exposure.',
    arguments: [
      SECRET_NAME,
      {
        name: 'VALUE',
        optional: true,
        mayBeSecret: true,
        description: 'The value; as an argument it shows in shell history and ps',
      },
    ],
    options: [
      LOCAL,
      { name: 'stdin', description: 'Read the value from standard input', conflicts: ['from-file'] },
      { name: 'from-file', value: 'FILE', description: 'Read the value from a file', complete: 'file' },
      {
        name: 'ref',
        value: 'URI',
        description: 'Store only where the value is: vault://, aws-sm://, azure-kv:// or gcp-sm://',
        conflicts: ['stdin', 'from-file', 'exact'],
      },
      { name: 'exact', description: 'Keep spaces and line ends at its edges, and accept empty input' },
      ...DETAILS,
    ],
    examples: [
      ['tvault set STRIPE_KEY -d "Stripe test key"', 'Type or paste the value'],
      ['tvault set TLS_KEY --from-file key.pem --use-only', 'Store a file that can be used and never shown'],
      ['tvault set STRIPE_KEY --host api.stripe.com', 'Let commands call the API without holding the key'],
      ["tvault set DB_PASSWORD --ref 'vault://secret/app#password'", 'Fetch it from HashiCorp Vault at each use'],
    ],
    errors: ['not_found', 'busy'],
  },
  {
    name: 'generate',
    summary: 'Store a random secret without showing it',
    description: 'Makes the value from the system random source. It is never printed.',
    arguments: [SECRET_NAME],
    options: [
      { name: 'length', value: 'N', description: 'How many characters, from 4 to 4096', default: '32' },
      {
        name: 'charset',
        value: 'NAME',
        description: 'Which characters',
        choices: Object.keys(CHARSETS),
        default: 'alphanumeric',
      },
      ...DETAILS,
    ],
    examples: [['tvault generate SESSION_SECRET --length 64 --charset hex', 'Make a signing key']],
    errors: ['not_found', 'busy'],
  },
  {
    name: 'edit',
    summary: 'Change the description, exposure or hosts of secrets',
    description:
      'It is one commit, and leaves the values as they are. An empty description removes it. --host, --method and --in each replace that list.',
    arguments: [NAMES],
    options: [
      BY_PREFIX,
      ...DETAILS,
      LOCAL,
      { name: 'shared', description: 'Let sync and seal share it again', conflicts: ['local'] },
    ],
    examples: [
      ['tvault edit STRIPE_KEY --use-only', 'Never reveal it from now on'],
      ['tvault edit APP_NAME --prefix NEXT_PUBLIC_ --plain', 'Stop hiding some settings'],
    ],
    errors: ['not_found', 'busy'],
  },
  {
    name: 'rename',
    summary: 'Give a secret another name',
    description: 'It keeps its history, usage, exposure and description. It never replaces another secret.',
    arguments: [
      { ...SECRET_NAME, name: 'OLD' },
      { name: 'NEW', description: 'Its new name' },
    ],
    examples: [['tvault rename STRIPE_KEY STRIPE_SECRET_KEY', 'Use the name that a library expects']],
    errors: ['not_found', 'exists', 'busy'],
  },
  {
    name: 'get',
    summary: "Print a secret's value",
    description:
      'Prints the exact value, adding a line end only on a terminal. A use-only or brokered secret is refused. To use a secret without seeing it, use run.',
    arguments: [SECRET_NAME],
    options: [{ name: 'version', value: 'N', description: 'An earlier version' }],
    examples: [['tvault get STRIPE_KEY', 'Show the value']],
    reveals: true,
    errors: ['not_found'],
  },
  {
    name: 'delete',
    aliases: ['rm'],
    summary: 'Delete secrets',
    description:
      'They are out of use at once, in one commit, and undelete can bring them back for 30 days. Asks first; without a terminal it needs --yes.',
    arguments: [NAMES],
    options: [BY_PREFIX, YES, { name: 'purge', description: 'Remove every version now, for good' }],
    examples: [['tvault delete OLD_KEY -y', 'Delete without being asked']],
    errors: ['not_found', 'busy'],
  },
  {
    name: 'list',
    aliases: ['ls'],
    summary: "List the project's secrets, without values",
    description: 'Needs no passphrase. With --names-only and --json it prints an array of names.',
    options: [
      NAMES_ONLY,
      PREFIX,
      {
        name: 'file',
        value: 'FILE',
        description: 'List a team file, which takes no key',
        complete: 'file',
        conflicts: ['deleted'],
      },
      { name: 'deleted', description: 'List what undelete can bring back' },
    ],
    examples: [['tvault list --names-only --json', 'Get the names in a script']],
    needs: 'locked',
    errors: ['not_found'],
  },
  {
    name: 'search',
    summary: 'Find secrets by name, description or age',
    description:
      'Needs no passphrase and never shows or searches values. It covers every project unless --project is given. A secret must fit every condition.',
    arguments: [{ name: 'TEXT', optional: true, description: 'Text in the name or the description, in any case' }],
    options: [
      { name: 'name-like', value: 'PATTERN', description: 'Part of the name, or a pattern with *, in any case' },
      PREFIX,
      ...timeRange('Changed'),
      { name: 'min-version', value: 'N', description: 'At version N or later' },
      { name: 'limit', value: 'N', description: 'At most N results' },
      NAMES_ONLY,
    ],
    examples: [
      ['tvault search stripe --json', 'Find a key by its name or description'],
      ["tvault search --name-like 'DB_*' --since 7d", 'See what changed this week'],
    ],
    needs: 'locked',
    errors: ['not_found'],
  },
] as const satisfies readonly CommandSpec[];
