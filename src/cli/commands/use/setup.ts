import { lstatSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { errors } from '../../../errors.js';
import { replaceText, textAt } from '../../../formats/settings-file.js';
import { AGENTS, SET_UP_AGENTS } from '../../../integrations/index.js';
import { extendedPolicy, policyPath, readPolicy, startingPolicy } from '../../../mcp/policy-file.js';
import { lineageOf } from '../../../operations/items/lookup.js';
import { isInside } from '../../../system/files.js';
import { catalogOf } from '../../caller.js';
import { requireConsent } from '../../input/consent.js';
import type { Call, Invocation } from '../../invocation.js';
import { asLines, print, printable, printJson } from '../../output.js';
import { agentsInUse, changesFor, type FileChange, here, partsOf, type SetUpAgent } from '../../setup/parts.js';

type Change = Omit<FileChange, 'parts'> & { readonly owner: string; readonly parts: readonly string[] };

export async function setup(invocation: Call<'setup'>): Promise<void> {
  const isRemoving = invocation.has('remove');
  // In the home folder, a project's files are the global ones.
  const isGlobal = invocation.has('global') || here().folder === here().home;
  const agents = agentsFor(invocation, isRemoving);
  const changes: Change[] = [
    ...agents.flatMap((name) =>
      changesFor(partsOf(invocation, name, isGlobal), isRemoving).map((change) => ({
        ...change,
        owner: AGENTS[name].title,
      })),
    ),
    ...(isRemoving ? [] : await policyChanges(invocation, isGlobal)),
  ];
  if (!invocation.json) print(asLines(linesOf(changes, isRemoving)));
  if (changes.length > 0 && !invocation.has('yes')) await requireConsent(invocation, 'Make these changes?');
  for (const { path, before, after } of changes) {
    if (after === undefined) removeWithEmptyFolders(path);
    else replaceText(path, before, after);
  }
  const next = isRemoving ? [] : agents.flatMap((name) => AGENTS[name].setup!.nextStep ?? []);
  if (invocation.json) return printJson({ agents, changed: changes.map(({ path, parts }) => ({ path, parts })), next });
  if (changes.length === 0)
    return invocation.note(isRemoving ? 'There is nothing to remove.' : 'All is set up already.');
  if (isRemoving) return invocation.note('Removed. The MCP policy stays, since other agents may use it.');
  invocation.note('Done. Run `tvault unlock`, and start the agent again. `tvault doctor` says what is enforced.');
  if (!isGlobal) invocation.note("The hooks and the server have this machine's paths, so do not commit them.");
  for (const step of next) invocation.note(step);
}

function agentsFor(invocation: Invocation, isRemoving: boolean): readonly SetUpAgent[] {
  if (invocation.args.length > 0) return [...new Set(invocation.args as SetUpAgent[])];
  const found = isRemoving ? SET_UP_AGENTS : agentsInUse();
  if (found.length > 0) return found;
  throw errors.not_found(
    `No coding agent was found. tvault can set up ${SET_UP_AGENTS.join(', ')}.`,
    'tvault setup claude',
  );
}

async function policyChanges(invocation: Invocation, isGlobal: boolean): Promise<Change[]> {
  const { folder, project, projectFlag } = invocation;
  const lineage = lineageOf(catalogOf(invocation), project);
  const path = policyPath(folder);
  const before = textAt(path);
  // A policy that somebody has narrowed gains only the project at hand.
  const projects = isGlobal && projectFlag === undefined && before === undefined ? ['*'] : lineage;
  const after =
    before === undefined ? startingPolicy(projects) : await extendedPolicy(before, await readPolicy(folder), projects);
  const allowed = projects[0] === '*' ? 'every project' : `project ${project}`;
  return after === before
    ? []
    : [{ owner: 'The MCP policy', path, before, after, parts: [`${allowed}, and no replacing of secrets`] }];
}

function linesOf(changes: readonly Change[], isRemoving: boolean): string[] {
  const { home, folder } = here();
  const short = (path: string): string =>
    isInside(folder, path) && folder !== home
      ? relative(folder, path)
      : isInside(home, path)
        ? `~/${relative(home, path)}`
        : path;
  return [...Map.groupBy(changes, ({ owner }) => owner)].flatMap(([owner, own]) => [
    owner,
    ...own.map(({ path, parts, before, after }) => {
      const verb = before === undefined ? 'create' : after === undefined ? 'delete' : 'change';
      return `  ${verb} ${printable(short(path))}: ${isRemoving ? 'remove' : 'add'} ${parts.join(' and ')}`;
    }),
  ]);
}

function removeWithEmptyFolders(path: string): void {
  rmSync(path);
  const { home, folder } = here();
  for (
    let above = dirname(path);
    above !== home && above !== folder && lstatSync(above).isDirectory() && readdirSync(above).length === 0;
    above = dirname(above)
  )
    rmdirSync(above);
}
