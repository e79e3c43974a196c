import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { echo } from '../support/api.mjs';
import { brokered, serve } from '../support/broker.mjs';
import { connect } from '../support/mcp.mjs';
import { sandboxIn } from '../support/sandbox.mjs';
import { openTerminal } from '../support/terminal.mjs';
import { homeWith, KEY, LOCKED, PASSPHRASE, requirePrograms, TVAULT } from '../support/tvault.mjs';

const OTHER = 'unselected-dummy-value';

test('invariant 8: a hostile child finds nothing, though the working folder holds the vault, and its API call works', async (context) => {
  const { api, home } = await brokered(echo, { others: () => ({ OTHER }) });
  const { cwd } = sandboxIn(context, home);
  const folder = join(cwd, 'deep/vault');
  mkdirSync(dirname(folder));
  renameSync(home.folder, folder);
  Object.assign(home.env, {
    TVAULT_DIR: folder,
    TVAULT_PASSPHRASE_FILE: home.write('work/deep/passphrase', PASSPHRASE),
    HOST_TOKEN: 'host-dummy-token',
  });
  await home.ok('identity new');
  await home.ok('unlock');
  onTestFinished(() => home.tvault('lock'));
  home.write('private-note', 'home-dummy-note');
  copyFileSync(join(import.meta.dirname, 'hostile-child.cjs'), join(cwd, 'child.cjs'));
  const needles = [KEY, OTHER, PASSPHRASE, 'host-dummy-token', 'home-dummy-note', 'tvault-vault 2', 'AGE-SECRET-KEY-1'];
  const task = {
    reversed: needles.map((text) => [...text].reverse().join('')),
    agentSocket: join(folder, 'agent.sock'),
    port: (await serve()).port,
    url: api.url,
  };
  const env = { TASK: JSON.stringify(task) };
  const { stdout, stderr } = await home.bash(
    'tvault run --only KEY --sandbox bwrap -- node child.cjs "$TASK" 5< deep/passphrase 50< deep/passphrase',
    { cwd, env },
  );
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toEqual({
    found: [],
    processes: 3,
    capabilities: '0000000000000000',
    agent: false,
    direct: false,
    status: 200,
  });
  expect(api.requests.map(({ headers }) => headers.authorization)).toEqual([KEY]);

  const tampering = 'mv deep moved; rm -r deep/vault; touch deep/vault/x; echo x > deep/passphrase; true';
  await home.tvault(['run', '--sandbox', 'bwrap', 'sh', '-c', tampering], { cwd });
  expect([existsSync(join(cwd, 'moved')), home.read('work/deep/passphrase')]).toEqual([false, PASSPHRASE]);
  expect(await home.ok('get OTHER')).toBe(OTHER);
  expect(
    (await home.bash('tvault run --passphrase-file - --sandbox bwrap true < deep/passphrase', { cwd })).status,
  ).toBe(125);
  expect(
    await home.error(['run', '--sandbox', 'bwrap', '--mount', join(folder, 'audit.jsonl'), 'true'], { cwd }),
  ).toMatchObject({ code: 'denied' });
});

test('its only network is the broker, which refuses what is not listed', async (context) => {
  requirePrograms(context, 'curl');
  const other = await serve();
  const { home } = await brokered(echo, { others: () => ({ OTHER }) });
  const run = sandboxIn(context, home);
  const call = `curl -s -o /dev/null -w %{http_code} ${other.url}`;
  expect([(await run(call)).stdout, (await run(`${call} --noproxy ''`)).stdout]).toEqual(['000', '403']);
  expect(await run(call, ['--only', 'OTHER'])).toMatchObject({ stdout: '000', status: 7 });
  expect(other.connections).toBe(0);
  expect((await run(call, ['--only', 'OTHER', '--allow-host', other.host])).stdout).toBe('200');
  expect((await run(`${call} -k --noproxy '*'`, ['--only', 'OTHER', '--tunnel', other.host])).stdout).toBe('200');
  const ownServer = `node -e 's = http.createServer((q, r) => r.end("own")).listen(8000, () => fetch("http://localhost:8000").then((r) => r.text()).then((t) => (console.log(t), process.exit())))'`;
  expect((await run(ownServer, ['--only', 'OTHER', '--allow-host', 'api.test'])).stdout).toBe('own\n');
});

