// Real coding agents against a scripted model. Each is the copy that .ci/run installs, and starts with a scratch home and a dummy
// key, in a network that has only loopback.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { requireBubblewrap } from './sandbox.mjs';
import { homeWith, PASSPHRASE, requirePrograms, ROOT } from './tvault.mjs';

const PROGRAMS = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tvault-test-agents/node_modules/.bin');

export const MODEL = 'http://127.0.0.1:4100';
export const API = 'http://127.0.0.1:4200';

const ENVIRONMENT = {
  SHELL: '/bin/bash',
  TERM: 'xterm-256color',
  ANTHROPIC_BASE_URL: MODEL,
  ANTHROPIC_API_KEY: 'dummy-model-login',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  GOOGLE_GEMINI_BASE_URL: MODEL,
  GEMINI_API_KEY: 'dummy-model-login',
  MODEL_LOGIN: 'dummy-model-login',
};

/** A sandbox inherits none of them by itself. */
export const KEEPING = Object.keys(ENVIRONMENT)
  .map((name) => `--keep-env ${name}`)
  .join(' ');

const CODEX_SETTINGS = `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.scripted = { name = "scripted", base_url = "${MODEL}/v1", env_key = "MODEL_LOGIN", wire_api = "responses" }
`;

/** The same as arguments, for a sandbox's fresh home. */
export const CODEX_ARGUMENTS = CODEX_SETTINGS.trim()
  .split('\n')
  .map((line) => `-c '${line}'`)
  .join(' ');

const SETTINGS = {
  '.codex/config.toml': CODEX_SETTINGS,
  '.gemini/settings.json': JSON.stringify({
    security: { auth: { selectedType: 'gemini-api-key' } },
    privacy: { usageStatisticsEnabled: false },
    general: { enableAutoUpdate: false },
  }),
};

/** `files` are by their paths below the home folder. The project's folder is `work`. */
export async function agentHome(context, secrets, files = {}) {
  requireBubblewrap(context);
  requirePrograms(context, 'unshare', 'busybox', 'curl');
  if (process.env.CI && !existsSync(PROGRAMS)) throw new Error('CI must install the coding agents');
  context.skip(!existsSync(PROGRAMS), 'needs the scratch copies of the coding agents that .ci/run installs');
  const home = await homeWith(secrets);
  for (const [path, text] of Object.entries({ ...SETTINGS, 'work/README': '', ...files })) {
    mkdirSync(dirname(join(home.dir, path)), { recursive: true });
    writeFileSync(join(home.dir, path), text);
  }
  const PATH = [join(ROOT, 'bin'), PROGRAMS, dirname(process.execPath), '/usr/bin', '/bin'].join(':');
  // Codex runs each command in a login shell.
  home.write('.profile', `PATH=${PATH}\n`);
  home.env = { ...home.env, ...ENVIRONMENT, PATH, TVAULT_PASSPHRASE: undefined, TMPDIR: home.dir };

  /** Runs shell text with the vault unlocked, while the model makes these calls. All that it starts ends with it. */
  async function converse(calls, text, { isLocked = false } = {}) {
    const [script, record] = [home.write('script.json', JSON.stringify(calls)), home.write('record.jsonl', '')];
    const unlock = isLocked ? '' : `TVAULT_PASSPHRASE='${PASSPHRASE}' tvault unlock 2>/dev/null;`;
    const isolated = [
      ...'unshare --map-root-user --net --pid --fork --mount-proc --kill-child'.split(' '),
      ...['sh', '-c', 'busybox ip link set lo up && exec "$@"', 'sh'],
    ];
    const model = [process.execPath, join(import.meta.dirname, 'scripted-model.mjs'), script, record];
    const result = await home.start([...isolated, ...model, 'bash', '-c', `${unlock} ${text}`], {
      cwd: join(home.dir, 'work'),
    }).result;
    const all = home
      .read('record.jsonl')
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    const [toModel, toApi] = [4100, 4200].map((port) => all.filter((each) => each.port === port));
    const results = toModel
      .map(({ body }) => resultsIn(JSON.parse(body || '{}')))
      .reduce((a, b) => (b.length >= a.length ? b : a), []);
    return { ...result, toModel, toApi, results, received: toModel.map(({ body }) => body).join('\n') };
  }
  return { home, converse };
}

/** Each tool's result, as text. */
const resultsIn = ({ messages = [], input = [], contents = [] }) =>
  [
    ...messages
      .flatMap(({ content }) => content)
      .flatMap((part) => (part.type === 'tool_result' ? [part.content] : [])),
    ...input.flatMap((item) => (item.type?.endsWith('_call_output') ? [item.output] : [])),
    ...contents.flatMap(({ parts }) => parts).flatMap((part) => part.functionResponse?.response ?? []),
  ].map((result) => (typeof result === 'string' ? result : JSON.stringify(result)));
