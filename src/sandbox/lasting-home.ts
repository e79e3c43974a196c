// A coding agent's home in a sandbox lasts, so that it keeps its login, settings and history. Only guests ever run what is there.
import { existsSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';

export const homesFolder = (): string =>
  join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'tvault/homes');

export const lastingHomes = (): string[] =>
  existsSync(homesFolder()) ? readdirSync(homesFolder()).map((name) => join(realpathSync(homesFolder()), name)) : [];

/** Two repositories with the same project share none, since either agent could be misled by its own files. */
export function lastingHomeFor(vault: string, project: string, repository: string): string {
  const digest = process.getBuiltinModule('node:crypto').hash('sha256', JSON.stringify([vault, project, repository]));
  const home = join(
    homesFolder(),
    `${basename(repository)
      .replace(/[^\w.-]/g, '_')
      .slice(0, 60)}-${digest.slice(0, 16)}`,
  );
  mkdirSync(home, { recursive: true, mode: 0o700 });
  return realpathSync(home);
}