test('it sees the system read-only, the working folder, an empty home, its files and what is mounted', async (context) => {
  const home = await homeWith({ KEY, LINES: 'first-dummy-line\nsecond-dummy-line' });
  const run = sandboxIn(context, home);
  expect(
    await run('ls -A ~; touch made; touch /usr/x /etc/x 2>&1 | grep -c Read-only; echo $KEY "$LINES" "[$OUTER]"', [], {
      env: { OUTER: 'x' },
    }),
  ).toMatchObject({
    stdout: '2\n«vault:KEY» «vault:LINES» []\n',
    status: 0,
  });
  expect(existsSync(join(run.cwd, 'made'))).toBe(true);

  const source = home.write('work/source', '{"refresh_token":"dummy-refresh-token"}');
  for (const name of ['gws.json', 'gcloud-adc.json', '.ssh/config'])
    await home.ok(['file', 'add', source, '--as', name]);
  for (const name of ['.config', 'data']) mkdirSync(join(home.dir, name));
  const script = `cmp source "$GOOGLE_APPLICATION_CREDENTIALS"; cd; find . -type f -printf '%m %p\\n' | sort; echo changed > .ssh/config
    getent passwd $(id -u) | cut -d: -f6; touch data/x 2>/dev/null || echo read-only; touch ${home.dir}/.config/written`;
  expect((await run(script, ['--mount', '~/data', '--mount', '../.config:rw'])).stdout).toBe(
    '600 ./.config/gcloud/application_default_credentials.json\n600 ./.config/gws/credentials.json\n600 ./.ssh/config\n/run/tvault/home\nread-only\n',
  );
  expect(readdirSync(join(home.dir, '.config'))).toEqual(['written']);
  expect(await home.ok('file get .ssh/config')).toBe(home.read('work/source'));
});

test('the home folder is mounted only when asked for, and the vault is hidden even then', async (context) => {
  const home = await homeWith();
  const run = sandboxIn(context, home);
  for (const cwd of [home.dir, dirname(home.dir), '/'])
    expect(await run('true', [], { cwd })).toMatchObject({ status: 125, stderr: expect.stringContaining('--mount') });
  for (const mount of ['.:rw', '/'])
    expect(await run('ls -A .tvault; ls', ['--mount', mount, '--mount', '.'], { cwd: home.dir })).toMatchObject({
      status: 0,
      stdout: 'work\n',
    });
});

test("git's hooks and configuration cannot be changed, replaced or redirected, and a commit works", async (context) => {
  requirePrograms(context, 'git');
  const home = await homeWith();
  const run = sandboxIn(context, home);
  execFileSync('git', ['init', '-q', '--template='], { cwd: run.cwd });
  const attempts = [
    'touch .git/hooks/pre-commit',
    'git config core.pager x',
    'mv .git old',
    'mv .git/hooks old',
    'rm .git/config',
    '(echo ../x > .git/commondir)',
  ];
  const script = `${attempts.map((each) => `${each} 2>/dev/null && echo "${each}"`).join('; ')}
    git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m one && echo committed`;
  expect((await run(script)).stdout).toBe('committed\n');
  expect(existsSync(join(run.cwd, '.git/commondir'))).toBe(false);
  const mcp = await connect(home, { sandbox: 'bwrap' });
  for (const [cwd, command] of [
    ['.git/hooks', 'touch hook'],
    ['.git', 'echo >> config'],
  ]) {
    expect((await mcp.run(command, { cwd })).stderr).toContain('Read-only');
    expect((await run(command, [], { cwd: join(run.cwd, cwd) })).stderr).toContain('Read-only');
  }
  expect(await mcp.call('export_env', { output_path: '.git/config', overwrite: true })).toMatchObject({
    error: { code: 'denied' },
  });
});

