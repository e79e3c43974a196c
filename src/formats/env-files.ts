import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TvaultError } from '../errors.js';
import { type Assignment, parseDotenv } from './dotenv.js';
import { finalValues } from './expand.js';
import { parseFlatJson } from './flat-json.js';
import { readText, STDIN } from './text.js';

const MAX_FILE_BYTES = 16 * 1024 * 1024;

export interface ReadOptions {
  /** With none, a file that starts with `{` or is named *.json is JSON. */
  readonly format?: string;
  readonly expand?: boolean;
  readonly isTemplate?: boolean;
}

export interface EnvFiles {
  /** The last assignment of each name. */
  readonly values: Map<string, Assignment>;
  /** Assignments that a later one in the same file overrides. */
  readonly repeated: Assignment[];
}

/** Later files win. */
export function readEnvFiles(paths: readonly string[], { format, expand, isTemplate }: ReadOptions): EnvFiles {
  const repeated: Assignment[] = [];
  const assignments = paths.flatMap((path) => {
    const file = path === STDIN ? 'standard input' : path;
    const text = readText(path, file, MAX_FILE_BYTES);
    if (text.startsWith('-----BEGIN AGE ENCRYPTED FILE'))
      throw new TvaultError('invalid_input', `${file} is a sealed file.`, 'Give it with --sealed FILE.');
    const isJson = format ? format === 'json' : path.endsWith('.json') || text.trimStart().startsWith('{');
    const inFile = isJson ? parseFlatJson(text, file) : parseDotenv(text, file, { isTemplate });
    const earlier = new Map<string, Assignment>();
    for (const assignment of inFile) {
      const overridden = earlier.get(assignment.name);
      if (overridden && overridden.value !== assignment.value) repeated.push(overridden);
      earlier.set(assignment.name, assignment);
    }
    return inFile;
  });
  return { values: finalValues(assignments, expand), repeated };
}

/** Those of .env, .env.NAME, .env.local and .env.NAME.local that exist. */
export function usualEnvFiles(folder: string, environment?: string): string[] {
  const names =
    environment === undefined
      ? ['.env', '.env.local']
      : ['.env', `.env.${environment}`, '.env.local', `.env.${environment}.local`];
  const existing = [...new Set(names)].filter((name) => existsSync(join(folder, name)));
  // With a mistyped name, the other files alone would pass for that environment.
  const needed = `.env${environment === undefined ? '' : `.${environment}`}`;
  if (existing.includes(needed) || existing.includes(`${needed}.local`))
    return existing.map((name) => join(folder, name));
  throw new TvaultError('not_found', `There is no ${needed} or ${needed}.local here.`, 'tvault import FILE');
}
