// npm runs this before packing and for an install from git.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

// For `npm install --global GIT_URL`, npm prepares a temporary clone with a second install that wrongly inherits
// --global. That moves the half-made package aside, links the doomed clone in its place, and installs no build tools.
if (process.env._PACOTE_NO_PREPARE_ && process.env.npm_config_global === 'true') {
  const packages = join(process.env.npm_config_global_prefix, 'lib/node_modules');
  const installed = join(packages, 'tvault');
  if (existsSync(installed) && realpathSync(installed) === process.cwd()) {
    unlinkSync(installed);
    const movedAside = readdirSync(packages).find((name) => name.startsWith('.tvault-'));
    if (movedAside) renameSync(join(packages, movedAside), installed);
    else mkdirSync(installed);
  }
}

if (!existsSync('node_modules/esbuild')) {
  const here = ['--global=false', '--location=project', '--prefix=.', '--dry-run=false'];
  execFileSync('npm', ['ci', ...here, '--include=dev', '--ignore-scripts'], { stdio: ['ignore', 2, 2] });
}
await import('./build.mjs');
