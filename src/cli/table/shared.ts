import type { ArgumentSpec, OptionSpec } from './spec.js';

const GLOBALS = [
  {
    name: 'vault',
    value: 'DIR',
    description: 'The vault folder (default: ~/.tvault)',
    environment: 'TVAULT_DIR',
    complete: 'file',
  },
  {
    name: 'project',
    short: 'p',
    value: 'NAME',
    description: 'The project to work in',
    environment: 'TVAULT_PROJECT',
    complete: 'project',
  },
  { name: 'scope', value: 'PLATFORM:ID', description: "In place of --project: one conversation's own project" },
  { name: 'profile', value: 'PROJECT', description: 'What a new --scope starts as a copy of', complete: 'project' },
  {
    name: 'passphrase-file',
    value: 'FILE',
    description: 'Read the passphrase from a file',
    environment: 'TVAULT_PASSPHRASE_FILE',
    complete: 'file',
  },
  { name: 'no-agent', description: 'Do not use the unlock agent', environment: 'TVAULT_NO_AGENT' },
  { name: 'json', description: 'Print results and errors as JSON' },
  { name: 'help', short: 'h', description: 'Show help' },
] as const satisfies readonly OptionSpec[];

export const GLOBAL_OPTIONS: readonly OptionSpec[] = GLOBALS;
export type GlobalOption = (typeof GLOBALS)[number];

export const SECRET_NAME: ArgumentSpec = { name: 'NAME', description: "The secret's name", complete: 'secret' };

export const SELECTORS = [
  {
    name: 'only',
    value: 'A,B,NEW=OLD',
    description: 'Select these secrets; NEW=OLD renames one',
    repeatable: true,
    complete: 'secrets',
  },
  {
    name: 'prefix',
    value: 'PREFIX',
    description: 'Select the secrets whose names start so',
    repeatable: true,
    complete: 'secret',
  },
  { name: 'strip-prefix', description: "Drop the prefix from the variables' names" },
] as const satisfies readonly OptionSpec[];

export const YES = {
  name: 'yes',
  short: 'y',
  description: 'Do not ask for confirmation',
} as const satisfies OptionSpec;

export const FORCE = {
  name: 'force',
  description: 'Replace the output file even if that loses something',
} as const satisfies OptionSpec;

export const timeRange = (what: string): (OptionSpec & { name: 'since' | 'until'; value: string })[] => [
  { name: 'since', value: 'TIME', description: `${what} at or after this: 2h, 7d, 2027-01-31 or RFC 3339` },
  { name: 'until', value: 'TIME', description: `${what} at or before this` },
];

export const EXPANSION = [
  { name: 'expand', description: 'Expand ${NAME}, as Docker Compose does', conflicts: ['no-expand'] },
  { name: 'no-expand', description: 'Keep ${NAME} and backslashes as typed, as the dotenv package does' },
  { name: 'unescape', description: 'Read \\t, \\" and the like in quotes as escapes', conflicts: ['no-unescape'] },
  { name: 'no-unescape', description: 'Keep those backslashes as typed' },
] as const satisfies readonly OptionSpec[];

export const IDENTITY = {
  name: 'identity',
  value: 'NAME',
  description: 'The identity that opens the sealed file, in place of TVAULT_IDENTITY_KEY',
} as const satisfies OptionSpec;

export const HANDLE_LIMITS = [
  { name: 'handle-ttl', value: 'DURATION', description: 'A handle expires after this long, such as 10m' },
  { name: 'handle-uses', value: 'N', description: 'A handle is good for this many requests' },
] as const satisfies readonly OptionSpec[];

export const EGRESS = [
  {
    name: 'egress',
    value: 'MODE',
    description: "With listed, the broker reaches only the secrets' hosts and --allow-host",
    choices: ['any', 'listed'],
  },
  { name: 'allow-host', value: 'HOST', description: 'Also allow this host; no value is sent there', repeatable: true },
  {
    name: 'tunnel',
    value: 'HOST',
    description: 'Pass this host through untouched, for pinned or HTTP/2-only clients',
    repeatable: true,
  },
] as const satisfies readonly OptionSpec[];

export const EXPOSURE_FLAGS = [
  {
    name: 'description',
    short: 'd',
    value: 'TEXT',
    mayBeSecret: true,
    description: 'What it is for; readable without the passphrase',
  },
  { name: 'plain', description: 'Not secret: leave it visible in output', conflicts: ['secret', 'use-only'] },
  { name: 'secret', description: 'Hide it in output', conflicts: ['use-only'] },
  { name: 'use-only', description: 'Hide it in output, and never reveal it' },
] as const satisfies readonly OptionSpec[];

export const SIDES = [
  {
    name: 'ours',
    value: 'NAME',
    description: 'Where both changed this one, keep yours',
    repeatable: true,
    complete: 'secret',
  },
  {
    name: 'theirs',
    value: 'NAME',
    description: 'Where both changed this one, take the other',
    repeatable: true,
    complete: 'secret',
  },
] as const satisfies readonly OptionSpec[];