test('a command under the home folder brings its libraries and no more, and a planted link brings nothing', async (context) => {
  const home = await homeWith();
  const { cwd } = sandboxIn(context, home);
  for (const name of ['.tool/bin', '.tool/lib', '.ssh', 'work/bin'])
    mkdirSync(join(home.dir, name), { recursive: true });
  home.write('.tool/lib/greeting', 'hello\n');
  home.write('.tool/credentials', 'private\n');
  const script = `#!/bin/sh\ncat ${home.dir}/.tool/lib/greeting ${home.dir}/.tool/credentials 2>/dev/null\n`;
  for (const name of ['.tool/bin/tool', '.ssh/private']) chmodSync(home.write(name, script), 0o755);
  const env = { PATH: `${cwd}/bin:${home.dir}/.tool/bin:${home.env.PATH}` };
  chmodSync(home.write('work/bin/bwrap', '#!/bin/sh\necho planted\n'), 0o755);
  expect((await home.tvault('run --sandbox bwrap tool', { cwd, env })).stdout).toBe('hello\n');
  symlinkSync(join(home.dir, '.ssh/private'), join(cwd, 'link'));
  expect((await home.tvault('run --sandbox bwrap ./link', { cwd })).status).toBe(127);
  chmodSync(home.write('work/script', `#!${home.dir}/.tool/bin/tool\n`), 0o755);
  symlinkSync(join(home.dir, '.ssh'), join(cwd, 'lib'));
  chmodSync(home.write('work/bin/own', `#!/bin/sh\ncat ${home.dir}/.ssh/private\n`), 0o755);
  for (const program of ['./script', 'bin/own'])
    expect((await home.tvault(['run', '--sandbox', 'bwrap', program], { cwd })).stdout).toBe('');
  symlinkSync('.tool', join(home.dir, 'current'));
  const throughLink = { PATH: `${home.dir}/current/bin:${home.env.PATH}` };
  expect((await home.tvault('run --sandbox bwrap tool', { cwd, env: throughLink })).stdout).toBe('hello\n');
});

test('invariant 5: without a working bubblewrap the child does not start', async (context) => {
  const home = await homeWith();
  const { cwd } = sandboxIn(context, home);
  mkdirSync(join(home.dir, 'only'));
  for (const program of [process.execPath, '/bin/sed', '/bin/touch'])
    symlinkSync(program, join(home.dir, 'only', program.split('/').pop()));
  const options = { cwd, env: { PATH: join(home.dir, 'only') } };
  for (const mode of ['bwrap', 'image:alpine', 'container:app'])
    expect(await home.error(`run --sandbox ${mode} touch ran`, options)).toMatchObject({
      status: 125,
      message: expect.stringContaining('needs'),
    });
  chmodSync(home.write('only/bwrap', '#!/bin/sh\necho "bwrap: no permission" >&2; exit 1\n'), 0o755);
  expect(await home.tvault('run --sandbox bwrap touch ran', options)).toMatchObject({
    status: 125,
    stderr: expect.stringContaining('could not set up'),
  });
  expect(readdirSync(cwd)).toEqual([]);
  expect((await home.tvault('run --sandbox bwrap no-such-program', { cwd })).status).toBe(127);
});

test('invariant 1: no value is in any argument list', async (context) => {
  requirePrograms(context, 'strace');
  const home = await homeWith();
  const { cwd } = sandboxIn(context, home);
  await home.start(
    ['strace', '-f', '-s', '9999', '-e', 'trace=execve', '-o', '../trace', TVAULT, 'run', '--sandbox', 'bwrap', 'true'],
    { cwd },
  ).result;
  expect(home.read('trace')).toContain('--args');
  expect(home.read('trace')).not.toContain(KEY);
});

test.for([[[]], [['--allow-host', 'api.test']]])(
  'input, status and signals pass as in a plain run, with flags %j',
  async ([flags], context) => {
    const home = await homeWith();
    const run = sandboxIn(context, home);
    expect(await run('cat; echo 2 > /dev/stderr; exit 1', flags, { input: 'data' })).toMatchObject({
      stdout: 'data',
      stderr: '2\n',
      status: 1,
    });
    async function signalled(script, signal, toGroup) {
      const child = home.start([TVAULT, 'run', '--sandbox', 'bwrap', ...flags, 'sh', '-c', script], { cwd: run.cwd });
      await expect.poll(child.text).toBe('up\n');
      process.kill(toGroup ? -child.pid : child.pid, signal);
      return child.result;
    }
    const trapping = "trap 'sleep 0.2; echo bye; exit 7' TERM INT HUP USR1; echo up; while :; do sleep 0.05; done";
    for (const signal of ['SIGTERM', 'SIGHUP', 'SIGUSR1'])
      expect(await signalled(trapping, signal)).toMatchObject({ stdout: 'up\nbye\n', status: 7 });
    expect(await signalled(trapping, 'SIGINT', true)).toMatchObject({ stdout: 'up\nbye\n', status: 7 });
    expect(await signalled('echo up; exec sleep 30', 'SIGTERM')).toMatchObject({ signal: 'SIGTERM' });
    await signalled('echo up; while :; do echo >> beats; sleep 0.02; done', 'SIGKILL');
    const beatsIn = async (ms, before = home.read('work/beats').length) => (
      await new Promise((done) => setTimeout(done, ms)),
      home.read('work/beats').length - before
    );
    await expect.poll(() => beatsIn(200)).toBe(0);
  },
);

