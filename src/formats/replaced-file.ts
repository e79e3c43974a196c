// What a file holds that an export is about to replace, in terms that can be looked up in the vault.
import { looksLikeSetting } from '../guess/index.js';
import { readingsOf } from './env-files.js';

export interface ReplacedFile {
  readonly path: string;
  readonly text: string;
  /** Each variable with its value in every reading. Absent if it is no .env or JSON file. */
  readonly variables?: [name: string, readings: string[]][];
}

const COMMENTED_OUT = /^[ \t]*#+[ \t]*(?:export )?([A-Za-z_]\w*)=["']?([^\s"']+)/gm;

export function readReplacedFile(path: string, text: string, environment: ReadonlyMap<string, string>): ReplacedFile {
  // People keep an old key in a comment.
  const commented = [...text.matchAll(COMMENTED_OUT)].filter(([, name, value]) => !looksLikeSetting(name!, value!));
  const kept = commented.map(([, name, value]): [string, string[]] => [name!, [value!]]);
  try {
    return { path, text, variables: [...readingsOf([[path, text]], { environment }), ...kept] };
  } catch {
    return { path, text };
  }
}
