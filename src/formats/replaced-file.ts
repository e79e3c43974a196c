// What a file holds that an export is about to replace, in terms that can be looked up in the vault.
import { looksLikeSetting } from '../guess/index.js';
import { hasRandomPart } from '../guess/randomness.js';
import { parseEnvFiles, readingsOf } from './env-files.js';

export interface ReplacedFile {
  readonly path: string;
  readonly text: string;
  /** Each variable with its value in every reading. Absent if it is no .env or JSON file. */
  readonly variables?: [name: string, readings: string[]][];
}

const COMMENT = /(?:^|\s)#(.*)/;
const COMMENTED_OUT = /^[#\s]*(?:export )?([A-Za-z_]\w*) *= *["']?([^\s"']+)/;

export function readReplacedFile(path: string, text: string, environment: ReadonlyMap<string, string>): ReplacedFile {
  try {
    const texts = [[path, text]] as const;
    const { overridden } = parseEnvFiles(texts, { expand: false });
    const earlier = overridden.map(({ name, value }): [string, string[]] => [name, [value]]);
    return {
      path,
      text,
      variables: [...readingsOf(texts, { environment }), ...earlier, ...text.split(/\r?\n/).flatMap(keptInComment)],
    };
  } catch {
    return { path, text };
  }
}

/** People keep an old key in a comment. One that has no name goes by its line. */
function keptInComment(line: string, index: number): [string, string[]][] {
  const comment = COMMENT.exec(line)?.[1] ?? '';
  const [, name, value = ''] = COMMENTED_OUT.exec(comment) ?? [];
  if (name !== undefined && !hasRandomPart(name)) return looksLikeSetting(name, value) ? [] : [[name, [value]]];
  const keys = comment
    .split(/[\s"'`]+/)
    .filter((word) => word.length >= 12 && !word.includes('://') && hasRandomPart(word));
  return keys.map((key) => [`the comment on line ${index + 1}`, [key]]);
}
