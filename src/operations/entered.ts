// Values that a person enters, or logs in for, at somebody else's request.
import { changedRules } from '../broker/rules.js';
import { TvaultError } from '../errors.js';
import type { Contents } from '../vault/contents.js';
import { type Exposure, isStricter, type Rules, rulesOf } from '../vault/records.js';
import { requireInert } from './code-names.js';
import type { Context } from './context.js';
import { isRevealable, protectionAsked } from './exposure.js';
import { addFile } from './files.js';
import { findSecret, predecessorOf } from './lookup.js';
import { requireKeysAllowed } from './policy.js';
import { storeVersion } from './secrets.js';
import { checkDescription, checkName } from './validate.js';

const MAX_NAMES = 20;

export interface Asking {
  readonly names: readonly string[];
  readonly why?: string;
  /** For the names that are new. */
  readonly hosts?: readonly string[];
}

/** What will become of a value, as the person is told. */
export interface Prospect extends Rules {
  readonly name: string;
  /** The exposure of the secret that it replaces. */
  readonly replaces?: Exposure;
  /** Set unless the person may choose. */
  readonly exposure?: Exposure;
}

export interface Entered extends Omit<Asking, 'names'> {
  readonly values: readonly (readonly [name: string, value: string])[];
  readonly file?: { readonly name: string; readonly content: string };
  readonly exposure: Exposure;
  /** What the person was told. The asker could have changed the vault since, so that the value goes elsewhere. */
  readonly seen: string;
}

export function prospectsOf(contents: Contents, project: string, { names, hosts }: Asking): Prospect[] {
  return names.map((name) => {
    const previous = predecessorOf(contents, project, name);
    if (!previous) return hosts ? { name, exposure: 'brokered', ...changedRules(name, { hosts }) } : { name };
    const exposure = isRevealable(previous.exposure) ? undefined : previous.exposure;
    return { name, replaces: previous.exposure, exposure, ...rulesOf(previous) };
  });
}

/** Empty if every name is new. */
export const seenOf = (prospects: readonly Prospect[]): string =>
  prospects.flatMap((prospect) => (prospect.replaces ? JSON.stringify(prospect) : [])).join();

/** Refuses now what could not be stored later. */
export function askForValues(context: Context, asking: Asking): Prospect[] {
  const { contents, project, policy } = context;
  if (asking.names.length > MAX_NAMES)
    throw new TvaultError('usage', `One link can ask for ${MAX_NAMES} secrets.`, 'Ask for the rest with another.');
  requireKeysAllowed(policy, asking.names.map(checkName));
  checkDescription('the request', asking.why ?? '');
  if (asking.hosts) changedRules('', { hosts: asking.hosts });
  for (const name of asking.names) {
    context.touch(project, name);
    if (policy) requireInert(name, '/', 'an MCP client');
  }
  return prospectsOf(contents, project, asking);
}

/** All or nothing. It never loosens what it replaces. Returns the names. */
export function storeEntered(context: Context, { values, file, exposure, seen, why, hosts }: Entered): string[] {
  const { contents, project } = context;
  const names = values.map(([name]) => checkName(name));
  const prospects = prospectsOf(contents, project, { names, hosts });
  if (seenOf(prospects) !== seen)
    throw new TvaultError(
      'exists',
      'What this replaces is not what the page said.',
      'Check what it says now, then try again.',
      names,
    );
  for (const [index, [name, value]] of values.entries()) {
    const { replaces = 'plain', ...prospect } = prospects[index]!;
    const chosen = prospect.exposure ?? (isStricter(replaces, exposure) ? replaces : exposure);
    const description = findSecret(contents, project, name)?.record.description ? undefined : why;
    storeVersion(
      context,
      { name, value, description },
      protectionAsked(name, value, { ...prospect, exposure: chosen }),
    );
  }
  return file ? [...names, addFile(context, { ...file, exposure: 'use-only' }).name] : names;
}
