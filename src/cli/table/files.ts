import { OUTPUT_FORMATS } from '../../formats/format-names.js';
import { EXPANSION, FORCE, IDENTITY, SELECTORS, YES } from './shared.js';
import type { CommandSpec, OptionSpec } from './spec.js';

const INPUT_FORMAT = {
  name: 'format',
  value: 'FORMAT',
  description: 'What the file is, if its start does not say',
  choices: ['dotenv', 'json'],
} as const satisfies OptionSpec;

const ENVIRONMENT = {
  name: 'env',
  value: 'NAME',
  description: 'Also read .env.NAME and .env.NAME.local',
} as const satisfies OptionSpec;

const OUTPUT_OPTIONS = [
  ...SELECTORS,
  { name: 'name', value: 'NAME', description: "The Kubernetes secret's name (default: the project's)" },
  { name: 'namespace', value: 'NAME', description: "The Kubernetes secret's namespace" },
] as const satisfies readonly OptionSpec[];

const format = (usual: string): OptionSpec & { name: 'format'; value: string } => ({
  name: 'format',
  short: 'f',
  value: 'FORMAT',
  description: `The format, usually ${usual}`,
  choices: OUTPUT_FORMATS,
});

export const FILE_COMMANDS = [
  {
    name: 'import',
    summary: 'Store the values of .env or JSON files',
    description:
      'With no file it reads .env, .env.NAME, .env.local and .env.NAME.local, later ones winning. It is one commit, all or nothing, and lists the names that it will hide and those that it leaves plain. Anything that readers disagree on is an error with file and line.',
    arguments: [
      {
        name: 'FILE',
        optional: true,
        variadic: true,
        description: 'A dotenv file, a flat JSON object, or - for standard input',
        complete: 'file',
      },
    ],
    options: [
      { name: 'file', value: 'FILE', description: 'The same as the argument', repeatable: true, complete: 'file' },
      ENVIRONMENT,
      INPUT_FORMAT,
      { name: 'sealed', value: 'FILE', description: 'Import a sealed file, with its exposures', complete: 'file' },
      { ...IDENTITY, requires: 'sealed' },
      {
        name: 'mcp',
        value: 'FILE',
        description: "Move the secrets of an MCP client's servers in, and have those start under tvault run",
        complete: 'file',
        conflicts: ['file', 'env', 'format', 'sealed', 'overwrite'],
      },
      { ...YES, requires: 'mcp' },
      { name: 'dry-run', description: 'Report, and change nothing' },
      { name: 'overwrite', description: 'Replace values that differ; the old ones stay in the history' },
      ...EXPANSION,
      {
        name: 'plain',
        value: 'NAME',
        description: 'Leave this one visible in output, whatever it looks like',
        repeatable: true,
      },
      {
        name: 'secret',
        value: 'NAME',
        description: 'Hide this one in output, whatever it looks like',
        repeatable: true,
      },
      { name: 'use-only', description: 'Make the secrets use-only; settings stay plain' },
    ],
    examples: [
      ['tvault import', 'Move .env and .env.local into the vault'],
      ['tvault import --env production -p prod --dry-run', 'See what would be stored'],
      ['tvault import --mcp .cursor/mcp.json', "Take the keys out of an MCP client's settings"],
    ],
    errors: ['not_found', 'busy'],
  },
  {
    name: 'diff',
    summary: 'Compare .env files with the project',
    description:
      'Never shows a value. It compares names, which needs no passphrase; --values also says which values differ.',
    arguments: [
      {
        name: 'FILE',
        optional: true,
        variadic: true,
        description: 'A dotenv file or a flat JSON object (default: the files that import reads)',
        complete: 'file',
      },
    ],
    options: [
      { name: 'values', description: 'Compare the values too, which needs an unlock' },
      ENVIRONMENT,
      INPUT_FORMAT,
      ...EXPANSION,
    ],
    examples: [['tvault diff --values', 'See what has drifted']],
    needs: 'locked',
    errors: ['not_found', 'locked', 'wrong_passphrase'],
  },
  {
    name: 'check',
    summary: 'Name what the project lacks',
    description:
      'Prints the names in a template that the project does not have, and exits 1 if there are any. Needs no passphrase.',
    arguments: [
      { name: 'FILE', optional: true, description: 'The template (default: .env.example)', complete: 'file' },
    ],
    options: [
      {
        name: 'file',
        value: 'FILE',
        description: 'Check a team file in place of the project, with no key',
        complete: 'file',
      },
    ],
    examples: [['tvault check', 'See what a fresh clone still needs']],
    needs: 'locked',
    errors: ['not_found'],
  },
  {
    name: 'env',
    summary: 'Print values for a shell to load',
    description:
      'Every value reaches its reader exactly, or is refused by name. Without selectors, use-only secrets are left out and named on stderr. The github format masks each value and appends to $GITHUB_ENV.',
    options: [format('shell'), ...OUTPUT_OPTIONS],
    examples: [
      ['eval "$(tvault env --prefix DB_)"', 'Load values into this shell'],
      ['tvault env -f github', 'Give them to the later steps of a GitHub job'],
    ],
    reveals: true,
    errors: ['not_found'],
  },
  {
    name: 'export',
    summary: 'Write values as dotenv, JSON, YAML and more',
    description:
      'Every value reaches its reader exactly, or is refused by name, as a use-only secret is. It does not replace a file that holds a value that the vault never had.',
    options: [
      {
        name: 'output',
        short: 'o',
        value: 'FILE',
        description: 'Write this file, mode 0600, in place of stdout',
        complete: 'file',
      },
      FORCE,
      format('dotenv'),
      ...OUTPUT_OPTIONS,
    ],
    examples: [
      ['tvault export -o .env.local', 'Write a file for a tool that needs one'],
      ['tvault export -f k8s-secret --name app | kubectl apply -f -', 'Make a Kubernetes secret'],
    ],
    reveals: true,
    errors: ['not_found'],
  },
  {
    name: 'hook',
    actsOn: 'nothing',
    summary: 'Print a shell snippet that defines tvault_load',
    description:
      '`tvault_load [PROJECT] [options of env]` then loads values into the current shell, where nothing redacts them. With the name of a coding agent, it is the hook that `tvault setup` installs, and answers one event on stdin.',
    arguments: [
      {
        name: 'SHELL',
        description: 'Where it goes',
        choices: ['bash', 'zsh', 'fish', 'direnv', 'claude', 'codex', 'cursor', 'gemini', 'vscode'],
      },
    ],
    examples: [['eval "$(tvault hook bash)"', 'In ~/.bashrc']],
    needs: 'none',
  },
] as const satisfies readonly CommandSpec[];
