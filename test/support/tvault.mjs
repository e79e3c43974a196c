// Drives the built command in a scratch home.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { seedVault } from './seed.mjs';

export const ROOT = join(import.meta.dirname, '../..');
export const TVAULT = join(ROOT, 'bin/tvault');
export const PASSPHRASE = 'correct horse battery staple';
export const KEY = 'dummy_live_4eC39HqLyjWDarjtT1zdp7dc';

/** The cost is read from the header, so tests that are not about it need not pay the real one. */
export const CHEAP = { memory_kib: 8, passes: 1, lanes: 1 };

/** Skips the test on a user's machine if a program is missing, and fails it in CI. */
export function requirePrograms({ skip }, ...programs) {
  const missing = programs.filter((program) => spawnSync('sh', ['-c', 'command -v "$0"', program]).status !== 0);
  if (missing.length > 0 && process.env.CI) throw new Error(`CI must install ${missing}`);
  skip(missing.length > 0, `needs ${missing}`);
}

export function isRunning(pid) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).includes('Z');
  } catch {
    return false;
  }
}

export class Home {
  constructor() {
    this.dir = realpathSync(mkdtempSync(join(tmpdir(), 'tvault-test-')));
    this.folder = join(this.dir, '.tvault');
    this.vaultFile = join(this.folder, 'vault.tvault');
    this.env = {
      PATH: `${join(ROOT, 'bin')}:${process.env.PATH}`,
      HOME: this.dir,
      LANG: 'C.UTF-8',
      TVAULT_PASSPHRASE: PASSPHRASE,
    };
    onTestFinished(() => rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 }));
  }

  /** Starts a program without a terminal. `text` is its stdout so far, and `result` resolves when it has ended. */
  start([program, ...args], { env, input, cwd = this.dir, stdio } = {}) {
    const child = spawn(program, args, { env: { ...this.env, ...env }, cwd, stdio, detached: true });
    const [stdout, stderr] = [[], []];
    child.stdout.on('data', (chunk) => stdout.push(chunk));
    child.stderr.on('data', (chunk) => stderr.push(chunk));
    child.stdin.on('error', () => {});
    if (input !== null) child.stdin.end(input);
    onTestFinished(() => child.kill('SIGKILL'));
    child.text = () => Buffer.concat(stdout).toString();
    child.result = new Promise((resolve) => {
      child.on('close', (status, signal) =>
        resolve({ status, signal, stdout: child.text(), stderr: Buffer.concat(stderr).toString() }),
      );
    });
    child.bytes = () => Buffer.concat(stdout);
    return child;
  }

  tvault(args, options) {
    return this.start([TVAULT, ...(typeof args === 'string' ? args.split(' ') : args)], options).result;
  }

  bash(script, options) {
    return this.start(['bash', '-c', script], options).result;
  }

  /** The output of a command that must succeed. */
  async ok(args, options) {
    const { status, stdout, stderr } = await this.tvault(args, options);
    if (status !== 0) throw new Error(`tvault ${args} exited ${status}: ${stderr}`);
    return stdout;
  }

  async json(args, options) {
    return JSON.parse(await this.ok(['--json', ...(typeof args === 'string' ? args.split(' ') : args)], options));
  }

  /** The exit status and the error of a command that must fail. */
  async error(args, options) {
    const { status, stderr } = await this.tvault(
      ['--json', ...(typeof args === 'string' ? args.split(' ') : args)],
      options,
    );
    return { status, ...(stderr && JSON.parse(stderr).error) };
  }

  write(name, content) {
    writeFileSync(join(this.dir, name), content);
    return join(this.dir, name);
  }

  read(name) {
    return readFileSync(join(this.dir, name), 'utf8');
  }
}

export const LOCKED = { env: { TVAULT_PASSPHRASE: undefined } };

export async function homeWith(secrets = { KEY }) {
  const home = new Home();
  await seedVault(home.folder, PASSPHRASE, secrets, CHEAP);
  return home;
}
