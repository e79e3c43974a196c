// Runs the shell examples of the README and the manual, a page at a time, in a real terminal.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { splice } from '../src/broker/http/splice.ts';
import { CERTIFICATES, newCertificates } from './support/api.mjs';
import { serve } from './support/broker.mjs';
import { requireBubblewrap } from './support/sandbox.mjs';
import { openTerminal } from './support/terminal.mjs';
import { Home, homeWith, KEY, ROOT } from './support/tvault.mjs';

const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');

/** Other people's programs, which would reach the network. */
const STAND_INS = {
  npm: 'true',
  claude: 'true',
  curl: 'true',
  kubectl: 'test -s "$KUBECONFIG"',
  tinyvault: `echo '{"OLD_KEY":"dummy-old-value"}'`,
};

/** What a page takes for granted, beyond the common home. */
const BEFORE = {
  'docs/export.md': 'tvault projects create staging --extends default',
  'docs/scan.md': 'git init -q',
  'docs/vault.md': 'mkdir ~/backups',
};

/** Each command with the output that the page shows for it, if any. */
function examplesOf(page) {
  return [...textOf(page).matchAll(/^```(sh|console)\n(.*?)^```/gms)].flatMap(([, kind, block]) =>
    kind === 'sh'
      ? block
          .trim()
          .split('\n')
          .map((command) => ({ command }))
      : block
          .split(/^\$ /m)
          .slice(1)
          .map((step) => ({ command: step.split('\n')[0], output: step.replace(/.*\n/, '') })),
  );
}

async function homeFor(page) {
  const home =
    page === 'README.md' ? new Home() : await homeWith({ STRIPE_KEY: KEY, API_KEY: `${KEY}-2`, DB_URL: `${KEY}-3` });
  const vault = await serve((_request, response) => response.end('{"data":{"password":"dummy-db-password"}}'));
  // A sandbox has the real curl, so a proxy leads it to a server of the test's own.
  const certificates = await newCertificates('api.stripe.com');
  const [stripe, proxy] = [
    await serve((_request, response) => response.end('{}\n'), { certificates }),
    await serve(undefined, { secure: false }),
  ];
  proxy.server.on('connect', (_request, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    splice(socket, connect(stripe.port, '127.0.0.1'));
  });
  Object.assign(home.env, {
    HTTPS_PROXY: proxy.url,
    NO_PROXY: 'localhost',
    NODE_EXTRA_CA_CERTS: home.write('stripe.pem', certificates.ca),
    VAULT_ADDR: vault.url,
    VAULT_CACERT: home.write('ca.pem', CERTIFICATES.ca),
    PATH: `${home.dir}/bin:${home.env.PATH}`,
  });
  const programs = [
    ...Object.entries(STAND_INS).map(([name, script]) => [`bin/${name}`, script]),
    ['work/agent', 'true'],
    ['work/migrate', 'true'],
  ];
  const files = [
    ['work/.env', 'TOKEN=dummy-env-value\n'],
    ['work/.env.local', 'PORT=3000\n'],
    ['.kube/config', 'token: dummy-kube-token\n'],
  ];
  for (const [name, text] of [...files, ...programs.map(([name, script]) => [name, `#!/bin/sh\n${script}\n`])]) {
    mkdirSync(dirname(join(home.dir, name)), { recursive: true });
    chmodSync(home.write(name, text), 0o755);
  }
  onTestFinished(() => home.tvault('lock'));
  return home;
}

/** Plays the person: answers questions, and fills in links. A login would lead to GitHub, so it is given up. */
async function perform(terminal, command) {
  terminal.enter('clear');
  await terminal.shows(/^ready>\s*$/);
  terminal.enter(command);
  for (let answered = ''; ; await sleep(25)) {
    const screen = terminal.screen().trimEnd();
    if (/\nready>$/.test(screen)) break;
    const [question] = /(?:\(hidden\):|\[y\/N\]|\/link\/[^]*minutes[^]*)$/.exec(screen) ?? [];
    if (!question || screen === answered) continue;
    answered = screen;
    if (!question.includes('/link/')) terminal.enter(question === '[y/N]' ? 'y' : `${KEY}-typed`);
    else if (command.includes('login')) return (terminal.press('C-c'), terminal.atPrompt());
    else {
      const url = /http:\S+/.exec(screen)[0];
      const seen =
        /name="seen" value="([^"]*)/.exec(await (await fetch(url)).text())?.[1].replaceAll('&quot;', '"') ?? '';
      await fetch(url, { method: 'POST', body: new URLSearchParams({ seen, 'value:STRIPE_KEY': KEY }) });
    }
  }
  const screen = terminal.screen();
  terminal.enter('echo "status $?"');
  await terminal.shows(/status \d+\n/);
  expect(terminal.screen()).toContain('status 0\n');
  return screen;
}

test.for(PAGES.filter((page) => examplesOf(page).length > 0))('the examples of %s work', async (page, context) => {
  if (examplesOf(page).some(({ command }) => command.includes('bwrap'))) requireBubblewrap(context);
  const home = await homeFor(page);
  const terminal = await openTerminal(context, home);
  await perform(terminal, `cd work; ${BEFORE[page] ?? ''}`);
  for (const { command, output } of examplesOf(page)) {
    const screen = await perform(terminal, command);
    if (output) expect(screen).toContain(output);
    if (command.includes('broker >')) await expect.poll(() => home.read('work/broker.env')).toContain('STRIPE_KEY');
  }
});

test('every link between pages leads somewhere, and the README lists every page', () => {
  for (const page of PAGES) {
    for (const [, target] of textOf(page).matchAll(/\]\(([^)#:]+)\)/g))
      expect(existsSync(join(ROOT, dirname(page), target)), `${page}: ${target}`).toBe(true);
  }
  expect(PAGES.slice(1).filter((page) => !textOf('README.md').includes(`](${page}) `))).toEqual([]);
});

test("the parser accepts each example of the help, and the manual's library example runs", async () => {
  const home = new Home();
  const { commands } = await home.json('help');
  const examples = commands.flatMap(({ examples }) => examples.map(({ command }) => command));
  // Without a vault, each stops right after it has been parsed.
  const script = `claude() { :; }; gh() { :; }; kubectl() { :; }; source() { :; }; touch app.log key.pem; RECIPIENT=$(tvault --vault ids identity new)
    ${examples
      .filter((example) => !/^tvault (init|restore)|zsh/.test(example))
      .map((example) => `(${example}) >/dev/null`)
      .join('\n')}`;
  expect((await home.bash(script)).stderr).not.toMatch(
    /Unknown|is missing|Too many|must be one of|exclude each other|goes with/,
  );

  const [, program] = /^```js\n(.*?)^```/ms.exec(textOf('docs/broker.md'));
  const api = await serve(undefined, { secure: false });
  const user = await homeWith({ STRIPE_KEY: { value: KEY, hosts: [api.url] } });
  const source = program.replace("'tvault'", `'${ROOT}/dist/library.cjs'`).replace('https://api.stripe.com', api.url);
  expect(await user.ok(['run', 'node', user.write('example.mjs', source)], { input: 'a value of your own' })).toBe(
    '«vault:TOKEN»',
  );
  expect(api.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
});
