import { readFileSync } from 'node:fs';
import { codingAgent } from '../integrations/recognize.js';
import { ALL_PERMISSIONS, type Caller } from '../operations/gate/caller.js';
import { readCatalog } from '../operations/gate/locked.js';
import { titleOf } from '../operations/items/lookup.js';
import { INSIDE_RUN } from '../run/environment.js';
import type { Contents } from '../vault/contents.js';
import { isScope } from '../vault/records.js';
import type { Invocation } from './invocation.js';

/** Whoever runs the command line, named after the program that called it, where the system says. */
export function cliCaller(): Caller {
  let client: string | undefined;
  try {
    client = readFileSync(`/proc/${process.ppid}/comm`, 'utf8').trim();
  } catch {
    // Only Linux has that file.
  }
  const [agent, run] = [codingAgent(), /^[\da-f]{12}$/.exec(process.env[INSIDE_RUN] ?? '')?.[0]];
  // What these are shown ends up with a model, or gets round the run's own selection and redaction.
  const rights = ALL_PERMISSIONS.rights.filter((right) => right !== 'see' || (agent ?? run) === undefined);
  return { name: { front_end: 'cli', client, agent, run }, permissions: { rights } };
}

let ofSandbox: Contents | undefined;

/** Inside a sandbox, the run's own secrets stand for the vault. */
export const useCatalog = (contents: Contents): void => void (ofSandbox = contents);

export const catalogOf = ({ folder }: Invocation): Contents => ofSandbox ?? readCatalog(folder, cliCaller());

/** The vault is read only for a scope, and again only for one that is new. */
export function projectTitles(invocation: Invocation): (project: string) => string {
  const titles = new Map<string, string>();
  return (project) =>
    isScope(project) ? titles.getOrInsertComputed(project, () => titleOf(catalogOf(invocation), project)) : project;
}
