import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openTerminal } from '../support/terminal.mjs';
import { Home, homeWith, KEY, LOCKED, PASSPHRASE } from '../support/tvault.mjs';

test('the main job, typed in a terminal', async (context) => {
  const terminal = await openTerminal(context, new Home(), LOCKED);
  terminal.enter(
    `tvault init && tvault set STRIPE_KEY && tvault run --only STRIPE_KEY -- sh -c 'echo $STRIPE_KEY; echo $STRIPE_KEY | base64'`,
  );
  await terminal.answer('New passphrase', PASSPHRASE);
  await terminal.answer('Repeat passphrase', PASSPHRASE);
  await terminal.answer('Make a recovery key', 'y');
  await terminal.answer('Created.*\nPassphrase', PASSPHRASE);
  expect(terminal.screen()).toMatch(/^(?:\w{4}-){8}\w{4}$/m);
  await terminal.answer('Value for STRIPE_KEY', KEY);
  await terminal.answer('Stored.*\nPassphrase', PASSPHRASE);
  await terminal.shows('«vault:STRIPE_KEY»\n«vault:STRIPE_KEY»\nready>');
  expect(terminal.screen()).toContain('cannot be recovered');
  expect(terminal.screen()).not.toMatch(/horse|dummy_/);
});

test('init makes nothing if the passphrases differ or Ctrl-C is pressed', async (context) => {
  const home = new Home();
  const terminal = await openTerminal(context, home, LOCKED);
  terminal.enter('tvault init; tvault init');
  await terminal.answer('New passphrase', PASSPHRASE);
  await terminal.answer('Repeat passphrase', 'something else');
  await terminal.shows(/differ[^]*New passphrase:/);
  terminal.press('C-c');
  await terminal.atPrompt();
  terminal.enter('echo status $?');
  await terminal.shows('status 130');
  expect(existsSync(home.vaultFile)).toBe(false);
});

test.for([true, false])('a multi-line paste is one value (marked by the terminal: %s)', async (marked, context) => {
  const home = await homeWith({});
  const terminal = await openTerminal(context, home);
  const value = `first-line\n${'x'.repeat(6000)}\n\tthird-lïne`;
  terminal.enter('tvault set PASTED');
  await terminal.shows('Value for PASTED');
  terminal.paste(value, { marked });
  await terminal.shows('(3 lines)');
  terminal.press('Enter');
  await terminal.shows('Stored PASTED');
  expect(await home.ok('get PASTED')).toBe(value);
  expect(terminal.screen()).not.toContain('first-line');
});

test('a hidden prompt can be corrected, and delete asks first', async (context) => {
  const home = await homeWith({});
  const terminal = await openTerminal(context, home);
  terminal.enter('tvault set A; tvault delete A; tvault get A; tvault delete A');
  await terminal.answer('Value for A', 'wrong\x15vaé\x7f\x1b[Dlue');
  await terminal.answer('Stored.*\nDelete A', '');
  await terminal.answer('\nvalue\nDelete A', 'y');
  await terminal.shows('Deleted A');
  expect(await home.json('list')).toEqual([]);
});

test('invariant 9: the prompt is on the terminal while stdin and stdout are in use', async (context) => {
  const home = await homeWith();
  const terminal = await openTerminal(context, home, LOCKED);
  terminal.enter('printf data | tvault run -- cat > out');
  await terminal.answer('Passphrase', PASSPHRASE);
  await terminal.atPrompt();
  expect(home.read('out')).toBe('data');
});

test('key derivation shows a spinner, which leaves no trace', async (context) => {
  const home = new Home();
  const terminal = await openTerminal(context, home);
  terminal.tmux(['pipe-pane', `cat > ${home.write('drawn', '')}`]);
  terminal.enter('tvault init');
  await terminal.shows('Created');
  await expect.poll(() => home.read('drawn')).toContain('Creating the vault');
  expect(terminal.screen()).not.toContain('Creating');
});

test.for([
  ['has the terminal in raw mode', `stty raw; echo | tvault run cat 2>&1 | cat >out; stty sane`],
  ['drives it through sockets', `node -e "child_process.spawnSync('sh', ['-c', 'tvault run cat 2>out'])"`],
  ['has the foreground', 'tvault run true 2>out &'],
])('invariant 9: it is locked at once where another program %s', async ([, command], context) => {
  const home = await homeWith();
  const terminal = await openTerminal(context, home, LOCKED);
  terminal.enter(command);
  await expect.poll(() => existsSync(`${home.dir}/out`) && home.read('out')).toContain('The vault is locked');
  expect(terminal.screen()).not.toContain('Passphrase');
});

test('a paste with a space at its edge is trimmed, and it says so', async (context) => {
  const home = await homeWith({});
  const terminal = await openTerminal(context, home);
  terminal.enter('tvault set PASTED');
  await terminal.answer('Value for PASTED', `\u200b${KEY} `);
  await terminal.shows('Removed the spaces');
  expect(await home.ok('get PASTED')).toBe(KEY);
});
