// Reads env files for an import. It runs in the caller's process, where the files are.
import type { Assignment } from '../../formats/dotenv.js';
import { type EnvFiles, readEnvFiles, type ReadOptions } from '../../formats/env-files.js';
import { hasPlaceholder } from '../../formats/placeholders.js';
import type { Problem } from '../../formats/problems.js';
import { inShell } from '../../remedies.js';
import { NAME_PATTERN } from '../../vault/records.js';
import { type Policy, visibilityUnder } from '../gate/policy.js';
import { NAME_RULE, problemWithValue } from '../items/validate.js';
import type { ImportEntry } from './import.js';

export interface Importable extends EnvFiles {
  readonly entries: ImportEntry[];
  /** The names whose values are only placeholders for what the vault has. */
  readonly references: string[];
  /** How many the policy denies, with those that are built from a denied one. They are in nothing else, errors included. */
  readonly deniedCount: number;
}

export function readImportable(files: readonly string[], options: ReadOptions, policy?: Policy): Importable {
  const mayName = policy ? visibilityUnder(policy).secret : (): boolean => true;
  const mayImport = ({ name, uses = [] }: Assignment): boolean => mayName(name) && uses.every(mayName);
  const check: ReadOptions['check'] = (assignment, problems) => {
    const problem = mayImport(assignment) && problemWith(assignment);
    if (problem) problems.add(assignment, problem);
  };
  const { values, overridden } = readEnvFiles(files, { ...options, mayName, check });
  const entries: ImportEntry[] = [];
  const references: string[] = [];
  for (const { name, value, uses } of [...values.values()].filter(mayImport)) {
    if (hasPlaceholder(value)) references.push(name);
    else if ([name, ...(uses ?? [])].some((each) => values.get(each)?.file.endsWith('.local')))
      entries.push([name, value, { uses, local: true }]);
    else entries.push(uses?.length ? [name, value, { uses }] : [name, value]);
  }
  const deniedCount = values.size - entries.length - references.length;
  return { values, overridden: overridden.filter(mayImport), entries, references, deniedCount };
}

function problemWith({ name, value }: Assignment): Problem | undefined {
  if (!NAME_PATTERN.test(name)) return { what: `that ${NAME_RULE}`, remedy: 'Use a name such as STRIPE_KEY.' };
  const problem = /^encrypted:[A-Za-z0-9+/=]{100,}$/.test(value)
    ? { what: 'is encrypted by dotenvx', remedy: inShell('dotenvx get | tvault import -') }
    : problemWithValue(value);
  return problem && { ...problem, name };
}
