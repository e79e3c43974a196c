// Real coding agents, from end to end. What counts is what the model's server received.
import { expect, test } from 'vitest';
import { agentHome, API, CODEX_ARGUMENTS, KEEPING, MODEL } from '../support/coding-agents.mjs';

const VALUES = {
  TOKEN: 'Zq8vN3kLx7Rt2Wm9Bc4Hd6Fj1Gs5Yp0Ae',
  OLD_KEY: 'Hn5cW1yTb8Qe3Ux6Kr9Ma2Dv7Lz4Pf0Sg',
  API_KEY: 'Jd2mF9sXa4Vk7Ny1Eq8Tc5Rw3Bh6Gu0Lo',
  NEW_KEY: 'Cw6pY3gKe9Ls1Zh4Fn7Xb2Ut8Mq5Ad0Vr',
};
const SECRETS = { TOKEN: VALUES.TOKEN, OLD_KEY: VALUES.OLD_KEY, API_KEY: { value: VALUES.API_KEY, hosts: [API] } };
const FILES = {
  'work/.env': `OLD_KEY=${VALUES.OLD_KEY}\nAPI_KEY=${VALUES.API_KEY}\n`,
  'work/key.test.js': `require('node:assert').equal(process.env.TOKEN ?? '${VALUES.TOKEN}', 'another');`,
};

const AGENTS = {
  claude: 'claude -p go --allowedTools Bash,Read,Write,mcp__tvault',
  codex: 'codex exec --skip-git-repo-check --dangerously-bypass-hook-trust -s danger-full-access go',
  gemini: 'gemini --skip-trust --yolo -m gemini-2.5-pro -p go',
};

const CALLS = [
  'printenv TOKEN',
  'cat .env',
  'tvault get TOKEN',
  'node key.test.js',
  `tvault run --only API_KEY -c 'curl -s -H "Authorization: $API_KEY" ${API}/api'`,
  'tvault run --only NEW_KEY -- true',
  'tvault request NEW_KEY -d "For a test" > link',
  "tvault run --only NEW_KEY -- sh -c 'echo $NEW_KEY ${#NEW_KEY}'",
];

/** A person who opens the link, and enters the key. */
const PERSON = `(until grep -qs http link; do sleep 0.1; done; curl -s -o /dev/null -d value:NEW_KEY=${VALUES.NEW_KEY} "$(cat link)") &`;

function expectNoValue(text) {
  for (const value of Object.values(VALUES))
    for (const piece of [value.slice(0, 16), value.slice(-16)]) expect(text).not.toContain(piece);
}

const WAYS = {
  'wrapped, on the host': (name) => `tvault run -- ${AGENTS[name]}`,
  'wrapped, in bubblewrap': (name) =>
    `tvault run --sandbox bwrap ${KEEPING} -- ${AGENTS[name]} ${name === 'codex' ? CODEX_ARGUMENTS : ''}`,
  'set up': (name) => `tvault setup ${name} --global -y && TOKEN=${VALUES.TOKEN} ${AGENTS[name]}`,
  'set up, in bubblewrap': (name) => `tvault setup ${name} -y && ${WAYS['wrapped, in bubblewrap'](name)}`,
};

