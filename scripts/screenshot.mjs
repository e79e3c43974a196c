// Takes the README's picture of the vault page, on a throwaway vault of dummies. It needs Chromium on PATH.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';

const root = join(import.meta.dirname, '..');
const home = mkdtempSync(join(tmpdir(), 'tvault-screenshot-'));
const env = {
  PATH: `${root}/bin:${process.env.PATH}`,
  HOME: home,
  TVAULT_PASSPHRASE: 'a dummy passphrase',
  TVAULT_PROJECT: 'storefront',
};
const tvault = (...args) => execFileSync('tvault', args, { env, stdio: 'pipe' });

const SECRETS = [
  ['DATABASE_URL', 'The main PostgreSQL database', 'psql'],
  ['GH_TOKEN', 'Opens release pull requests', 'gh', '--use-only'],
  ['LOG_LEVEL', '', 'npm', '--plain'],
  ['SESSION_SECRET', 'Signs cookies', 'npm'],
  ['STRIPE_KEY', 'Stripe test mode', 'curl', '--host', 'api.stripe.com'],
];
tvault('init');
for (const project of ['storefront', 'staging']) tvault('projects', 'create', project);
for (const [name, description, , ...flags] of SECRETS) tvault('generate', name, '-d', description, ...flags);
const entries = Array.from({ length: 900 }, (_, index) => {
  const [name, , program] = SECRETS[(index * index + (index >> 2)) % SECRETS.length];
  const hoursAgo = (900 - index) * 0.8 + 9 * Math.sin((900 - index) / 14);
  return {
    time: new Date(Date.now() - hoursAgo * 3_600_000),
    action: 'run',
    project: 'storefront',
    names: [name],
    front_end: 'cli',
    program,
    outcome: 'ok',
  };
});
writeFileSync(join(home, '.tvault/audit.jsonl'), entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));

const ui = spawn('tvault', ['ui', '--json'], { env });
const browser = await chromium.launch({
  executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
});
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 820 } });
  await page.goto(JSON.parse(await once(ui.stdout, 'data')).url);
  await page.getByText('Stripe test mode').click();
  await page.getByText('in the last').waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: join(root, 'docs/vault-page.png') });
} finally {
  await browser.close();
  ui.kill();
  rmSync(home, { recursive: true, force: true });
}
