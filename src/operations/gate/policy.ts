// What an MCP client may do. Everything that is not allowed is denied.
import { errors, ledBy, type Subject, tvault, type TvaultError } from '../../errors.js';
import { matchesGlob } from '../../names.js';
import type { Visibility } from '../../vault/contents.js';
import type { Exposure } from '../../vault/records.js';

export interface Policy {
  readonly access_mode: 'read-only' | 'read-write' | 'full';
  readonly allow_exec: boolean;
  readonly redact_output: boolean;
  readonly projects_allow: readonly string[];
  readonly projects_deny: readonly string[];
  readonly secrets_allow: readonly string[];
  readonly secrets_deny: readonly string[];
  readonly max_reads_per_session: number;
  readonly secrets_use_only?: readonly string[];
  readonly secrets_keep?: readonly string[];
  readonly commands_allow?: readonly (readonly string[])[];
  readonly sandbox?: 'host' | 'bwrap';
  readonly allow_http?: boolean;
  readonly hosts_allow?: readonly string[];
  /** There is no policy file. */
  readonly is_default?: true;
}

export const NO_POLICY: Policy = {
  access_mode: 'read-only',
  allow_exec: false,
  redact_output: true,
  projects_allow: ['*'],
  projects_deny: [],
  secrets_allow: [],
  secrets_deny: [],
  max_reads_per_session: 0,
  is_default: true,
};

/** It names no key: a denied key shows nowhere. */
export function policyDenies(policy: Policy, what: string, subject?: Subject): TvaultError {
  if (policy.is_default) {
    return errors.denied(
      `There is no MCP policy, so ${what} is denied.`,
      'Ask your human to run `tvault mcp init` and restart this server.',
      subject,
    );
  }
  return errors.denied(
    `The MCP policy denies ${what}.`,
    'Only your human can change mcp-policy.yaml in the vault folder.',
    subject,
  );
}

const fitsAny = (patterns: readonly string[] = [], name: string): boolean =>
  patterns.some((pattern) => matchesGlob(pattern, name));

export const visibilityUnder = (policy: Policy): Visibility => ({
  project: (name) => fitsAny(policy.projects_allow, name) && !fitsAny(policy.projects_deny, name),
  secret: (name) => fitsAny(policy.secrets_allow, name) && !fitsAny(policy.secrets_deny, name),
});

/** A server that is started for a scope reaches no other project. */
export const narrowedTo = (policy: Policy, project: string): Policy => ({
  ...policy,
  projects_allow: fitsAny(policy.projects_allow, project) ? [project] : [],
});

export const isUseOnlyUnder = (policy: Policy | undefined, name: string): boolean =>
  fitsAny(policy?.secrets_use_only, name);

export const exposureUnder = (policy: Policy | undefined, name: string, exposure: Exposure): Exposure =>
  exposure === 'secret' && isUseOnlyUnder(policy, name) ? 'use-only' : exposure;

/** Denied or use-only by name, and not merely with everything else. Then even a plain value is hidden. */
export const isSingledOut = ({ secrets_deny, secrets_use_only = [] }: Policy, name: string): boolean =>
  fitsAny(
    [...secrets_deny, ...secrets_use_only].filter((pattern) => pattern !== '*'),
    name,
  );

/** Whether it exists or not, so that the answer tells nothing. */
export function requireKeysAllowed(policy: Policy | undefined, names: readonly string[]): void {
  if (!policy || names.every((name) => visibilityUnder(policy).secret(name))) return;
  throw policyDenies(policy, 'this key', { names });
}

/** For a secret that is about to be replaced or deleted. A setting is no loss. */
export function requireNotKept(policy: Policy | undefined, record?: { name: string; exposure: Exposure }): void {
  if (!record || record.exposure === 'plain' || !fitsAny(policy?.secrets_keep, record.name)) return;
  const hint = ledBy('To have your human enter a new value', tvault`request ${record.name}`);
  throw errors.denied(`The MCP policy keeps ${record.name} from being replaced or deleted.`, hint, {
    names: [record.name],
  });
}

const WORD = /(?:'[^']*'|"(?:[^"\\$`]|\\["\\$`]|\\(?=[^\n"\\$`]))*"|\\[^\n]|[^\s'"\\;&|<>()$`])+/y;

/** Under `commands_allow`, a command runs without a shell, so it must be one simple command. */
export function simpleCommandWords(policy: Policy, text: string): string[] {
  const words: string[] = [];
  for (let rest = text.trim(); rest !== ''; rest = rest.slice(WORD.lastIndex).replace(/^[ \t]+/, '')) {
    WORD.lastIndex = 0;
    const word = WORD.exec(rest)?.[0];
    if (word === undefined) throw policyDenies(policy, 'shell syntax; give one simple command');
    words.push(
      word.replace(
        /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs,
        (_, single?: string, double?: string, escaped?: string) =>
          single ?? escaped ?? double!.replace(/\\(["\\$`])/g, '$1'),
      ),
    );
  }
  return words;
}

export function requireRunAllowed(
  policy: Policy,
  run: { argv: readonly string[]; mode: string; redact: boolean },
): void {
  const { commands_allow: allowed, sandbox = 'host' } = policy;
  if (!run.redact || run.mode !== sandbox) throw policyDenies(policy, 'a run without its redaction or its sandbox');
  if (!allowed || allowed.some((leading) => leading.every((word, index) => run.argv[index] === word))) return;
  const starts = allowed.map((leading) => `\`${leading.join(' ')}\``);
  throw policyDenies(policy, `commands that do not start with ${starts.join(' or ')}`);
}
