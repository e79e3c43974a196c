// What makes the user's own git run code, and so must stay read-only.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { errors, reasonOf } from '../errors.js';
import { shareLock } from '../system/descriptors.js';
import { releasePlaceholders } from './placeholders.js';

/** `.git/commondir` can lead git to other hooks and settings. This one leads nowhere else. */
const OWN_FOLDER = './\n';

export class Repositories {
  private readonly placeholders = new Map<string, number>();

  /** Of the repository that a writable path is in the git folder of, is the root of, or holds directly. */
  controlsIn(path: string): string[] {
    try {
      const inner = statSync(path).isDirectory() ? readdirSync(path, { withFileTypes: true }) : [];
      const roots = [path, ...inner.filter((entry) => entry.isDirectory()).map(({ name }) => join(path, name))];
      const has = (name: string): boolean => inner.some((entry) => entry.name === name);
      // A guest can make any folder look like a bare repository, so that takes no guard from those in it.
      const bare = ['HEAD', 'objects', 'worktrees'].every(has) && !has('.git') ? [path] : [];
      const enclosing = /^.*?\/\.git(?=\/|$)/.exec(path)?.[0];
      return (enclosing ? [enclosing] : [...bare, ...roots.map((root) => join(root, '.git'))])
        .filter((git) => existsSync(git))
        .flatMap((git) => this.controlsOf(git));
    } catch (error) {
      throw errors.failed(
        `The git folder in ${path} cannot be protected: ${reasonOf(error)}.`,
        'Check its owner and its mode.',
      );
    }
  }

  release(): void {
    releasePlaceholders(this.placeholders, rmSync);
  }

  private controlsOf(git: string): string[] {
    const controls = ['hooks', 'config'].map((name) => join(git, name));
    const isOwn = lstatSync(git).isDirectory() && lstatSync(git).uid === process.getuid?.();
    if (isOwn && !lstatSync(controls[0]!, { throwIfNoEntry: false })) mkdirSync(controls[0]!);
    // A link could be replaced, and a .git file could be made to point elsewhere.
    if (!isOwn || !controls.every((path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === false))
      return [git, ...controls];
    this.holdPlaceholder(join(git, 'commondir'));
    const worktrees = existsSync(join(git, 'worktrees')) ? readdirSync(join(git, 'worktrees')) : [];
    const ofWorktrees = worktrees.flatMap((name) =>
      ['commondir', 'gitdir', 'config.worktree'].map((file) => join(git, 'worktrees', name, file)),
    );
    return [...controls, join(git, 'config.worktree'), join(git, 'commondir'), ...ofWorktrees];
  }

  /** What does not exist cannot be mounted over. */
  private holdPlaceholder(path: string): void {
    while (!this.placeholders.has(path)) {
      const fd = openSync(path, constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW, 0o644);
      if (fstatSync(fd).size === 0) writeSync(fd, OWN_FOLDER, 0);
      shareLock(fd);
      const isRemoved = fstatSync(fd).nlink === 0;
      if (!isRemoved && readFileSync(fd, 'utf8') === OWN_FOLDER) return void this.placeholders.set(path, fd);
      closeSync(fd);
      if (!isRemoved) return;
    }
  }
}
