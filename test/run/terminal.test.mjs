import { expect, test } from 'vitest';
import { openTerminal } from '../support/terminal.mjs';
import { homeWith, isRunning, KEY, requirePrograms } from '../support/tvault.mjs';

async function open(context, secrets) {
  const home = await homeWith(secrets);
  return { home, terminal: await openTerminal(context, home) };
}

test('the child has a terminal, with colours, a size that follows, and redaction of /dev/tty too', async (context) => {
  const { home, terminal } = await open(context);
  home.write(
    'child',
    `[ -t 0 -a -t 1 -a -t 2 ] && printf '\\033[31mred\\033[0m\\n'; echo $KEY >/dev/tty; cat <&3
    trap 'stty size; exit 5' WINCH; stty size; while :; do sleep 0.05; done`,
  );
  terminal.enter('tvault run sh child 3< <(echo passed-$?); echo status $?');
  await terminal.shows('red\n«vault:KEY»\npassed-0\n40 120');
  expect(terminal.screen('-e')).toContain('\x1b[31mred');
  terminal.tmux(['resize-window', '-x', '90', '-y', '30']);
  await terminal.shows('30 90\nstatus 5');
});

test.for([
  ['on the terminal', ''],
  ['in a pipeline', '| (trap "" INT; cat)'],
  ['with other input', '</dev/null'],
])('one Ctrl-C is one SIGINT %s', async ([, redirection], context) => {
  const { home, terminal } = await open(context);
  home.write(
    'child.js',
    `let count = 0; console.log('started!'); setTimeout(() => {}, 20000);
    process.on('SIGINT', () => ++count === 1 && setTimeout(() => { console.log('count', count); process.exit(); }, 400));`,
  );
  terminal.enter(`tvault run node child.js ${redirection}`);
  await terminal.shows('started!');
  terminal.press('C-c');
  await terminal.shows(/count 1\nready>/);
});

test('Ctrl-C in a flood of output shows no more of a value than silence would', async (context) => {
  const { terminal } = await open(context);
  terminal.enter(`tvault run sh -c 'yes $KEY'`);
  await terminal.shows('«vault:KEY»');
  terminal.press('C-c');
  await terminal.atPrompt();
  expect(terminal.screen('-S', '-')).not.toMatch(/dummy_liv|p7dc/);
});

test('Ctrl-C also ends the script that called tvault', async (context) => {
  const { home, terminal } = await open(context);
  home.write('script', `tvault run sh -c 'echo started; exec sleep 20'; echo went on $?`);
  terminal.enter('bash script');
  await terminal.shows('started');
  terminal.press('C-c');
  await terminal.atPrompt();
  expect(terminal.screen()).not.toContain('went on');
});

test('a REPL echoes at once, survives two Ctrl-C, and can be suspended', async (context) => {
  const { terminal } = await open(context, { KEY: `s${KEY}` });
  terminal.enter('tvault run node');
  await terminal.shows(/\n>\s*$/);
  terminal.type('os');
  await terminal.shows('\n> os');
  terminal.press('C-c', 'a', 'C-c');
  terminal.enter('process.env.KEY');
  await terminal.shows("'«vault:KEY»'");
  terminal.press('C-z');
  await terminal.shows(/Stopped.*\nready>/);
  terminal.enter('fg');
  await terminal.shows(/fg\ntvault run node\n>/);
  terminal.enter('6 * 7');
  await terminal.shows('\n42');
});

test.for(['', '</dev/null'])('Ctrl-Z stops the child, and bg and fg go on (%s)', async (redirection, context) => {
  const { home, terminal } = await open(context);
  home.write(
    'child',
    'echo $$ > pid; echo started; until [ -e go ]; do sleep 0.05; done; echo went on; read line </dev/tty; echo "got $line"',
  );
  terminal.enter(`tvault run bash child ${redirection}`);
  await terminal.shows('started');
  terminal.press('C-z');
  await terminal.shows(/Stopped.*\nready>/);
  expect((await home.bash('ps -o stat= -p $(cat pid)')).stdout).toMatch(/^T/);
  home.write('go', '');
  terminal.enter('bg');
  await expect
    .poll(async () => (await home.bash('ps -o stat=,wchan= -p $(cat pid); pgrep -P $(cat pid)')).stdout)
    .toMatch(/^\S+ +\S+\n$/);
  terminal.enter('fg');
  await terminal.shows(/fg\ntvault run/);
  terminal.enter('hello');
  await terminal.shows('got hello');
});

test.for(['tvault run less text', 'cat text | tvault run less', `tvault run sh -c 'less text >&2' > out`])(
  '`%s` pages',
  async (command, context) => {
    requirePrograms(context, 'less');
    const { home, terminal } = await open(context);
    home.write('text', `${KEY}\n${Array.from({ length: 200 }, (_, line) => `line ${line}\n`).join('')}`);
    terminal.enter(`${command}; echo status $?`);
    await terminal.shows(/^«vault:KEY»\nline 0/);
    terminal.press('G');
    await terminal.shows('line 199');
    terminal.press('q');
    await terminal.shows('status 0');
  },
);

test('vim edits, suspends and resumes', async (context) => {
  requirePrograms(context, 'vi');
  const { home, terminal } = await open(context);
  terminal.enter(`tvault run vi ${home.write('text', `${KEY}\n`)}`);
  await terminal.shows(/^«vault:KEY»\n~/);
  terminal.press('C-z');
  await terminal.shows(/Stopped.*\nready>/);
  terminal.enter('fg');
  await terminal.shows(/^«vault:KEY»\n~/);
  terminal.enter('oadded\x1b:wq');
  await terminal.atPrompt();
  expect(home.read('text')).toBe(`${KEY}\nadded\n`);
});

test('the terminal is restored, even after a child that dies in raw mode', async (context) => {
  const { home, terminal } = await open(context);
  terminal.enter(
    `stty -g > before; tvault run sh -c 'stty raw -echo; kill -KILL $$'; echo status $?; stty -g > after; echo all''done`,
  );
  await terminal.shows(/status 137\nalldone/);
  expect(home.read('after')).toBe(home.read('before'));
});

test('a signal to tvault reaches a child on a terminal, and closing the terminal leaves no orphan', async (context) => {
  const { home, terminal } = await open(context);
  home.write('child', `trap 'echo got term' TERM; echo $$ > pid; echo started; while :; do sleep 0.05; done`);
  terminal.enter(`sh -c 'echo $$ > wrapper; exec tvault run sh child'`);
  await terminal.shows('started');
  process.kill(Number(home.read('wrapper')), 'SIGTERM');
  await terminal.shows('got term');
  terminal.tmux(['respawn-pane', '-k', 'sleep 60']);
  await expect.poll(() => [home.read('pid'), home.read('wrapper')].some((pid) => isRunning(pid.trim()))).toBe(false);
});

test('altering a redirected stdout is said in one line, and only then', async (context) => {
  const { home, terminal } = await open(context);
  terminal.enter('tvault run echo hi > out; tvault run printenv KEY; tvault run printenv KEY > out');
  await terminal.shows(/> out\n«vault:KEY»\ntvault: hid KEY .*--no-redact.*\nready>/);
  expect(home.read('out')).toBe('«vault:KEY»\n');
});