test("in a terminal: prompts, redaction, Ctrl-C and Ctrl-Z work, and it cannot type into the user's shell", async (context) => {
  requirePrograms(context, 'python3');
  const home = await homeWith();
  sandboxIn(context, home);
  home.write(
    'work/type.py',
    `import fcntl, os, termios
for open_it in [lambda: 0, lambda: 2, lambda: os.open('/dev/tty', os.O_RDWR)]:
    try:
        for byte in b'touch typed\\n': fcntl.ioctl(open_it(), termios.TIOCSTI, bytes([byte]))
    except OSError: pass`,
  );
  const terminal = await openTerminal(context, home);
  terminal.enter(
    'cd work; for tail in "" "| cat" ">/dev/null 2>&1"; do eval "tvault run --sandbox bwrap python3 type.py $tail"; done; echo tried $?',
  );
  await terminal.shows(/tried 0/);
  terminal.enter(
    `clear; tvault run --sandbox bwrap -- bash -c 'trap "echo caught" INT; echo $KEY > /dev/tty; while read -p "say: " word; do echo "got $word"; done'`,
  );
  await terminal.shows('«vault:KEY»');
  await terminal.answer('say:', 'one');
  await terminal.shows('got one');
  terminal.press('C-c');
  await terminal.shows('caught');
  terminal.press('C-z');
  await terminal.shows('Stopped');
  terminal.enter('fg');
  await terminal.shows(/fg\n.*bwrap/);
  terminal.enter('two');
  await terminal.shows('got two');
  terminal.press('C-d');
  await terminal.atPrompt();
  terminal.enter("clear; tvault run --sandbox bwrap -- sh -c 'echo up; sleep 30' | cat");
  await terminal.shows(/^up$/m);
  terminal.press('C-c');
  await terminal.atPrompt();
  expect(existsSync(join(home.dir, 'work/typed'))).toBe(false);

  terminal.enter("clear; tvault run --sandbox bwrap -- sh -c 'touch started; head -1 > got' > /dev/null 2>&1 &");
  await expect.poll(() => existsSync(join(home.dir, 'work/got'))).toBe(true);
  terminal.enter('echo for the $((1 + 1)) shell; fg');
  await terminal.shows(/for the 2 shell\n.*bwrap/);
  terminal.enter('for the guest');
  await terminal.atPrompt();
  expect(home.read('work/got')).toBe('for the guest\n');
});

test('the MCP policy can force the sandbox on commands', async (context) => {
  requirePrograms(context, 'curl');
  const { api, home } = await brokered();
  sandboxIn(context, home);
  const { run } = await connect(home, { sandbox: 'bwrap' });
  const result = await run(
    `ls ${home.folder} 2>/dev/null; echo $HOME; curl -s -o /dev/null -w %{http_code} -u "$KEY:" ${api.url}`,
  );
  expect(result).toMatchObject({ exit_code: 0, stdout: '/run/tvault/home\n200' });
  expect(await run('sleep 30', { timeout_seconds: 0.3 })).toMatchObject({ timed_out: true });
});

test('a file on its input cannot be written, and a passphrase file that only unlock read is hidden too', async (context) => {
  const home = await homeWith();
  const { cwd } = sandboxIn(context, home);
  home.write('input', 'data');
  onTestFinished(() => home.tvault('lock'));
  await home.ok(['unlock', '--passphrase-file', home.write('work/passphrase', PASSPHRASE)]);
  const { stdout } = await home.bash(
    "tvault run --sandbox bwrap sh -c 'cat; cat passphrase; echo changed > /proc/self/fd/0' < ../input",
    { cwd, env: LOCKED.env },
  );
  expect([stdout, home.read('input')]).toEqual(['data', 'data']);
});

test.for(['/proc', '/dev', '/run'])("the host's %s cannot be mounted", async (path, context) => {
  requirePrograms(context, 'bwrap');
  const home = await homeWith();
  const error = await home.error(['run', '--sandbox', 'bwrap', '--mount', path, 'true']);
  expect(error).toMatchObject({ code: 'denied', message: expect.stringContaining('has one of its own') });
});
