import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseHost } from '../broker/hosts.js';
import { errors, tvault, type TvaultError } from '../errors.js';
import { readText } from '../formats/text.js';
import { didYouMean, matchesGlob } from '../names.js';
import { NO_POLICY, type Policy } from '../operations/gate/policy.js';
import { checkFolder } from '../vault/folder.js';

export const policyPath = (folder: string): string => join(folder, 'mcp-policy.yaml');

type Field = readonly [expected: string, fits: (value: unknown) => boolean];

const listOf =
  (fits: (item: unknown) => boolean) =>
  (value: unknown): boolean =>
    Array.isArray(value) && value.every(fits);

const GLOB = /^(?:[\w.*?/-]|\[[!^]?(?:\w-\w|[\w.])+\])+$/;
const GLOBS: Field = [
  'a list of names or globs, such as ["DB_*"]',
  listOf((item) => typeof item === 'string' && GLOB.test(item)),
];
const BOOLEAN: Field = ['true or false', (value) => typeof value === 'boolean'];
const isWords = (value: unknown): boolean =>
  listOf((word) => typeof word === 'string' && !/\s/.test(word))(value) && (value as string[]).length > 0;

function isHost(item: unknown): boolean {
  try {
    return typeof item === 'string' && !!parseHost(item);
  } catch {
    return false;
  }
}

const REQUIRED: Record<string, Field> = {
  access_mode: [
    'read-only, read-write or full',
    (value) => ['read-only', 'read-write', 'full'].includes(value as string),
  ],
  allow_exec: BOOLEAN,
  redact_output: BOOLEAN,
  projects_allow: GLOBS,
  projects_deny: GLOBS,
  secrets_allow: GLOBS,
  secrets_deny: GLOBS,
  max_reads_per_session: ['a whole number, 0 or more', (value) => Number.isInteger(value) && (value as number) >= 0],
};

const FIELDS: Record<string, Field> = {
  ...REQUIRED,
  secrets_use_only: GLOBS,
  secrets_keep: GLOBS,
  sandbox: ['bwrap or host', (value) => value === 'bwrap' || value === 'host'],
  allow_http: BOOLEAN,
  hosts_allow: ['a list of hosts, such as [registry.example.com]', listOf(isHost)],
  commands_allow: [
    'a list of lists of single words, such as [[npm, test]]; quote a word such as "true"',
    listOf(isWords),
  ],
};

/** A file that is not exactly right is an error: guessing could allow what was meant to be denied. */
export async function readPolicy(folder: string): Promise<Policy> {
  const path = policyPath(folder);
  if (!checkFolder(folder) || !existsSync(path)) return NO_POLICY;
  const invalid = (problem: string): TvaultError => errors.invalid_input(`${path}: ${problem}`, tvault`docs mcp`);
  const { parse } = await import('yaml');
  const text = readText(path, path, 1024 * 1024);
  let parsed: unknown;
  try {
    parsed = parse(text, { logLevel: 'error' }) ?? {};
  } catch (error) {
    const { code, linePos } = error as { code?: string; linePos?: { line: number }[] };
    const cause =
      code === 'DUPLICATE_KEY' ? 'A field is given twice.' : 'Indent with spaces, and quote a glob that starts with *.';
    throw invalid(`this is not valid YAML${linePos ? `, at line ${linePos[0]?.line}` : ''}. ${cause}`);
  }
  if (typeof parsed !== 'object' || Array.isArray(parsed)) throw invalid('this is not a mapping of fields.');

  // A list with every item commented out is an empty one.
  const fields = new Map(
    Object.entries(parsed as object).map(([name, value]: [string, unknown]) => [name, value ?? []]),
  );
  for (const [name, value] of fields) {
    if (!Object.hasOwn(FIELDS, name))
      throw invalid(`the field ${name} is unknown.${didYouMean(name, Object.keys(FIELDS))}`);
    const [expected, fits] = FIELDS[name]!;
    if (!fits(value)) throw invalid(`${name} must be ${expected}.`);
  }
  const missing = Object.keys(REQUIRED).filter((name) => !fields.has(name));
  if (missing.length > 0) throw invalid(`${missing.join(', ')} must be given.`);
  return Object.fromEntries(fields) as unknown as Policy;
}

/** `projects` is the current one, then those that it inherits from. */
export const startingPolicy = (
  projects: readonly string[],
): string => `# What \`tvault mcp\` lets a model do. It is read when the server starts; \`tvault docs mcp\` has the details.

# read-only, read-write (also store, delete, import, export and seal), or full (also allow_exec).
access_mode: full

# Run commands with secrets. Without a sandbox, a model that may run any command can still get a value out on purpose.
allow_exec: true
redact_output: true

# Globs. Deny wins, and an empty allow list allows nothing. What is inherited from a project not listed is denied.
projects_allow: ${JSON.stringify(projects)}
projects_deny: []
secrets_allow: ["*"]
secrets_deny: []

# How often vault_get_secret may show a value.
max_reads_per_session: 0

# Usable in a command, but never shown, exported or sealed.
secrets_use_only: ["*"]

# Never replaced, rolled back or deleted by a model. It can still add secrets, and change plain settings.
secrets_keep: ["*"]

# Run them in bubblewrap (Linux): no sight of the vault, and no network but the brokered secrets' hosts and these.
# sandbox: bwrap
# hosts_allow: [packages.example.com]

# Let vault_http_request call the hosts that brokered secrets list. It needs no right to run commands.
# allow_http: true

# Allow only simple commands that start with these words, run without a shell.
# commands_allow:
#   - [npm, test]
`;

/** An existing policy's text, so that it allows these projects too and keeps secrets, unless it says otherwise. */
export async function extendedPolicy(text: string, policy: Policy, projects: readonly string[]): Promise<string> {
  const missing = projects.filter((name) => !policy.projects_allow.some((glob) => matchesGlob(glob, name)));
  const keeps = policy.secrets_keep ? '' : `${text.endsWith('\n') ? '' : '\n'}secrets_keep: ["*"]\n`;
  if (missing.length === 0) return text + keeps;
  const document = (await import('yaml')).parseDocument(text + keeps);
  if (policy.projects_allow.length === 0) document.set('projects_allow', missing);
  else for (const name of missing) document.addIn(['projects_allow'], name);
  return document.toString({ flowCollectionPadding: false, lineWidth: 0 });
}
