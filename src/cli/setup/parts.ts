// Puts an agent's parts into its files, or takes them out, as text. Nothing is written here.
import { lstatSync } from 'node:fs';
import { homedir } from 'node:os';
import { isSame, type KeyPath, SettingsFile, textAt } from '../../formats/settings-file.js';
import type { Launcher, Part, Place } from '../../integrations/agent.js';
import { AGENTS, SET_UP_AGENTS } from '../../integrations/index.js';
import { pathsMatching } from '../../system/globs.js';
import { callerEnvironment } from '../../system/launch.js';
import { repositoryAt } from '../../system/worktrees.js';
import type { Invocation } from '../invocation.js';
import { SKILL, SKILL_MARK } from '../manual/skill.js';
import { asShellText, launcherOf, projectOptions } from './launcher.js';

export type SetUpAgent = (typeof SET_UP_AGENTS)[number];

export interface FileChange {
  readonly path: string;
  readonly parts: readonly Part['what'][];
  /** Undefined where there is no file. */
  readonly before?: string;
  readonly after?: string;
}

const OWN_HOOK = /\btvault'? hook [a-z]+$/;

export const here = (): Place => ({ home: homedir(), folder: process.cwd(), environment: callerEnvironment() });

export const agentsInUse = (place = here()): SetUpAgent[] =>
  SET_UP_AGENTS.filter((name) => pathsMatching(AGENTS[name].setup!.signs(place), place).length > 0);

export function partsOf(invocation: Invocation, name: SetUpAgent, isGlobal: boolean): Part[] {
  // For all folders, the server follows each one's own project.
  const project = isGlobal && invocation.projectFlag === undefined ? [] : projectOptions(invocation);
  return AGENTS[name].setup!.parts({
    ...here(),
    isGlobal,
    repository: repositoryAt(process.cwd()),
    server: launcherOf(invocation, ['mcp', ...project]),
    hook: asShellText(launcherOf(invocation, ['hook', name])),
    skill: SKILL,
  });
}

/** Only the files that would differ. */
export function changesFor(parts: readonly Part[], isRemoving: boolean): FileChange[] {
  return [...Map.groupBy(parts, ({ path }) => path)].flatMap(([path, inFile]) => {
    const before = textAt(path);
    const after =
      'text' in inFile[0]! ? wholeFile(before, inFile[0].text, isRemoving) : edited(path, before, inFile, isRemoving);
    return after === before ? [] : { path, parts: [...new Set(inFile.map(({ what }) => what))], before, after };
  });
}

/** A file of that name that the user wrote stays. */
function wholeFile(before: string | undefined, text: string, isRemoving: boolean): string | undefined {
  if (before !== undefined && !before.includes(SKILL_MARK)) return before;
  return isRemoving ? undefined : text;
}

function edited(
  path: string,
  before: string | undefined,
  parts: readonly Part[],
  isRemoving: boolean,
): string | undefined {
  const file = new SettingsFile(path, before);
  for (const part of isRemoving ? parts.toReversed() : parts) (isRemoving ? remove : add)(file, part);
  if (file.text === (before ?? '')) return before;
  // Deleting a link would leave the file behind it as it was.
  return file.isBlank && !lstatSync(path).isSymbolicLink() ? undefined : file.text;
}

function add(file: SettingsFile, part: Part): void {
  if ('hook' in part) {
    const [index = listAt(file, part.at).length] = ownAmong(listAt(file, part.at));
    file.set([...part.at, index], part.hook);
  } else if ('value' in part && file.get(part.at) === undefined) file.set(part.at, part.value);
  else if ('value' in part && isOwnServer(file.get(part.at))) {
    // What the user has added to the entry stays, and so does a scope, which the project would widen.
    const { command, args, env } = part.value as Launcher;
    const isNarrower = listAt(file, [...part.at, 'args']).includes('--scope') && !args.includes('--scope');
    file.set([...part.at, 'command'], command);
    if (!isNarrower) file.set([...part.at, 'args'], args);
    for (const name of ['TVAULT_NODE', 'TVAULT_DIR']) file.set([...part.at, 'env', name], env[name]);
  }
}

/** An entry that the user wrote under the same name does not say where Node is. */
const isOwnServer = (entry: unknown): boolean => /TVAULT_NODE|tvault-win/.test(JSON.stringify(entry));

function remove(file: SettingsFile, part: Part): void {
  if ('hook' in part)
    for (const index of ownAmong(listAt(file, part.at)).reverse()) removeAt(file, [...part.at, index]);
  else if ('value' in part && file.get(part.at) !== undefined) {
    const isLast = Object.keys(file.get([]) as object).length === 1;
    if (part.isRequiredByOthers ? isLast : isOwnServer(file.get(part.at))) removeAt(file, part.at);
  }
}

/** With the tables and lists that would be left empty. */
function removeAt(file: SettingsFile, at: KeyPath): void {
  while (at.length > 1 && Object.keys(file.get(at.slice(0, -1)) as object).length === 1) at = at.slice(0, -1);
  file.set(at, undefined);
}

const listAt = (file: SettingsFile, at: KeyPath): unknown[] => [file.get(at) ?? []].flat();

/** A hook is known by its command, since tvault may have moved. */
function ownAmong(hooks: readonly unknown[]): number[] {
  const isOwn = (hook: unknown): boolean => {
    const { command, hooks: inner } = Object(hook) as { command?: unknown; hooks?: unknown };
    return Array.isArray(inner) ? inner.length === 1 && isOwn(inner[0]) : OWN_HOOK.test(String(command));
  };
  return hooks.flatMap((hook, index) => (isOwn(hook) ? index : []));
}

/** `outdated` is for one that setup would change, as after tvault has moved. */
export function stateOf(part: Part): 'missing' | 'outdated' | 'current' {
  const text = textAt(part.path);
  if ('text' in part)
    return text === undefined ? 'missing' : text.includes(SKILL_MARK) && text !== part.text ? 'outdated' : 'current';
  const file = new SettingsFile(part.path, text);
  const [index] = ownAmong(listAt(file, part.at));
  if ('hook' in part ? index === undefined : file.get(part.at) === undefined) return 'missing';
  const isCurrent =
    'hook' in part ? isSame(file.get([...part.at, index!]), part.hook) : changesFor([part], false).length === 0;
  return isCurrent ? 'current' : 'outdated';
}