test.for([
  ...['claude', 'codex'].flatMap((name) => Object.keys(WAYS).map((way) => [name, way])),
  ['gemini', 'wrapped, on the host'],
  ['gemini', 'set up'],
])('%s, %s: the model gets its work done, and no value', async ([name, way], context) => {
  const { converse, home } = await agentHome(context, SECRETS, FILES);
  const { results, received, toModel, toApi, stdout, stderr } = await converse(CALLS, `${PERSON} ${WAYS[way](name)}`);
  expect(results, stdout + stderr).toEqual(
    [
      '«vault:TOKEN»',
      way === 'set up' || (way.startsWith('set up') && name === 'claude')
        ? 'not for you to read'
        : /«vault:OLD_KEY»[^]*«vault:API_KEY»/,
      way.includes('bubblewrap') ? 'This is a sandbox' : 'tvault approve',
      /AssertionError[^]*«vault:TOKEN»/,
      'sec_handle_',
      /tvault request .*NEW_KEY/,
      'Stored NEW_KEY',
      '«vault:NEW_KEY» 33',
    ].map((wanted) => expect.stringMatching(wanted)),
  );
  expectNoValue(received);
  expect(toApi).toMatchObject([{ headers: { authorization: VALUES.API_KEY } }]);
  expect(JSON.stringify(toModel.at(-1).headers)).toContain('dummy-model-login');
  expect(stderr).not.toContain('No request to a model');
  if (way !== 'set up') return;
  expect(toModel[0].body).toMatch(/This user's API keys|tvault\/SKILL\.md/);
  expect(toModel[0].body).toMatch(/vault_run_with_secrets|tvault lets you use secrets/);
  // Codex saves output before any hook sees it.
  const { stdout: found } = await converse([], 'tvault scan --transcripts');
  expect(found).toEqual(name !== 'codex' ? '' : expect.stringMatching(/\.jsonl?:\d+ TOKEN/));
  expect(home.read('work/.env')).toBe(FILES['work/.env']);
});

test('Claude Code, set up: a failure stays one, long output is saved clean, and a marker destroys no value', async (context) => {
  const config = `key = "${VALUES.TOKEN}"\n`;
  const { converse, home } = await agentHome(context, SECRETS, { 'work/app.toml': config });
  const file_path = `${home.dir}/work/app.toml`;
  const calls = [
    'cat app.toml; exit 3',
    'seq 1 30000; cat app.toml',
    ['Read', { file_path }],
    ['Write', { file_path, content: 'key = "«vault:TOKEN»"\nport = 1\n' }],
    ['mcp__tvault__vault_generate_secret', { key: 'TOKEN' }],
    ['mcp__tvault__vault_run_with_secrets', { command: 'echo $TOKEN' }],
    'trap : EXIT; cat app.toml; exit 3',
  ];
  const { results, received, stdout } = await converse(
    calls.slice(0, -1),
    `tvault setup -y claude && ${AGENTS.claude} && tvault scan --transcripts`,
  );
  expect(results).toEqual(
    [
      /^Exit code 3\nkey = "«vault:TOKEN»"/,
      'persisted-output',
      '«vault:TOKEN»',
      'would destroy',
      'keeps TOKEN',
      '«vault:TOKEN»',
    ].map((wanted) => expect.stringMatching(wanted)),
  );
  expectNoValue(received);
  expect([stdout.includes('TOKEN'), home.read('work/app.toml')]).toEqual([false, config]);
  // With the shell's trap gone, the agent is stopped before it sends, and stays stopped.
  const stopped = await converse(calls.slice(-1), `${AGENTS.claude}; ${AGENTS.claude} --continue`);
  expectNoValue(stopped.received);
  expect(stopped.stdout).toContain('this conversation holds a secret');
});

test('Claude Code, set up: while the vault is locked, work goes on and the person is told once', async (context) => {
  const { converse } = await agentHome(context, SECRETS);
  const command = `tvault setup -y claude && ${AGENTS.claude} --output-format stream-json --verbose`;
  const { results, stdout } = await converse(['echo one', 'echo two; exit 4', 'echo three'], command, {
    isLocked: true,
  });
  expect(results).toEqual(['one', 'Exit code 4\ntwo', 'three']);
  expect(stdout.match(/hiding nothing/g)).toHaveLength(1);
});

test('a model that is reached past the broker is reported', async (context) => {
  const { converse, home } = await agentHome(context, SECRETS, {
    'work/.claude/settings.json': JSON.stringify({ env: { NO_PROXY: '*', no_proxy: '*' } }),
  });
  const { stderr, toModel } = await converse([], `tvault run -- ${AGENTS.claude}`);
  expect([toModel.length > 0, home.env.ANTHROPIC_BASE_URL]).toEqual([true, MODEL]);
  expect(stderr).toMatch(/settings.json sets a proxy variable[^]*No request to a model came through/);
});
