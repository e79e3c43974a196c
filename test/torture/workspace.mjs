// Scratch homes for the built command, and the source for what runs in this process.
import { buildSync } from 'esbuild';
import { mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { outcomeOf, start } from './processes.mjs';

export const ROOT = join(import.meta.dirname, '../..');
export const TVAULT = join(ROOT, 'bin/tvault');
export const PASSPHRASE = 'dummy torture passphrase';
export const WITHOUT_PASSPHRASE = { TVAULT_PASSPHRASE: undefined };
const CHEAP = { memory_kib: 8, passes: 1, lanes: 1 };

export const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tvault-torture-')));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
symlinkSync(join(ROOT, 'node_modules'), join(scratch, 'node_modules'));

/** The exports of these modules, named from the root. Plain Node cannot import TypeScript. */
export function load(...modules) {
  const outfile = join(mkdtempSync(join(scratch, 'bundle-')), 'index.cjs');
  buildSync({
    stdin: { contents: modules.map((path) => `export * from './${path}';`).join('\n'), resolveDir: ROOT },
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    external: ['@node-rs/*', '@koromix/*'],
    logLevel: 'error',
    outfile,
  });
  return createRequire(import.meta.url)(outfile);
}

const { seedVault } = load('test/support/seed.mjs');

export const wordsOf = (args) => (typeof args === 'string' ? args.split(' ') : args);

export class Home {
  /** `vaultParent` puts the vault on another file system. */
  constructor(vaultParent) {
    this.dir = mkdtempSync(join(scratch, 'home-'));
    this.folder = join(vaultParent ?? this.dir, '.tvault');
    this.vaultFile = join(this.folder, 'vault.tvault');
    this.env = {
      PATH: process.env.PATH,
      HOME: this.dir,
      LANG: 'C.UTF-8',
      TVAULT_DIR: this.folder,
      TVAULT_PASSPHRASE: PASSPHRASE,
    };
  }

  async seed(secrets) {
    await seedVault(this.folder, this.env.TVAULT_PASSPHRASE, secrets, CHEAP);
    return this;
  }

  /** `under` is a command that runs tvault, such as strace. */
  start(args, { env, under = [], ...options } = {}) {
    return start([...under, TVAULT, ...wordsOf(args)], { cwd: this.dir, env: { ...this.env, ...env }, ...options });
  }

  tvault(args, options) {
    return this.start(args, options).result;
  }

  async ok(args, options) {
    const result = await this.tvault(args, options);
    if (result.status !== 0) throw new Error(`tvault ${wordsOf(args).join(' ')}: ${outcomeOf(result)}`);
    return result.stdout;
  }

  /** In the foreground, so that it is a child of this process. */
  async startAgent(options) {
    const agent = this.start('agent start --json', { seconds: 120, ...options });
    if (await agent.firstLine) return agent;
    throw new Error(`The agent did not start: ${outcomeOf(await agent.result)}`);
  }

  write(name, content) {
    writeFileSync(join(this.dir, name), content);
    return join(this.dir, name);
  }
}
