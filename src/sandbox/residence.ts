// What a coding agent has in bubblewrap beyond any other guest: a home that lasts, the user's name for git, and a tvault.
import { once } from 'node:events';
import { lstatSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createServer, type Server } from 'node:net';
import { basename, join } from 'node:path';
import { shellQuoted } from '../formats/quote.js';
import { INSIDE_SOCKET } from '../run/environment.js';
import { GUEST_BROKER, GUEST_HOME, type Resident } from './guest.js';
import { findTrustedProgram } from './toolchain.js';

export const GUEST_BIN = `${GUEST_BROKER}/bin`;

/** What a tvault inside reads: its code, its manual and the addon that has been loaded here. */
export function ownPaths(): string[] {
  const addons = Object.keys(createRequire(__dirname).cache).flatMap(
    (path) => /^.*\/@koromix\/[^/]+/.exec(path)?.[0] ?? [],
  );
  return [...['bin', 'dist', 'docs', 'package.json'].map((name) => join(__dirname, '..', name)), ...addons];
}

/** Settings that git takes from variables, and so needs no file of the user's for. */
export function gitIdentity(cwd: string): [string, string][] {
  const git = findTrustedProgram('git', cwd);
  const asked = ['config', '--null', '--get-regexp', '^user\\.(name|email)$'];
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const text = (git && spawnSync(git, asked, { cwd, encoding: 'utf8', timeout: 5000 }).stdout) || '';
  const settings = [...new Map([...text.matchAll(/([^\0\n]+)\n([^\0]*)/g)].map(([, key, value]) => [key!, value!]))];
  return [
    ['GIT_CONFIG_COUNT', String(settings.length)],
    ...settings.flatMap(([key, value], at): [string, string][] => [
      [`GIT_CONFIG_KEY_${at}`, key],
      [`GIT_CONFIG_VALUE_${at}`, value],
    ]),
  ];
}

/** Puts a tvault, and the socket that it asks, in the broker's folder. */
export async function installTvault(folder: string, searchPath: string, { project, serve }: Resident): Promise<Server> {
  const [node, script] = [process.execPath, join(__dirname, '../bin/tvault')].map((path) =>
    shellQuoted(realpathSync(path)),
  );
  mkdirSync(join(folder, 'bin'));
  writeFileSync(
    join(folder, 'bin/tvault'),
    `#!/bin/sh\nexport TVAULT_NODE=${node} TVAULT_PROJECT=${shellQuoted(project)}\nexec ${script} "$@"\n`,
    { mode: 0o755 },
  );
  writeFileSync(join(folder, 'profile'), `export PATH=${shellQuoted(searchPath)}\n`);
  const server = createServer(serve);
  await once(server.listen({ path: join(folder, basename(INSIDE_SOCKET)) }), 'listening');
  return server;
}

/** A login shell resets PATH, and then reads one of these. A guest may put its own in their place. */
export const profileLinks = (home: string): [target: string, path: string][] =>
  ['.profile', '.zprofile']
    .filter((name) => !lstatSync(join(home, name), { throwIfNoEntry: false }))
    .map((name) => [`${GUEST_BROKER}/profile`, join(GUEST_HOME, name)]);
