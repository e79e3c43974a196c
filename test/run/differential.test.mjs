// `tvault run -- X` against bare X: the same bytes, the same status, the same survivors.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { requireBubblewrap } from '../support/sandbox.mjs';
import { openTerminal } from '../support/terminal.mjs';
import { homeWith, isRunning, requirePrograms } from '../support/tvault.mjs';

const FILES = {
  'exit.js': `process.stdout.write('0123456789\\n'.repeat(300000)); process.exit(3);`,
  'lines.js': `for (let n = 0; n < 20000; n++) console.log('line', n); console.error('warning'); process.exitCode = 4;`,
  Makefile: 'all:\n\t@seq 1 5000\n\t@echo failing >&2; exit 1\n',
  plain: 'echo "no first line: $1"',
};

/** Each is shell text, in which RUN is nothing or tvault. `later` marks one whose output goes on until it writes `done`. */
const PROGRAMS = [
  ['Node', 'RUN node lines.js'],
  [
    'Python',
    `RUN python3 -c 'import sys; sys.stdout.buffer.write(bytes(range(128, 256)) * 999); sys.stdout.flush(); sys.exit("no")'`,
  ],
  ['Perl', `RUN perl -e '$| = 1; print "row $_\\n" for 1 .. 9000; kill TERM => $$'`],
  ['make', 'RUN make -s'],
  ['a process substitution', `RUN bash -c 'seq 1 200000 | tee >(sleep 0.3; sort -r; touch done) >/dev/null'`, 'later'],
  [
    'a background job',
    `RUN sh -c '(sleep 0.4; echo late; sleep 0.1; echo later >&2; touch done) & echo early'`,
    'later',
  ],
];

const DESTINATIONS = {
  'a file': '{ PROGRAM; echo $? >status; } >out 2>errors',
  'the end of a file, with stderr': 'echo first >out; { PROGRAM; echo $? >status; } >>out 2>&1',
  'a slow pipe': '{ PROGRAM; echo $? >status; } 2>errors | (sleep 0.2; cat >out)',
  // The input stays open, as a keyboard would.
  'a terminal': `cat >inner <<'END'\nPROGRAM; echo $? >status; WAIT\nEND\nmkfifo keys; python3 -c 'import pty; pty.spawn(["bash", "inner"])' >out 0<>keys`,
};

async function compare(script, files = ['out', 'errors', 'status']) {
  const [bare, wrapped] = await Promise.all(
    ['', 'tvault run --'].map(async (run) => {
      const home = await homeWith();
      for (const [name, text] of Object.entries(FILES)) home.write(name, text);
      const { stdout } = await home.bash(`chmod +x plain; ${script.replaceAll('RUN', run)}`);
      const read = (name) => (existsSync(join(home.dir, name)) ? readFileSync(join(home.dir, name), 'latin1') : '');
      // The shell's report of a fatal signal quotes the command.
      return [stdout, ...files.map(read)].map((text) => text.replace(/^.*Terminated.*\r?\n/m, ''));
    }),
  );
  expect(bare.join('')).not.toBe('');
  expect(wrapped.map((text) => text.length)).toEqual(bare.map((text) => text.length));
  expect(wrapped.join() === bare.join(), `${wrapped.map((text) => text.slice(-200))}`).toBe(true);
  return bare;
}

describe.for(Object.entries(DESTINATIONS))('to %s', ([destination, template]) => {
  test.for(PROGRAMS)('%s', async ([, program, later], context) => {
    requirePrograms(context, 'python3', 'perl', 'make');
    const wait = later ? 'until [ -e done ]; do sleep 0.05; done; sleep 0.3' : ':';
    const [, ...files] = await compare(`${template.replace('PROGRAM', () => program).replace('WAIT', wait)}; ${wait}`);
    expect(files[0].length, destination).toBeGreaterThan(5);
  });
});

describe('a Node program that exits without waiting loses nothing', () => {
  test.for([
    'RUN node exit.js >out; echo $?',
    `RUN sh -c 'node exit.js; node exit.js >&2; seq 1 500000' >out 2>errors`,
    'RUN RUN node exit.js >out',
  ])('%s', async (script) => {
    expect(
      (await compare(script.replace('RUN RUN', 'RUN env TVAULT_PASSPHRASE="$TVAULT_PASSPHRASE" RUN')))[1].length,
    ).toBeGreaterThanOrEqual(3_300_000);
  });

  test('in a sandbox', async (context) => {
    requireBubblewrap(context);
    const home = await homeWith();
    home.write('exit.js', FILES['exit.js']);
    const script =
      'mkdir work; mv exit.js work; cd work; tvault run --sandbox bwrap node exit.js >../out; wc -c <../out';
    expect((await home.bash(script)).stdout).toBe('3300000\n');
  });
});

