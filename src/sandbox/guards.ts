// What a program on the host would run without being asked, and so must stay read-only in a writable folder.
import {
  constants,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmdirSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { shareLock } from '../system/descriptors.js';
import { existingRealPaths } from '../system/files.js';
import { releasePlaceholders } from './placeholders.js';
import { Repositories } from './repositories.js';

/** The hooks and MCP servers of coding agents and editors. A coding agent cannot create these either. */
const RESERVED = ['.claude', '.mcp.json', '.codex', '.cursor', '.gemini', '.vscode', '.opencode'];
const GUARDED = [...RESERVED, '.github/hooks', 'opencode.json', 'opencode.jsonc', '.aider.conf.yml', '.qwen'];

export class Guards {
  private readonly repositories = new Repositories();
  private readonly placeholders = new Map<string, number>();
  private readonly links = new Map<string, { target: string; folder: string }>();

  /** `reservedIn` is a coding agent's working folder. */
  constructor(private readonly reservedIn?: string) {}

  controlsIn(folder: string): string[] {
    if (folder === this.reservedIn) for (const name of RESERVED) this.reserve(join(folder, name));
    const settings = GUARDED.map((name) => join(folder, name)).filter((path) => {
      const stats = statsOf(path);
      if (stats?.isSymbolicLink())
        this.links.set(path, { target: readlinkSync(path), folder: realpathSync(dirname(path)) });
      return stats !== undefined;
    });
    return [...this.repositories.controlsIn(folder), ...settings];
  }

  release(): void {
    this.repositories.release();
    releasePlaceholders(this.placeholders, rmdirSync);
    // The way to a link may now lead out of the sandbox, where the host must not write for the guest.
    for (const [path, { target, folder }] of this.links)
      if (existingRealPaths([dirname(path)])[0] === folder) restoreLink(path, target);
  }

  /** What does not exist cannot be mounted over. An empty folder does for a file too, and git takes no notice of it. */
  private reserve(path: string): void {
    try {
      if (!statsOf(path)) mkdirSync(path, { recursive: true });
      const fd = openSync(path, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
      this.placeholders.set(path, fd);
      shareLock(fd);
      // Another sandbox has ended just now, and removed it.
      if (!statsOf(path)) this.reserve(path);
    } catch {
      // It is a file or a link, or the guest could not create it either.
    }
  }
}

function statsOf(path: string): ReturnType<typeof lstatSync> {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** A mount guards what a link leads to, and not the link. What a guest has put in its place is set aside. */
function restoreLink(path: string, target: string): void {
  const stats = statsOf(path);
  if (stats?.isSymbolicLink() && readlinkSync(path) === target) return;
  if (stats) renameSync(path, `${path}.from-sandbox-${Date.now()}`);
  symlinkSync(target, path);
}
