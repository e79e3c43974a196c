// Which project applies when none is named. The choice is kept beside the vault, where a cloned repository cannot make it.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { errors, ledBy, tvault } from '../../errors.js';
import { repositoryOfWorktree } from '../../system/worktrees.js';
import { DEFAULT_PROJECT } from '../../vault/records.js';

export interface Choices {
  readonly project?: string;
  /** Projects by the real path of the folder that is bound to them. */
  readonly folders: Readonly<Record<string, string | undefined>>;
}

export interface CurrentProject {
  readonly project: string;
  readonly chosen_by: 'flag' | 'scope' | 'environment' | 'folder' | 'use' | 'default';
  readonly bound_folder?: string;
}

export const choicesPath = (folder: string): string => join(folder, 'current-project.json');

export function readChoices(folder: string): Choices {
  const path = choicesPath(folder);
  if (!existsSync(path)) return { folders: {} };
  try {
    const { project, folders } = JSON.parse(readFileSync(path, 'utf8')) as Choices;
    return { project, folders: { ...folders } };
  } catch {
    // Falling back to the default project would hand out the wrong secrets.
    throw errors.failed(`${path} cannot be read.`, ledBy('Delete that file, then', tvault`use NAME`));
  }
}

export function chosenProject(folder: string): CurrentProject {
  const { project, folders } = readChoices(folder);
  for (const here of Object.keys(folders).length > 0 ? foldersToTry(process.cwd()) : []) {
    const bound = folders[here];
    if (bound !== undefined) return { project: bound, chosen_by: 'folder', bound_folder: here };
  }
  return project === undefined ? { project: DEFAULT_PROJECT, chosen_by: 'default' } : { project, chosen_by: 'use' };
}

const andAbove = (path: string): string[] => (dirname(path) === path ? [path] : [path, ...andAbove(dirname(path))]);

/** The working folder and those above it, nearest first. In a git worktree, each is followed by its twin in the repository. */
function* foldersToTry(start: string): Generator<string> {
  yield start;
  const folders = andAbove(start);
  for (const [depth, root] of folders.entries()) {
    const repository = repositoryOfWorktree(root);
    if (repository === undefined) continue;
    for (const inside of folders.slice(0, depth + 1)) yield* [inside, join(repository, relative(root, inside))];
    yield* andAbove(repository);
    break;
  }
  yield* folders;
}