test.for([
  ['a reader that leaves in a flood', 'RUN yes | head -1; echo ${PIPESTATUS[0]}'],
  [
    'a reader that leaves in a pause',
    `RUN sh -c 'echo a; sleep 0.5; echo b; echo survived >out' | head -1; echo \${PIPESTATUS[0]}`,
  ],
  [
    'a reader that has left, with SIGPIPE ignored',
    `trap '' PIPE; RUN perl -e '$| = 1; sleep 1; print "a" or exit 7' | :; echo \${PIPESTATUS[0]}`,
  ],
  [
    'a command that closes its stdout',
    `RUN sh -c 'echo a; exec >&-; until [ -e go ]; do sleep 0.05; done' | { cat; touch go; }`,
  ],
  [
    'a command that closes a descriptor',
    `RUN sh -c 'echo a >&3; exec 3>&-; until [ -e go ]; do sleep 0.05; done' 3>&1 >out | { cat; touch go; }`,
  ],
  ['the last output, while a job lingers', `RUN sh -c 'sleep 1 & printf dum'; echo next`],
  [
    'a lock that a lingering job has closed',
    `(flock 200; RUN bash -c 'sleep 1 200>&- &') 200>lock; flock -n lock echo free`,
  ],
  ['a real-time signal', `RUN bash -c 'kill -s RTMIN+3 $$' 2>/dev/null; echo $?`],
  ['a script without #!', 'RUN ./plain word'],
  ['a variable that is not UTF-8', `ODD=$'caf\\xe9' RUN printenv ODD >out`],
  ["a script's background job, which ignores Ctrl-C", `RUN sh -c 'kill -INT $$; kill -QUIT $$; echo alive' & wait`],
])('%s', async ([name, script], context) => {
  context.skip(/real-time|lock/.test(name) && process.platform !== 'linux', 'needs Linux');
  requirePrograms(context, 'perl');
  await compare(script);
});

test('a gigabyte to a file passes in bounded memory', async (context) => {
  context.skip(process.platform !== 'linux', 'needs /proc');
  const script = `tvault run sh -c 'head -c 1000000000 /dev/zero; grep VmHWM /proc/$PPID/status >&2' >out; wc -c <out`;
  const { stdout, stderr } = await (await homeWith()).bash(script);
  expect([stdout, parseInt(/\d+/.exec(stderr)) < 200_000]).toEqual(['1000000000\n', true]);
});

describe('when the terminal closes', () => {
  const SERVER = `sh -c 'echo \\$\\$ >pid; exec sleep 60'`;
  test.for([
    ['a server below a launcher', `RUN sh -c "${SERVER}; :"`, false],
    ['a server that was left behind', `RUN sh -c "${SERVER} >/dev/null 2>&1 &"; sleep 60`, false],
    ['a reader that ignores the signal', `RUN sh -c 'trap "" HUP; echo $$ >pid; exec cat'`, false],
    ['a server under nohup', `RUN sh -c "nohup ${SERVER} >/dev/null 2>&1; :"`, true],
  ])('%s', async ([, script, survives], context) => {
    for (const run of ['', 'tvault run --']) {
      const home = await homeWith();
      const { tmux } = await openTerminal(context, home);
      tmux(['new-session', '-d', '-s', 'server', 'bash', '-c', script.replace('RUN', run)]);
      await expect.poll(() => existsSync(join(home.dir, 'pid')) && home.read('pid')).toMatch(/\n/);
      const pid = Number(home.read('pid'));
      await sleep(300);
      expect(isRunning(pid)).toBe(true);
      tmux(['kill-session', '-t', 'server']);
      await sleep(survives ? 500 : 0);
      await expect.poll(() => isRunning(pid)).toBe(survives);
      if (survives) process.kill(pid);
    }
  });
});

describe('beside other programs on one terminal', () => {
  const SERVER = `sh -c 'trap "echo stopped $0; exit 0" INT; echo started $0; while :; do sleep 0.1; done'`;

  test.for([
    ['another run', 'tvault run --'],
    ['a bare command', ''],
  ])('Ctrl-C stops a run and %s under make, and the terminal is left as it was', async ([, second], context) => {
    requirePrograms(context, 'make');
    const home = await homeWith();
    const recipe = SERVER.replaceAll('$', '$$$$');
    home.write('Makefile', `all: a b\na: ; @tvault run -- ${recipe} a\nb: ; @sleep 1; ${second} ${recipe} b\n`);
    const terminal = await openTerminal(context, home);
    terminal.enter('stty -g >before; make -j2');
    await terminal.shows(/^started a\nstarted b\n/m);
    terminal.press('C-c');
    await terminal.shows(/stopped a[^]*stopped b|stopped b[^]*stopped a/);
    await terminal.atPrompt();
    terminal.enter('stty -g | cmp - before && echo same');
    await terminal.shows(/^same$/m);
  });
});
