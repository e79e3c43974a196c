// What `run` needs in order to notice a team file that has not been synced, without a key. It lies beside the vault.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { shellWord } from '../formats/quote.js';
import { writeDurably } from '../system/files.js';
import { PROJECT_PATTERN } from '../vault/records.js';

export const TEAM_FILE = 'tvault-secrets.yaml';

interface Note {
  readonly file: string;
  /** The project's name in that file. */
  readonly team: string;
  /** The start of each encrypted text that has been synced, which no other has. */
  readonly seen: readonly string[];
}

const MOST_SEEN = 5000;

const notePath = (folder: string, project: string): string => join(folder, 'synced', `${project}.json`);
const marksIn = (text: string): string[] =>
  text.match(/(?<="value":")[^"]{12}|\S{12}(?=\s+# prettier-ignore\s+secrets:)/g) ?? [];

/** In this folder or one above it, as far as the root of its repository. */
export function teamFileAbove(start: string, name = TEAM_FILE): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsSync(join(folder, name))) return join(folder, name);
    if (dirname(folder) === folder || existsSync(join(folder, '.git'))) return undefined;
  }
}

function noteOf(folder: string, project: string): Note | undefined {
  const path = notePath(folder, project);
  return PROJECT_PATTERN.test(project) && existsSync(path)
    ? (JSON.parse(readFileSync(path, 'utf8')) as Note)
    : undefined;
}

/** `texts` are the file as it was read and as it was written. An older copy, as on another branch, is then no news. */
export function noteSynced(
  folder: string,
  project: string,
  path: string,
  team: string,
  texts: readonly string[],
): void {
  const marks = new Set(texts.flatMap(marksIn));
  const before = noteOf(folder, project);
  const seen = [...marks.union(new Set(before?.seen))].slice(0, marks.size + MOST_SEEN);
  if (before?.file === basename(path) && seen.length === before.seen.length && marks.isSubsetOf(new Set(before.seen)))
    return;
  mkdirSync(join(folder, 'synced'), { recursive: true, mode: 0o700 });
  writeDurably(notePath(folder, project), JSON.stringify({ file: basename(path), team, seen } satisfies Note));
}

/** What the project is called in a file of that name, if it has been synced with one. */
export function teamOf(folder: string, project: string, path: string): string | undefined {
  const note = noteOf(folder, project);
  return note?.file === basename(path) ? note.team : undefined;
}

/** One line for `run`, if there is something to say. */
export function teamNotice(folder: string, project: string): string | undefined {
  try {
    const note = noteOf(folder, project);
    const path = teamFileAbove(process.cwd(), note?.file);
    if (path === undefined) return undefined;
    const text = readFileSync(path, 'utf8');
    const command = note && note.file !== TEAM_FILE ? `tvault sync ${shellWord(note.file)}` : 'tvault sync';
    if (note)
      return new Set(marksIn(text)).isSubsetOf(new Set(note.seen))
        ? undefined
        : `${note.file} has changes that you have not synced. Next: ${command}`;
    if (noteOf(folder, /^project: (\S+)/m.exec(text)?.[1] ?? '')) return undefined;
    return `this project's secrets are in ${TEAM_FILE}, whose team you have not joined. Next: ${command}`;
  } catch {
    // A notice must not stop a run.
    return undefined;
  }
}
