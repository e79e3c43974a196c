import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Home, KEY, requirePrograms, ROOT } from './support/tvault.mjs';

// npm keeps the user's own registry and cache, but not what `npm test` set for this checkout.
const npmEnvironment = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(?:registry|cache)$)/.test(name)),
  ),
  HOME: process.env.HOME,
  CC: 'false',
  CXX: 'false',
};

async function npm(home, args) {
  const { status, stdout, stderr } = await home.start(['npm', '--prefer-offline', '--no-audit', ...args], {
    env: npmEnvironment,
  }).result;
  expect(status, stderr).toBe(0);
  return stdout;
}

async function expectMainJob(home, source) {
  await npm(home, ['install', '--global', '--prefix', join(home.dir, 'prefix'), source]);
  const script = `tvault init && echo ${KEY} | tvault set STRIPE_KEY --stdin && tvault docs security | head -1 &&
    tvault run --only STRIPE_KEY -- sh -c 'echo $STRIPE_KEY; echo $STRIPE_KEY | base64'`;
  const { stdout } = await home.bash(script, { env: { PATH: `${join(home.dir, 'prefix/bin')}:${process.env.PATH}` } });
  expect(parseInt(execFileSync('du', ['-sk', join(home.dir, 'prefix')])) * 1024).toBeLessThan(25e6);
  expect(stdout).toBe('# Security\n«vault:STRIPE_KEY»\n«vault:STRIPE_KEY»\n');
}

async function expectManual(context, home) {
  // This is the last check, so that the install itself is tested with any npm.
  context.skip(parseInt(await npm(home, ['--version'])) >= 12, 'npm 12 and later link no manual pages');
  const pages = join(home.dir, 'prefix/share/man/man1');
  expect(readdirSync(pages)).toEqual(readdirSync(join(ROOT, 'man')));
  requirePrograms(context, 'man');
  const { stdout } = await home.bash('man -w tvault', {
    env: { PATH: `${join(home.dir, 'prefix/bin')}:${process.env.PATH}` },
  });
  expect(stdout).toContain(join(home.dir, 'prefix'));
  expect(readFileSync(stdout.split('\n')[0], 'utf8')).toBe(readFileSync(join(ROOT, 'man/tvault.1'), 'utf8'));
}

/** A repository of the working tree, so that nothing here rebuilds the command under the other tests. */
function copyOfSource(home) {
  const copy = join(home.dir, 'source');
  mkdirSync(copy);
  const git = (cwd, ...args) => execFileSync('git', args, { cwd, encoding: 'utf8' });
  const files = git(ROOT, 'ls-files', '--cached', '--others', '--exclude-standard').trim().split('\n');
  for (const file of files.filter((name) => existsSync(join(ROOT, name)))) cpSync(join(ROOT, file), join(copy, file));
  git(copy, 'init', '--quiet');
  git(copy, 'add', '.');
  git(
    copy,
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'commit.gpgsign=false',
    'commit',
    '--quiet',
    '-m',
    'Test',
  );
  return copy;
}

test('it installs globally from a tarball, without a compiler', { timeout: 300_000 }, async (context) => {
  requirePrograms(context, 'git');
  const home = new Home();
  const tarball = (await npm(home, ['pack', '--silent', copyOfSource(home)])).trim().split('\n').pop();
  await expectMainJob(home, join(home.dir, tarball));
  await expectManual(context, home);
});

test('it installs globally from a git URL, without a compiler', { timeout: 300_000 }, async (context) => {
  requirePrograms(context, 'git');
  const home = new Home();
  await expectMainJob(home, `git+file://${copyOfSource(home)}`);
  await expectManual(context, home);
});
