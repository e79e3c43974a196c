import {
  asSystemMessage,
  asText,
  type CodingAgent,
  denying,
  hookParts,
  type Launcher,
  type Place,
  skillPart,
  toolEventOf,
} from './agent.js';

const stateOf = ({ home, environment }: Place): string => environment.get('CODEX_HOME') || `${home}/.codex`;

/** Codex gives a server no other variable, and a tool only a minute. A command may run for an hour. */
export const codexServer = (server: Launcher): object => ({
  ...server,
  env_vars: ['TVAULT_DIR', 'HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY', 'SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS'],
  tool_timeout_sec: 3660,
});

export const CODEX: CodingAgent = {
  title: 'Codex',
  ownHosts: ['api.openai.com', 'chatgpt.com', 'auth.openai.com'],
  baseUrlVariables: /^(?:OPENAI|CODEX_OSS)_BASE_URL$/,
  settingsFiles: (place) => [
    `${stateOf(place)}/config.toml`,
    `${stateOf(place)}/*.config.toml`,
    `${place.folder}/.codex/config.toml`,
    '/etc/codex/*.toml',
  ],
  transcripts: (place) =>
    ['sessions', 'archived_sessions', 'history.jsonl', 'shell_snapshots', '*.sqlite*'].map(
      (name) => `${stateOf(place)}/${name}`,
    ),
  // Its shared server would outlive the run with the values, or be one that an earlier start left outside the broker.
  extraArgument: '--no-daemon',
  setup: {
    signs: (place) => [stateOf(place), `${place.folder}/.codex`],
    parts(installation) {
      const { folder, isGlobal, server, hook, skill } = installation;
      const base = isGlobal ? stateOf(installation) : `${folder}/.codex`;
      return [
        skillPart(base, skill),
        { what: 'MCP server', path: `${base}/config.toml`, at: ['mcp_servers', 'tvault'], value: codexServer(server) },
        ...hookParts(`${base}/hooks.json`, ['PreToolUse', 'PostToolUse'], {
          hooks: [{ type: 'command', command: hook }],
        }),
      ];
    },
    hooks: {
      read: (event) => toolEventOf(event, { PreToolUse: 'before', PostToolUse: 'after' }),
      refuse: denying,
      // The reason takes the place of the whole result, with its exit status.
      replace: (output) => ({
        decision: 'block',
        reason: `${asText(output)}\n[tvault hid secrets in this output. The tool did run, but its exit status is not shown.]`,
      }),
      tell: asSystemMessage,
    },
    whyHooksAreOff: (settings, path) =>
      settings.some((text) => text.includes(`${path}:post_tool_use`)) ? undefined : 'its hooks have not been trusted',
    enforced: 'values are hidden from the model in the output of a tool that has finished',
    notEnforced:
      'a command that is still running is shown to the model as it is, and the saved session keeps all output',
    nextStep: 'Codex runs new hooks only once you have trusted them: start it, trust this folder, and open /hooks.',
  },
};
