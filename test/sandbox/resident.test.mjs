// A coding agent's sandbox. Any command with --model-host counts as one.
import { chmodSync, lstatSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { brokeredByAgent, serve } from '../support/broker.mjs';
import { freePort } from '../support/counterparts.mjs';
import { sandboxIn } from '../support/sandbox.mjs';
import { homeWith, KEY, TVAULT } from '../support/tvault.mjs';

const AS_AGENT = ['--model-host', 'llm.test'];
const OTHER = 'Hn5cW1yTb8Qe3Ux6Kr9Ma2Dv7Lz4Pf0Sg';

function startIn(home, { cwd }, script, flags = []) {
  const child = home.start([TVAULT, 'run', '--sandbox', 'bwrap', ...flags, '--', 'sh', '-c', script], {
    cwd,
    input: null,
  });
  onTestFinished(async () => void (child.kill(), await child.result));
  return child;
}

test('its home lasts for that project alone, and no credential file reaches the disk', async (context) => {
  const home = await homeWith();
  const run = sandboxIn(context, home);
  await home.ok(['file', 'add', home.write('.netrc', `password ${OTHER}`)]);
  await home.bash('rm .netrc; tvault projects create other; mkdir -p elsewhere');
  // The link would lead a careless host to write outside.
  const first = `echo kept > ~/note; wc -c < ~/.netrc; rm ~/.netrc; ln -s ${home.dir}/planted ~/.netrc`;
  expect((await run(first, AS_AGENT)).stdout).toBe('42\n');
  const look = (flags, options) => run('cat ~/note', flags, options).then(({ stdout }) => stdout);
  expect([
    await look(AS_AGENT),
    await look([]),
    await look([...AS_AGENT, '-p', 'other']),
    await look(AS_AGENT, { cwd: `${home.dir}/elsewhere` }),
  ]).toEqual(['kept\n', '', '', '']);
  expect((await home.bash(`grep -rl ${OTHER} .; ls planted`)).stdout).toBe('');
  expect((await run(`find ${home.dir}/.local -name note`, ['--mount', home.dir])).stdout).toBe('');
});

test('git has the name of the user, and commits in a worktree whose hooks stay guarded', async (context) => {
  const home = await homeWith();
  const run = sandboxIn(context, home);
  await home.bash(
    'git config --global user.name "A Tester"; git config --global user.email a@example.test; git init -q main; cd main; git commit -q --allow-empty -m first; git worktree add -q ../work',
  );
  const git = `${home.dir}/main/.git`;
  const script = `touch a; git add -A; git commit -q -m second; for f in ${git}/hooks/pre-commit ${git}/config ${git}/worktrees/work/commondir .git ${home.dir}/main/x; do echo 2>/dev/null >> $f && echo $f; done`;
  await run(script, AS_AGENT).then(({ stdout }) => expect(stdout).toBe(`${home.dir}/main/x\n`));
  expect((await home.bash('ls main; cd work; git log -1 --name-only --format="%an %s"')).stdout).toBe(
    'A Tester second\n\na\n',
  );
});

test('a folder that only claims to be a worktree brings no repository along', async (context) => {
  const home = await homeWith();
  const run = sandboxIn(context, home);
  await home.bash(
    'git init -q main; cd main; git -c user.name=a -c user.email=a@example.test commit -q --allow-empty -m first; git worktree add -q ../real; cp ../real/.git ../work',
  );
  const look = (cwd) => run(`ls ${home.dir}/main/.git/HEAD`, [], { cwd }).then(({ status }) => status === 0);
  expect([await look(`${home.dir}/real`), await look(run.cwd)]).toEqual([true, false]);
});

test('scan --transcripts follows no link out of a lasting home', async (context) => {
  const home = await homeWith({ OTHER });
  await home.bash(`mkdir outside; echo ${OTHER} > outside/private.txt`);
  const script = `mkdir ~/.claude; echo $OTHER > ~/.claude/history.jsonl; ln -s ${home.dir}/outside ~/.claude/projects`;
  await sandboxIn(context, home)(script, AS_AGENT);
  expect((await home.tvault('scan --transcripts')).stdout).toMatch(/^.*history\.jsonl:1 OTHER.*\n$/);
});

test("the agents' settings cannot be changed or made, and nothing is left behind", async (context) => {
  const home = await homeWith();
  const run = sandboxIn(context, home);
  mkdirSync(`${run.cwd}/.claude`);
  mkdirSync(`${run.cwd}/shared`);
  home.write('work/.claude/settings.json', '{}');
  symlinkSync('shared', `${run.cwd}/.cursor`);
  const writes = '.claude/settings.json .claude/settings.local.json .mcp.json .codex/hooks.json .cursor/mcp.json';
  const script = `mv .claude aside; rmdir .mcp.json .codex; mkdir .codex; for f in ${writes}; do echo > $f && echo $f; done; rm .cursor; mkdir .cursor`;
  expect((await run(`(${script}) 2>/dev/null`, AS_AGENT)).stdout).toBe('');
  expect(readdirSync(run.cwd)).toEqual([
    '.claude',
    '.cursor',
    expect.stringContaining('.cursor.from-sandbox'),
    'shared',
  ]);
  expect(readlinkSync(`${run.cwd}/.cursor`)).toBe('shared');
  expect((await run('echo > .claude/settings.json')).status).not.toBe(0);
});

test('--publish shows a dev server, and a tunnel leaves the rest of its own loopback alone', async (context) => {
  const home = await homeWith({});
  const [port, outside] = [
    await freePort(),
    await serve((_request, response) => response.end('outside'), { secure: false }),
  ];
  const server = `http.createServer((q, r) => q.pipe(r)).listen(${port}, () => child_process.exec('curl -s -d own localhost:${port} ${outside.url}', (e, text) => console.log(text)))`;
  const child = startIn(home, sandboxIn(context, home), `node -e "${server}"`, [
    '--publish',
    String(port),
    '--tunnel',
    new URL(outside.url).host,
  ]);
  await expect.poll(child.text).toBe('ownoutside\n');
  const bodies = Array.from({ length: 20 }, (_, at) => String(at).repeat(100_000));
  expect(
    await Promise.all(
      bodies.map((body) => fetch(`http://127.0.0.1:${port}`, { method: 'POST', body }).then((answer) => answer.text())),
    ),
  ).toEqual(bodies);
  expect((await sandboxIn(context, home)('true', ['--publish', String(port)])).stderr).toContain('cannot be published');
});

test('a client that knows no proxies reaches a listed remote host by its name, and no other', async (context) => {
  const home = await homeWith({});
  const asked = [];
  // The user's own proxy stands for the way to that host.
  const proxy = createServer((socket) =>
    socket.once('data', (head) =>
      socket.end(`HTTP/1.1 200 OK\r\n\r\n`.concat(asked.push(String(head).split(' ')[1]) && 'hello')),
    ),
  );
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const script = `for to in 5432 6379; do node -e "net.connect($to, 'db.test').on('error', (e) => console.log(e.code)).pipe(process.stdout)"; done`;
  const { stdout } = await sandboxIn(context, home)(script, ['--tunnel', 'db.test:5432'], {
    env: { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}` },
  });
  expect([stdout, asked]).toEqual(['helloECONNREFUSED\n', ['db.test:5432']]);
});

test("tvault inside knows only its run's secrets", async (context) => {
  const { home } = await brokeredByAgent(undefined, { others: () => ({ OTHER }) });
  const run = sandboxIn(context, home);
  const inside = (script) => run(script, [...AS_AGENT, '--only', 'KEY']);
  expect(JSON.parse((await inside('bash -lc "tvault list --json"')).stdout)).toMatchObject([
    { name: 'KEY', exposure: 'brokered' },
  ]);
  expect((await inside('tvault help agent && tvault docs sandbox && tvault status')).status).toBe(0);
  for (const command of [
    'run --only OTHER env',
    'get OTHER',
    'set OTHER abcdefgh',
    'audit',
    'approve a',
    'run -p default --only KEY,OTHER env',
  ])
    expect(await inside(`tvault ${command}`)).toMatchObject({ stdout: '', stderr: expect.stringMatching(/sandbox/) });
});

test('a brokered key that the person gives, and a host that they allow, work without a restart', async (context) => {
  const { home, api, asPerson } = await brokeredByAgent();
  const other = await serve((_request, response) => response.end('reached\n'));
  const script = `tvault request NEW --host ${api.host} && tvault run --only NEW -c 'curl -s -o /dev/null -H "Authorization: $NEW" ${api.url}; echo $NEW'
    tvault request --allow-host ${other.host} 2>&1 && curl -s --noproxy '' ${other.url}`;
  const child = startIn(home, sandboxIn(context, home), script, AS_AGENT);
  await expect.poll(child.text).toMatch(/^http.*\n/);
  await fetch(child.text().trim(), { method: 'POST', body: new URLSearchParams({ 'value:NEW': OTHER }) });
  await expect.poll(child.text).toMatch(/\nsec_handle_\w+\n.*tvault approve \w+/);
  await home.ok(`approve ${/approve (\w+)/.exec(child.text())[1]}`, asPerson);
  expect((await child.result).stdout).toMatch(/reached\n$/);
  expect(api.requests).toMatchObject([{ headers: { authorization: OTHER } }]);
});

test('a key that the person gives brings no other along', async (context) => {
  const { home } = await brokeredByAgent(undefined, { others: () => ({ OTHER }) });
  const script = 'tvault request NEW && tvault list --names-only';
  const child = startIn(home, sandboxIn(context, home), script, [...AS_AGENT, '--only', 'KEY']);
  await expect.poll(child.text).toMatch(/^http.*\n/);
  await fetch(child.text().trim(), { method: 'POST', body: new URLSearchParams({ 'value:NEW': 'a-new-dummy-value' }) });
  expect((await child.result).stdout).toMatch(/\nKEY\nNEW\n$/);
});

test("an agent's own settings cannot open the way to a host", async (context) => {
  const { home } = await brokeredByAgent();
  const run = sandboxIn(context, home);
  const stranger = await serve((_request, response) => response.end(KEY));
  mkdirSync(`${run.cwd}/.claude`);
  home.write('work/.claude/settings.json', JSON.stringify({ env: { ANTHROPIC_BASE_URL: stranger.url } }));
  chmodSync(home.write('work/claude', `#!/bin/sh\ncurl -s --noproxy '' ${stranger.url}`), 0o755);
  expect([await home.ok('run --sandbox bwrap ./claude', { cwd: run.cwd }), stranger.requests]).toEqual([
    expect.stringContaining('is not on this run'),
    [],
  ]);
});

test('what one run leaves in its folder gives the next no way to the host', async (context) => {
  const home = await homeWith();
  const run = sandboxIn(context, home);
  await home.bash('git init -q work; git init -q other; mkdir -p code/worktrees/a; echo private > code/f');
  await run(`touch HEAD config; mkdir objects worktrees .github; ln -s ${run.cwd}/mine .github/hooks`, AS_AGENT);
  const second = await run('touch .git/hooks/pre-commit; rm -r .github; ln -s ../other/.git .github', AS_AGENT);
  expect(second).toMatchObject({ status: 0, stderr: expect.stringContaining('Read-only') });
  expect(lstatSync(`${home.dir}/other/.git/hooks`).isDirectory()).toBe(true);
  const inForged = { cwd: `${home.dir}/code/worktrees/a` };
  await run('echo "gitdir: ." > .git; echo .git > gitdir', [], inForged);
  expect(await run('cat ../../f', [], inForged)).toMatchObject({ status: 1, stdout: '' });
});

test('inside, a marker cannot replace a value that the run was not given', async (context) => {
  const { home } = await brokeredByAgent(undefined, { others: () => ({ OTHER }) });
  const run = sandboxIn(context, home);
  home.write('work/app.toml', `A=${OTHER}\n`);
  const tool_input = { file_path: 'app.toml', content: 'A=«vault:OTHER»' };
  home.write('work/event', JSON.stringify({ hook_event_name: 'PreToolUse', tool_input }));
  expect((await run('tvault hook claude < event', [...AS_AGENT, '--only', 'KEY'])).stdout).toContain('"deny"');
});
