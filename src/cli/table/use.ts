import { EGRESS, EXPANSION, HANDLE_LIMITS, IDENTITY, SELECTORS } from './shared.js';
import type { CommandSpec, OptionSpec } from './spec.js';

const FETCH = { name: 'sources', description: 'Also fetch the values of references' } as const satisfies OptionSpec;

export const USE_COMMANDS = [
  {
    name: 'run',
    summary: 'Run a command with secrets in its environment, hidden in its output',
    description:
      "Injects all of the project's secrets and credential files, or the union of the selectors, and replaces every secret of the project in the output with «vault:NAME». A brokered secret arrives as a handle, which a proxy swaps for the value on the way to its hosts. If anything asked for is missing, the command does not start. Arguments, input, signals, the terminal and the exit status pass through.",
    arguments: [
      {
        name: 'COMMAND',
        optional: true,
        variadic: true,
        description: 'The program and its arguments; no shell is involved',
        complete: 'program',
      },
    ],
    options: [
      ...SELECTORS,
      {
        name: 'file',
        value: 'NAME',
        description: 'Select this credential file',
        repeatable: true,
        complete: 'credential-file',
      },
      {
        name: 'command',
        short: 'c',
        mayBeSecret: true,
        value: 'TEXT',
        description:
          'Run shell text, in which {{vault:NAME}} stands for a value; without selectors, only those are injected',
      },
      {
        name: 'env-file',
        short: 'e',
        value: 'FILE',
        description: 'Add a file of settings, which may refer to secrets; the vault wins',
        repeatable: true,
        complete: 'file',
      },
      {
        name: 'template',
        value: 'VAR=FILE',
        description: "Fill a file's placeholders into a private copy, and name that in VAR",
        repeatable: true,
      },
      {
        name: 'allow-project',
        value: 'NAME',
        description: 'Let env files refer to this other project',
        repeatable: true,
        complete: 'project',
      },
      ...EXPANSION,
      {
        name: 'sealed',
        value: 'FILE',
        description: 'Take the secrets from a sealed file; needs no vault and no passphrase',
        complete: 'file',
      },
      { ...IDENTITY, requires: 'sealed' },
      { name: 'sandbox', value: 'MODE', description: 'host (the default), bwrap, image:IMAGE or container:NAME' },
      {
        name: 'mount',
        value: 'PATH[:rw]',
        description: 'Let the sandbox see this too, read-only unless :rw',
        repeatable: true,
        complete: 'file',
      },
      {
        name: 'publish',
        value: 'PORT',
        description: 'Show a server inside bwrap on the same port of your loopback',
        repeatable: true,
      },
      ...HANDLE_LIMITS,
      ...EGRESS,
      {
        name: 'model-host',
        value: 'HOST',
        description: 'Take every value out of what the command sends there, as is done for a known coding agent',
        repeatable: true,
      },
      {
        name: 'keep-env',
        value: 'NAME',
        description: "Let your own variable win over the vault's, and pass it on even where it would be withheld",
        repeatable: true,
      },
      { name: 'clean-env', description: 'Inherit only PATH, HOME, the locale and the terminal type' },
      {
        name: 'no-redact',
        description: 'Leave the output as it is, which reveals values; refused for use-only and brokered secrets',
      },
      { name: 'strict', description: 'Accepted and ignored: a missing name is always an error' },
    ],
    examples: [
      ['tvault run -- npm start', 'Give an app all of its secrets'],
      ["tvault run --only STRIPE_KEY -- sh -c 'echo $STRIPE_KEY'", 'Prints «vault:STRIPE_KEY»'],
      [
        `tvault run -c 'curl -H "Authorization: Bearer {{vault:API_KEY}}" https://api.example.com'`,
        'Use one secret in place',
      ],
      ['tvault run --prefix DB_ --strip-prefix -- ./migrate', 'DB_URL arrives as URL'],
      ['tvault run --sandbox bwrap -- ./agent', "No sight of the vault, and no network but the secrets' hosts"],
    ],
    wraps: true,
  },
  {
    name: 'redact',
    summary: "Copy stdin to stdout with the project's secrets hidden",
    description: 'The same filter that run puts on a command.',
    options: [FETCH],
    examples: [['tvault redact < app.log > shareable.log', 'Clean a log before sharing it']],
    errors: ['not_found'],
  },
  {
    name: 'scan',
    summary: "Find the vault's values in files",
    description:
      'Looks for every form that redaction knows, for pieces, and for values that are no longer in use. It skips a line that says tvault:allow. It prints `file:line NAME`, and exits 1 if it found any or could not read a file. It covers every project unless --project is given.',
    arguments: [
      {
        name: 'PATH',
        optional: true,
        variadic: true,
        description: 'Files or folders (default: the current folder)',
        complete: 'file',
      },
    ],
    options: [
      {
        name: 'staged',
        description: "Scan what is staged in git's index, as a pre-commit hook would",
        conflicts: ['all'],
      },
      {
        name: 'history',
        description: 'Scan every version of every file in the git repository',
        conflicts: ['staged', 'all'],
      },
      {
        name: 'transcripts',
        description: 'Scan the conversations that coding agents have saved',
        conflicts: ['staged', 'history', 'all'],
      },
      FETCH,
      { name: 'all', description: 'Also scan what .gitignore ignores' },
    ],
    examples: [
      ['tvault scan --staged', 'Stop a secret from being committed'],
      ['tvault scan --history', 'Find what was ever committed'],
    ],
    errors: ['not_found'],
  },
] as const satisfies readonly CommandSpec[];
