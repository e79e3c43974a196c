// `tvault hook AGENT`, with the events that each agent's documentation describes.
import { mkdirSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { brokeredByAgent } from '../support/broker.mjs';
import { KEY } from '../support/tvault.mjs';

const TOKEN = 'Zq8vN3kLx7Rt2Wm9Bc4Hd6Fj1Gs5Yp0Ae';

async function withHooks() {
  const { home } = await brokeredByAgent(undefined, { others: () => ({ TOKEN }) });
  for (const name of ['.env', '.env.production', '.env.example', 'app.toml']) home.write(name, `A=${TOKEN}\n`);
  home.write('notes.md', 'Hello');
  symlinkSync('.env', `${home.dir}/link`);
  async function answer(agent, hook_event_name, fields) {
    const input = JSON.stringify({ hook_event_name, session_id: 'one', cwd: home.dir, ...fields });
    return JSON.parse((await home.ok(`hook ${agent}`, { input })) || 'null');
  }
  const refusal = async (tool_input) =>
    (await answer('claude', 'PreToolUse', { tool_input }))?.hookSpecificOutput.permissionDecisionReason;
  return { home, answer, refusal };
}

async function expectRefusals(refusal, reason, refused, allowed) {
  const inputs = [...refused, ...allowed].map((each) => (typeof each === 'string' ? { command: each } : each));
  const reasons = await Promise.all(inputs.map(refusal));
  expect(inputs.map((input, at) => [input, reasons[at]])).toEqual(
    inputs.map((input, at) => [input, at < refused.length ? expect.stringContaining(reason) : undefined]),
  );
}

test('.env files cannot be read, but can be loaded, imported and ignored', async () => {
  await expectRefusals(
    (await withHooks()).refusal,
    'not for you to read',
    [
      { file_path: '.env' },
      { file_path: 'link' },
      { glob: '**/.env*' },
      'cd . && A=b head -1 "./.env.production"',
      'cat .env*',
      'wc < .env',
      'echo $(grep A .env)',
      "bash -c 'cat .env'",
      'tvault run -- cat .env',
      'ls ~/.tvault',
      { path: '.tvault/vault.tvault' },
    ],
    [
      { file_path: '.env.example' },
      { file_path: 'new/.env' },
      'tvault import .env',
      'echo .env >> .gitignore',
      'node --env-file .env app.js',
      'cat > a.md <<EOF\ncat .env\nEOF',
      'tvault list --vault .tvault',
      { file_path: 'notes.md', content: 'See .env' },
    ],
  );
});

test('a marker is not written over its value, whichever tool is used', async () => {
  const { refusal, home } = await withHooks();
  const content = 'A=«vault:TOKEN»';
  const overValue = [
    { file_path: 'app.toml', content },
    { filePath: 'app.toml', edits: [{ new_string: content }] },
    `cat > app.toml <<'EOF'\n${content}\nEOF`,
    `*** Begin Patch\n*** Add File: app.toml\n+${content}\n*** End Patch`,
  ];
  const harmless = [
    { file_path: 'new.md', content },
    { file_path: 'app.toml', old_string: content, new_string: 'A=$TOKEN' },
    `grep '${content}' app.toml`,
  ];
  await expectRefusals(refusal, 'would destroy', overValue, [...harmless, { file_path: 'notes.md', content }]);
  await home.ok('lock');
  await expectRefusals(refusal, 'would destroy', overValue, harmless);
});

test('each agent gets its answer in its own words', async () => {
  const { answer, home } = await withHooks();
  const [text, clean] = [`${TOKEN.slice(0, 20)} ${KEY}`, '«vault:TOKEN» «vault:KEY»'];
  const reading = { tool_input: { file_path: '.env' } };
  expect(
    await Promise.all([
      answer('claude', 'PostToolUse', { tool_response: { stdout: text, lines: 1 } }),
      answer('codex', 'PostToolUse', { tool_response: text }),
      answer('gemini', 'AfterTool', { tool_response: { llmContent: text } }),
      answer('gemini', 'BeforeTool', reading),
      answer('cursor', 'postToolUse', { tool_name: 'MCP:a', tool_output: JSON.stringify({ text }) }),
      answer('cursor', 'beforeReadFile', { file_path: 'app.toml', content: text }),
      answer('vscode', undefined, { hookEventName: 'PreToolUse', ...reading }),
      answer('vscode', 'PostToolUse', { tool_response: text }),
      answer('claude', 'PostToolUse', { tool_response: 'nothing' }),
      answer('claude', 'postToolUse', { tool_output: text }),
    ]),
  ).toMatchObject([
    { hookSpecificOutput: { updatedToolOutput: { stdout: clean, lines: 1 } } },
    { decision: 'block', reason: expect.stringContaining(clean) },
    { decision: 'deny', reason: expect.stringContaining(clean) },
    { decision: 'deny' },
    { updated_mcp_tool_output: { text: clean } },
    { permission: 'deny' },
    { hookSpecificOutput: { permissionDecision: 'deny' } },
    { systemMessage: expect.stringContaining('cannot hide') },
    null,
    null,
  ]);
  expect(await home.json('audit --action hook')).toHaveLength(6);
});

test("a file of the user's is never taken for a tool's output", async () => {
  const { answer, home } = await withHooks();
  await answer('claude', 'PostToolUse', {
    tool_name: 'mcp__a__b',
    tool_response: { persistedOutputPath: `${home.dir}/app.toml` },
  });
  mkdirSync(`${home.dir}/claude-1`);
  home.write('claude-1/a.output', TOKEN);
  const failing = `echo '{"hook_event_name":"ShellFailure"}' | tvault hook claude`;
  const { stdout } = await home.bash(`${failing} >> app.toml; ${failing} >> claude-1/a.output; ${failing}; echo $?`);
  expect([home.read('app.toml'), home.read('claude-1/a.output'), stdout]).toEqual([
    `A=${TOKEN}\n`,
    '«vault:TOKEN»',
    '1\n',
  ]);
});

test('long output that Claude Code has saved in a file is cleaned there', async () => {
  const { answer, home } = await withHooks();
  const persistedOutputPath = home.write('long.txt', `A=${TOKEN}\n`);
  await answer('claude', 'PostToolUse', { tool_name: 'Bash', tool_response: { persistedOutputPath } });
  expect(home.read('long.txt')).toBe('A=«vault:TOKEN»\n');
});

test('while locked it says so once in each session, and a damaged event stops nothing', async () => {
  const { answer, home } = await withHooks();
  await home.ok('lock');
  const after = (session_id) => answer('codex', 'PostToolUse', { session_id, tool_response: TOKEN });
  const told = { systemMessage: expect.stringMatching(/hiding nothing.*tvault unlock/) };
  expect([await after('a'), await after('b'), await after('a')]).toEqual([told, told, null]);
  expect(await home.tvault('hook codex', { input: `{"a": ${TOKEN}` })).toMatchObject({
    status: 0,
    stdout: expect.not.stringContaining(TOKEN.slice(0, 8)),
  });
});

test("a cd is followed, and Cursor's output need not be JSON", async () => {
  const { home, refusal, answer } = await withHooks();
  await home.bash('mkdir api; mv .env api');
  expect(await refusal({ command: 'cd api && cat .env' })).toContain('not for you to read');
  expect(await answer('cursor', 'postToolUse', { tool_name: 'MCP:a', tool_output: `a ${TOKEN}` })).toEqual({
    updated_mcp_tool_output: 'a «vault:TOKEN»',
  });
});

test('once Claude Code has been stopped for a value, that conversation takes no more messages', async () => {
  const { answer } = await withHooks();
  expect(await answer('claude', 'UserPromptSubmit', {})).toBe(null);
  await answer('claude', 'PostToolBatch', { tool_calls: [{ tool_response: TOKEN }] });
  expect(await answer('claude', 'UserPromptSubmit', {})).toMatchObject({ decision: 'block' });
  expect(await answer('claude', 'UserPromptSubmit', { session_id: 'two' })).toBe(null);
});
