// `tvault setup`, what `doctor` says of it, and `import --mcp`.
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse as parseToml } from '@decimalturn/toml-patch';
import { parse } from 'jsonc-parser';
import { describe, expect, onTestFinished, test } from 'vitest';
import { replaceText } from '../../src/formats/settings-file.ts';
import { connect } from '../support/mcp.mjs';
import { homeWith, KEY, LOCKED, requirePrograms, TVAULT } from '../support/tvault.mjs';

const AGENTS = 'claude codex cursor gemini vscode';

async function homeOf(files, secrets) {
  const home = await homeWith(secrets);
  for (const [path, text] of Object.entries({ 'work/README': '', ...files })) {
    mkdirSync(dirname(join(home.dir, path)), { recursive: true });
    home.write(path, text);
  }
  const snapshot = () =>
    Object.fromEntries(
      readdirSync(home.dir, { recursive: true })
        .filter((path) => !path.startsWith('.tvault'))
        .map((path) => [path, statSync(join(home.dir, path)).isFile() && home.read(path)]),
    );
  return Object.assign(home, { snapshot, inWork: { cwd: join(home.dir, 'work') } });
}

const OTHERS =
  '{\n\t// Mine.\n\t"hooks": {\n\t\t"PreToolUse": [\n\t\t\t{\n\t\t\t\t"command": "lint"\n\t\t\t}\n\t\t]\n\t},\n\t"big": 12345678901234567890 // Last.\n}\n';
const THEIR_FILES = {
  'work/.claude/settings.local.json': OTHERS,
  '.claude/settings.json': OTHERS.replaceAll('\n', '\r\n'),
  '.claude.json': '{"projects":{"/other":{"mcpServers":{}}},"numStartups":3}',
  '.codex/config.toml': '# Mine.\nmodel = "a" # Why.\n\n[mcp_servers.other]\ncommand = "b"\n',
  'work/.codex/config.toml': 'model = "a"\n',
  'work/.gemini/settings.json': '\ufeff{\n    "theme": "dark",\n}\n',
  'work/.cursor/hooks.json': '{\n  "version": 1,\n  "hooks": {\n    "stop": []\n  }\n}\n',
};

