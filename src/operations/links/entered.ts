// A link lets a person enter a value, or log in for one, at somebody else's request. This file tells what storing it
// would do, and stores it only if that still holds.
import { changedRules, commonRules } from '../../broker/rules.js';
import { errors } from '../../errors.js';
import type { Contents } from '../../vault/contents.js';
import { type Exposure, isStricter, type Rules, rulesOf } from '../../vault/records.js';
import { rulesFor, serviceNamed } from '../../providers/index.js';
import type { Context } from '../context.js';
import { requireKeysAllowed } from '../gate/policy.js';
import { addFile } from '../items/changes.js';
import { requireInert } from '../items/code-names.js';
import { checkDescription } from '../items/descriptions.js';
import { isRevealable, protectionAsked } from '../items/exposure.js';
import { findItem, predecessorOf } from '../items/lookup.js';
import { storeVersion } from '../items/store.js';
import { checkName } from '../items/validate.js';
import { type Issuer, keepLogin, type Tokens } from './logins.js';

const MAX_NAMES = 20;

export interface Asking {
  readonly names: readonly string[];
  readonly why?: string;
  /** For the names that are new. */
  readonly hosts?: readonly string[];
  /** A login puts one token under all the names, and may make a credential file. */
  readonly login?: { readonly file?: string };
}

/** What will become of a value, as the person is told. */
export interface Preview extends Rules {
  readonly name: string;
  /** The exposure of the secret that it replaces. */
  readonly replaces?: Exposure;
  /** Set unless the person may choose. */
  readonly exposure?: Exposure;
  /** For a new name that is a known service's: the rules that the person is offered. */
  readonly proposed?: Rules;
}

export interface Entered extends Omit<Asking, 'names'> {
  readonly values: readonly (readonly [name: string, value: string])[];
  /** Of the login's file, in base64. */
  readonly content?: string;
  /** Of the login's token, which all the values are. */
  readonly issued?: { readonly by: Issuer; readonly tokens: Tokens };
  readonly exposure: Exposure;
  /** The names whose proposed rules the person has accepted. */
  readonly accepted?: readonly string[];
  /** What the person was told. The asker could have changed the vault since, so that the value goes elsewhere. */
  readonly seen: string;
}

export function previewsOf(contents: Contents, project: string, { names, hosts, login }: Asking): Preview[] {
  const previews = names.map((name): Preview => {
    const previous = predecessorOf(contents, project, name);
    const service = login ? undefined : serviceNamed(name);
    if (!previous)
      return hosts
        ? { name, exposure: 'brokered', ...changedRules(name, { hosts }) }
        : { name, proposed: service && rulesFor(service) };
    const exposure = isRevealable(previous.exposure) ? undefined : previous.exposure;
    return { name, replaces: previous.exposure, exposure, ...rulesOf(previous) };
  });
  if (!login) return previews;
  // A token that is brokered under one name must not be handed out under another.
  const brokered: Rules[] = previews.filter(({ exposure }) => exposure === 'brokered');
  const kept = previews.filter(({ replaces }) => replaces === 'brokered');
  const shared =
    brokered.length > 0
      ? ({
          exposure: 'brokered',
          ...rulesOf((kept.length > 0 ? (kept as Rules[]) : brokered).reduce(commonRules)),
        } as const)
      : {};
  const file =
    login.file === undefined
      ? []
      : [{ name: login.file, replaces: findItem(contents, project, login.file, 'file')?.record.exposure }];
  return [...previews.map((preview) => ({ ...preview, ...shared })), ...file];
}

/** Empty if every name is new. */
export const seenOf = (previews: readonly Preview[]): string =>
  previews.flatMap((preview) => (preview.replaces ? JSON.stringify(preview) : [])).join();

/** For an asker who gave hosts that some name will not get. */
export function hostsIgnoredFor({ hosts }: Asking, previews: readonly Preview[]): string | undefined {
  const names = previews.flatMap(({ name, replaces }) => (hosts && replaces ? name : []));
  return names.length > 0
    ? `The hosts do not apply to ${names.join(', ')}: a secret that exists keeps its rules.`
    : undefined;
}

/** Refuses now what could not be stored later. */
export function askForValues(context: Context, asking: Asking): Preview[] {
  const { contents, project, policy } = context;
  if (asking.names.length > MAX_NAMES)
    throw errors.usage(`One link can ask for ${MAX_NAMES} secrets.`, 'Ask for the rest with another.');
  requireKeysAllowed(policy, asking.names.map(checkName));
  checkDescription(context, 'the request', asking.why);
  if (asking.hosts) changedRules('', { hosts: asking.hosts });
  for (const name of asking.names) {
    context.touch(project, name);
    if (findItem(contents, project, name)?.record.ref)
      throw errors.denied(`${name} is a reference, which a link cannot change.`, 'Change it at its source.', {
        names: [name],
      });
    if (policy) requireInert(name, '/', 'an MCP client');
  }
  return previewsOf(contents, project, asking);
}

/** All or nothing. It never loosens what it replaces. Returns the names. */
export function storeEntered(
  context: Context,
  { values, login, content, issued, exposure, seen, why, hosts, accepted }: Entered,
): string[] {
  const { contents, project } = context;
  const names = values.map(([name]) => checkName(name));
  const previews = previewsOf(contents, project, { names, hosts, login });
  if (seenOf(previews) !== seen)
    throw errors.exists('What this replaces is not what the page said.', 'Check what it says now, then try again.', {
      names,
    });
  const lasting = issued && keepLogin(context, issued.by, issued.tokens);
  for (const [index, [name, value]] of values.entries()) {
    const { replaces = 'plain', proposed, ...told } = previews[index]!;
    const preview = proposed && accepted?.includes(name) ? { ...proposed, exposure: 'brokered' as const } : told;
    const chosen = preview.exposure ?? (isStricter(replaces, exposure) ? replaces : exposure);
    // The person cannot change the reason, so one that quotes the value is left out.
    const description =
      findItem(contents, project, name)?.record.description || values.some(([, each]) => why?.includes(each.trim()))
        ? undefined
        : why;
    storeVersion(
      context,
      { kind: 'value', name, content: value, description, ...lasting },
      protectionAsked(name, value, { ...preview, exposure: chosen }),
    );
  }
  if (login?.file === undefined || content === undefined) return names;
  return [...names, addFile(context, { name: login.file, content, description: why, exposure: 'use-only' }).name];
}
