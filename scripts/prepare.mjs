// npm runs this before packing and for an install from git. With --global, it leaves out the build's own dependencies.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/esbuild')) {
  const here = ['--global=false', '--location=project', '--prefix=.', '--dry-run=false'];
  execFileSync('npm', ['ci', ...here, '--include=dev', '--ignore-scripts'], { stdio: ['ignore', 2, 2] });
}
await import('./build.mjs');
