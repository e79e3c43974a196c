import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { requirePrograms, TVAULT } from './tvault.mjs';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core'), 'utf8');
let browser;
afterAll(async () => (await browser)?.close());

/** A page in a fresh profile of headless Chromium, which can resolve no name but localhost. */
export async function openPage(context, url, options) {
  requirePrograms(context, 'chromium');
  browser ??= chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
    args: ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1'],
  });
  const profile = await (await browser).newContext({ ignoreHTTPSErrors: true, ...options });
  onTestFinished(() => profile.close());
  const page = await profile.newPage();
  page.setDefaultTimeout(15_000);
  const seen = { addresses: [], bodies: [], faults: [] };
  page.on('request', (request) => seen.addresses.push(request.url()));
  page.on('response', (response) => seen.bodies.push(response.text().catch(() => '')));
  page.on('pageerror', (error) => seen.faults.push(error.message));
  page.on('console', (message) => /Content.Security/i.test(message.text()) && seen.faults.push(message.text()));
  await page.goto(url);
  return Object.assign(page, {
    seen,
    shows: (text) =>
      expect
        .poll(() =>
          page
            .locator('body')
            .innerText()
            .catch(() => ''),
        )
        .toMatch(text),
    async barriers() {
      const { violations } = await page.evaluate(`${AXE}; axe.run()`);
      return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
    },
    scrollsSideways: () => page.evaluate('document.documentElement.scrollWidth > innerWidth'),
  });
}

/** Starts a command that prints a link first. */
export async function startLink(home, args, options) {
  const child = home.start([TVAULT, '--json', ...(typeof args === 'string' ? args.split(' ') : args)], options);
  await expect.poll(child.text).toMatch(/\n/);
  return Object.assign(child, JSON.parse(child.text()));
}
