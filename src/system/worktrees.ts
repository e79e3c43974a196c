import { existsSync, lstatSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

/** The git folder of the repository that this is the root of a worktree of. */
export function gitFolderOfWorktree(root: string): string | undefined {
  const pathIn = (file: string): string =>
    realpathSync(
      resolve(
        dirname(file),
        readFileSync(file, 'utf8')
          .replace(/^gitdir: /, '')
          .trimEnd(),
      ),
    );
  try {
    const link = join(root, '.git');
    if (!lstatSync(link, { throwIfNoEntry: false })?.isFile()) return undefined;
    const record = pathIn(link);
    // An unpacked archive can hold such a link too, so the repository must name this folder in return.
    if (basename(dirname(record)) !== 'worktrees' || pathIn(join(record, 'gitdir')) !== link) return undefined;
    // Whoever could write to the root could have made up a record there, but no repository above it.
    const gitFolder = dirname(dirname(record));
    return ['HEAD', 'objects'].every((name) => existsSync(join(gitFolder, name))) ? gitFolder : undefined;
  } catch {
    // It is a submodule, or its repository has gone.
    return undefined;
  }
}

export function repositoryOfWorktree(root: string): string | undefined {
  const gitFolder = gitFolderOfWorktree(root);
  return gitFolder && basename(gitFolder) === '.git' ? dirname(gitFolder) : gitFolder;
}

/** The root of the repository that a folder is in, or else that folder. A worktree has its main one's. */
export function repositoryAt(folder: string): string {
  for (let root = folder; ; root = dirname(root)) {
    if (existsSync(join(root, '.git'))) return repositoryOfWorktree(root) ?? root;
    if (dirname(root) === root) return folder;
  }
}
