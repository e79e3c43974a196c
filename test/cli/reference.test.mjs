import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTerminal } from '../support/terminal.mjs';
import { Home, homeWith, KEY, LOCKED, requirePrograms, ROOT } from '../support/tvault.mjs';

test('help --json describes every command, without a vault', async () => {
  const home = new Home();
  const { commands } = await home.json('help');
  expect(commands.map(({ name }) => name)).toEqual(expect.arrayContaining(['init', 'run', 'key rotate', 'completion']));
  for (const command of commands) {
    expect(command.examples.length).toBeGreaterThan(0);
    expect(await home.json(`help ${command.name}`)).toMatchObject(command);
  }
  const get = await home.json('help get');
  expect(get.commands).toMatchObject([
    { name: 'get', needs_unlock: true, reveals_values: true, arguments: [{ name: 'NAME' }] },
  ]);
  expect(get.exit_codes.map(({ code }) => code)).toEqual([0, 1, 2, 3, 4, 5, 6, 8, 9]);
  expect(await home.ok('run --help')).toContain('--strip-prefix');
});

test('the guide for agents is under 4 KB even when indented, and teaches the loop', async () => {
  const guide = await new Home().json('help agent');
  expect(Buffer.byteLength(JSON.stringify(guide, null, 2))).toBeLessThan(4000);
  expect(guide.loop.map(({ step }) => step)).toEqual([
    'discover',
    'find a key by metadata',
    'use the narrowest path',
    'review the result',
  ]);
});

test('docs serves every page, and each feature points at real commands and a real page', async () => {
  const home = new Home();
  const { topics } = JSON.parse(await home.ok('docs topics'));
  for (const { name, title } of topics) expect(await home.ok(['docs', name])).toContain(`# ${title}\n`);
  const { features } = JSON.parse(await home.ok('docs features'));
  const commands = (await home.json('help')).commands.map(({ name }) => name);
  expect(new Set(features.flatMap((feature) => feature.commands))).toEqual(new Set(commands));
  for (const { topic } of features) expect(topics.map(({ name }) => name)).toContain(topic);
  expect(await home.error('docs ../README')).toMatchObject({ status: 4 });
});

test.for([
  ['lsit', 2, 'list'],
  ['list --prefx A', 2, '--prefix'],
  ['get KYE', 4, 'KEY'],
  ['run --only key true', 125, 'KEY'],
  ['docs securty', 4, 'security'],
  ['list -p defualt', 4, 'default'],
])('the typo in `%s` gets a suggestion', async ([command, status, meant]) => {
  const home = await homeWith();
  expect(await home.error(command)).toMatchObject({
    status,
    message: expect.stringContaining(`Did you mean ${meant}`),
  });
});

test('the man pages and completions are current', async () => {
  expect(await new Home().start(['node', join(ROOT, 'scripts/generate.mjs'), '--check']).result).toMatchObject({
    status: 0,
    stderr: '',
  });
});

test('the man pages are clean', async (context) => {
  requirePrograms(context, 'mandoc');
  const pages = readdirSync(join(ROOT, 'man')).map((name) => join(ROOT, 'man', name));
  expect(await new Home().start(['mandoc', '-Tlint', ...pages]).result).toMatchObject({ status: 0, stdout: '' });
});

test.for([
  ['bash', 'bash --norc', 'eval "$(tvault completion bash)"'],
  ['zsh', 'zsh -f', 'autoload compinit; compinit -u; eval "$(tvault completion zsh)"'],
  [
    'fish',
    `fish -N -C 'function fish_prompt; echo "ready> "; end; set fish_autosuggestion_enabled 0'`,
    'tvault completion fish | source',
  ],
])('%s completes commands, options, secrets, projects and files', async ([name, shell, setUp], context) => {
  requirePrograms(context, name);
  const home = await homeWith({ STRIPE_KEY: KEY, DB_URL: KEY });
  home.write('some-file.pem', '');
  const terminal = await openTerminal(context, home, { ...LOCKED, shell });
  terminal.enter(`${setUp}; echo set''up`);
  await terminal.shows('setup');
  for (const [typed, completed] of [
    ['tvault gene', 'tvault generate'],
    ['tvault key ro', 'tvault key rotate'],
    ['tvault run --cle', 'tvault run --clean-env'],
    ['tvault get STR', 'tvault get STRIPE_KEY'],
    ['tvault run --only DB_URL,STR', 'tvault run --only DB_URL,STRIPE_KEY'],
    ['tvault run --only=DB', 'tvault run --only=DB_URL'],
    ['tvault -p def', 'tvault -p default'],
    ['tvault set A --from-file some-f', 'tvault set A --from-file some-file.pem'],
  ]) {
    await terminal.atPrompt();
    terminal.type(`${typed}\t`);
    await terminal.shows(`ready> ${completed}\n`);
    terminal.press('C-u');
  }
});