describe.for(['', ' --global'])('setup%s', (flag) => {
  test.for([
    ['no files', {}],
    ['files of their own', THEIR_FILES],
  ])('with %s: once is enough, and --remove takes back just that', async ([, files]) => {
    const home = await homeOf(files);
    const before = home.snapshot();
    expect(await home.error(`setup ${AGENTS}${flag}`, home.inWork)).toMatchObject({
      code: 'usage',
      hint: expect.stringContaining('--yes'),
    });
    expect(home.snapshot()).toEqual(before);
    expect((await home.json(`setup ${AGENTS} -y${flag}`, home.inWork)).changed).toHaveLength(15);
    const after = home.snapshot();
    for (const [path, text] of Object.entries(files))
      for (const comment of text.match(/(?:\/\/|#) \w+\./g) ?? []) expect(after[path]).toContain(comment);
    expect([(await home.json(`setup ${AGENTS} -y${flag}`, home.inWork)).changed, home.snapshot()]).toEqual([[], after]);
    await home.ok(`setup --remove -y${flag}`, home.inWork);
    expect(home.snapshot()).toEqual(before);
  });
});

test('it finds the agents in use, and a broken file stops all changes', async () => {
  const home = await homeOf({
    '.codex/config.toml': '',
    '.gemini/a': '',
    'work/.gemini/settings.json': `{\n"key": "${KEY}" oops }`,
  });
  const before = home.snapshot();
  expect((await home.error('setup -y', home.inWork)).message).toMatch(
    /settings.json was left as it is: it is not valid JSON, at line 2\.$/,
  );
  expect(home.snapshot()).toEqual(before);
  home.write('work/.gemini/settings.json', '');
  expect((await home.json('setup -y', home.inWork)).agents).toEqual(['codex', 'gemini']);
});

test('a skill of the same name that the user wrote is neither replaced nor removed', async () => {
  const path = 'work/.claude/skills/tvault/SKILL.md';
  const home = await homeOf({ [path]: 'Mine.' });
  for (const command of ['setup claude -y', 'setup claude --remove -y']) {
    await home.ok(command, home.inWork);
    expect(home.read(path)).toBe('Mine.');
  }
});

test('a file that another program has changed meanwhile is not replaced', async () => {
  const home = await homeOf({ 'a.json': 'theirs' });
  expect(() => replaceText(join(home.dir, 'a.json'), 'as read', 'ours')).toThrow('has just been changed');
  expect(home.read('a.json')).toBe('theirs');
});

test('the server starts with no PATH, and its policy lets a model add a secret but not replace or delete one', async () => {
  const home = await homeOf({}, { KEY, PORT: { value: '3000', exposure: 'plain' } });
  await home.ok('setup cursor -y', home.inWork);
  const { command, args, env } = JSON.parse(home.read('work/.cursor/mcp.json')).mcpServers.tvault;
  const { call, tools } = await connect(home, undefined, {
    command,
    flags: args.slice(1),
    env: { ...env, PATH: '/nowhere' },
  });
  for (const [tool, input] of Object.entries({
    generate: {},
    set: { value: 'another-dummy' },
    delete: {},
    rollback: { to_version: 1 },
  }))
    expect(await call(`${tool}_secret`, { key: 'KEY', ...input })).toMatchObject({ error: { code: 'denied' } });
  await call('generate_secret', { key: 'NEW' });
  await call('set_secret', { key: 'PORT', value: '3001' });
  expect(await home.json('list')).toMatchObject([{ version: 1 }, { version: 1 }, { version: 2 }]);
  expect(JSON.stringify(tools)).not.toMatch(/exclusiveMinimum|propertyNames/);
});

test('an existing policy gains the project, and keeps its comments', async () => {
  const home = await homeOf({});
  await home.ok('mcp init');
  const before = home.read('.tvault/mcp-policy.yaml');
  await home.ok('projects create shop');
  await home.ok('setup claude -y -p shop', home.inWork);
  expect(home.read('.tvault/mcp-policy.yaml')).toBe(before.replace('["default"]', '["default", shop]'));
});

test('doctor says what is enforced for each agent', async () => {
  const home = await homeOf({ '.cursor/a': '' });
  await home.ok('setup claude codex gemini -y', home.inWork);
  home.write('work/.gemini/settings.json', home.read('work/.gemini/settings.json').replaceAll(TVAULT, '/moved/tvault'));
  expect(await home.ok('doctor', home.inWork)).toMatch(/warn +claude +Nothing is hidden while the vault is locked/);
  await home.ok('unlock');
  onTestFinished(() => home.ok('lock'));
  const { checks } = await home.json('doctor', home.inWork);
  expect(Object.fromEntries(checks.map(({ name, status, detail }) => [name, `${status}: ${detail}`]))).toMatchObject({
    claude: expect.stringMatching(/^ok: Enforced: values are hidden.* Not enforced: .* Only advice: the skill/),
    codex: expect.stringMatching(/^warning: Nothing is hidden, since its hooks have not been trusted/),
    gemini: expect.stringMatching(/^warning: It was set up for another tvault/),
    cursor: 'skipped: not set up, so nothing is enforced',
  });
});

describe('import --mcp', () => {
  const [FIRST, SECOND] = ['Zq8vN3kLx7Rt2Wm9Bc4Hd6Fj1Gs5Yp0Ae', 'Hn5cW1yTb8Qe3Ux6Kr9Ma2Dv7Lz4Pf0Sg'];
  const showing = ['-c', 'echo "$KEY $LOG_LEVEL" > seen'];
  const SERVERS = `{
  // My servers.
  "mcpServers": {
    "one": { "command": "sh", "args": ${JSON.stringify(showing)}, "env": { "KEY": "${FIRST}", "LOG_LEVEL": "debug" } },
    "my-two": { "command": "sh", "args": ${JSON.stringify(showing)}, "env": { "KEY": "${SECOND}", "OTHER_TOKEN": "\${input:token}" } },
    "remote": { "url": "https://mcp.test", "headers": { "Authorization": "Bearer ${KEY}" } }
  }
}\n`;

  async function seenBy(home, { command, args, env }) {
    await home.start([command, ...args], { env }).result;
    return home.read('seen');
  }

  test('each server still gets its own value, and the file keeps the rest', async () => {
    const home = await homeOf({ 'real.json': SERVERS });
    symlinkSync('real.json', join(home.dir, 'mcp.json'));
    expect(await home.error('import --mcp mcp.json')).toMatchObject({ code: 'usage' });
    expect(await home.json('import --mcp mcp.json -y')).toMatchObject({
      moved: [{ name: 'ONE_KEY' }, { name: 'MY_TWO_KEY' }],
      left: ['remote has a secret in its headers'],
    });
    const text = home.read('real.json');
    const { one, 'my-two': two } = parse(text).mcpServers;
    expect([await seenBy(home, one), await seenBy(home, two), two.env.OTHER_TOKEN]).toEqual([
      `${FIRST} debug\n`,
      `${SECOND} \n`,
      '${input:token}',
    ]);
    expect(text).toMatch(/My servers/);
    expect(text).not.toMatch(new RegExp(`${FIRST}|${SECOND}`));
    expect([
      (await home.json('import --mcp mcp.json -y')).moved,
      home.read('real.json'),
      await home.ok('get KEY'),
    ]).toEqual([[], text, expect.stringContaining(KEY)]);
  });

  test('a key that is given twice stops it, since a copy would stay', async () => {
    const text = `{"mcpServers": {"a": {"command": "sh", "env": {"TOKEN": "${FIRST}", "TOKEN": "${SECOND}"}}}}`;
    const home = await homeOf({ 'mcp.json': text }, {});
    expect((await home.error('import --mcp mcp.json -y')).message).toContain('cannot be changed safely');
    expect(home.read('mcp.json')).toBe(text);
  });

  test("Codex's TOML works too", async () => {
    const home = await homeOf(
      {
        'config.toml': `# Mine.\n[mcp_servers.a]\ncommand = "sh"\nargs = ${JSON.stringify(showing)}\n\n[mcp_servers.a.env]\nKEY = "${FIRST}"\n`,
      },
      {},
    );
    await home.ok('import --mcp config.toml -y');
    expect(await seenBy(home, parseToml(home.read('config.toml')).mcp_servers.a)).toBe(`${FIRST} \n`);
    expect(home.read('config.toml')).toMatch(new RegExp(`^# Mine(?![^]*${FIRST})`));
  });

  test('if the vault is locked, or the command is killed before the file is replaced, nothing is lost', async (context) => {
    requirePrograms(context, 'strace');
    const home = await homeOf({ 'mcp.json': SERVERS });
    expect(await home.error('import --mcp mcp.json -y', LOCKED)).toMatchObject({ code: 'locked' });
    const killing = ['strace', '-o', '/dev/null', '-e', 'inject=/^rename:signal=KILL:when=2'];
    await home.start([...killing, TVAULT, 'import', '--mcp', 'mcp.json', '-y']).result;
    expect([home.read('mcp.json'), await home.json('list')]).toMatchObject([SERVERS, { length: 3 }]);
    await home.ok('import --mcp mcp.json -y');
    const texts = readdirSync(home.dir, { recursive: true, withFileTypes: true }).flatMap((each) =>
      each.isFile() ? readFileSync(join(each.parentPath, each.name), 'latin1') : [],
    );
    expect([texts.join().includes(FIRST), await home.json('list')]).toMatchObject([false, { length: 3 }]);
  });
});

test("setup leaves a server that the user wrote, and --remove works through a dotfile's links", async () => {
  const own = '{"mcpServers":{"tvault":{"command":"tvault","args":["mcp","--scope","x:y"]}}}';
  const home = await homeOf({ '.cursor/mcp.json': own, 'dot/settings.json': '{}' });
  await home.bash('mkdir .claude dot/skills; ln -s ../dot/settings.json ../dot/skills .claude');
  await home.ok('setup claude cursor --global -y');
  expect(home.read('.cursor/mcp.json')).toBe(own);
  await home.ok('setup --global --remove -y');
  expect([home.read('.cursor/mcp.json'), home.read('.claude/settings.json')]).toEqual([
    own,
    expect.stringMatching(/^\{\s*\}$/),
  ]);
});

test('import --mcp keeps every comment, and names the secrets that it cannot move', async () => {
  const home = await homeOf({
    'a.json': `{"mcpServers": {"a": {"command": "a",\n "args": ["x" // One.\n],\n "env": {\n  // Two.\n  "A_TOKEN": "${KEY}",\n  // Three.\n  "API-KEY": "${KEY}x"\n}}}}`,
    'a.toml': `[mcp_servers.a]\ncommand = "a"\n[mcp_servers.a.env]\n# One.\nA_TOKEN = "${KEY}"\n`,
  });
  expect((await home.json('import --mcp a.json -y')).left).toContain('a has a secret in its variable API-KEY');
  await home.ok('import --mcp a.toml -y');
  expect([home.read('a.json'), home.read('a.toml')]).toEqual([
    expect.stringMatching(/One[^]*Two[^]*Three/),
    expect.stringContaining('# One.'),
  ]);
});

test("--remove leaves the comments round Codex's server", async () => {
  const home = await homeOf({ '.codex/config.toml': 'model = "x"\n\n# Before.' });
  await home.bash(
    'tvault setup codex --global -y; echo "# After." >> .codex/config.toml; tvault setup --global --remove -y',
  );
  expect(home.read('.codex/config.toml')).toMatch(/^model = "x"\s+# Before\.\s+# After\.\s*$/);
});
