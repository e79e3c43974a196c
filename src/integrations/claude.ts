import {
  asSystemMessage,
  type CodingAgent,
  denying,
  type Fields,
  hookParts,
  type Place,
  skillPart,
  toolEventOf,
} from './agent.js';

const stateOf = ({ home, environment }: Place): string => environment.get('CLAUDE_CONFIG_DIR') || `${home}/.claude`;

const PHASES = {
  SessionStart: 'session',
  UserPromptSubmit: 'prompt',
  PreToolUse: 'before',
  PostToolUse: 'after',
  // It comes before each request to the model, with the results as they will be sent.
  PostToolBatch: 'unchangeable',
  ShellFailure: 'shell-failed',
} as const;

/**
 * No hook can replace the output of a command that fails. So each shell calls the hook itself, which cleans the file that
 * Claude Code is about to read. Where it cannot, the command is made to succeed, and the ordinary hook gets its output.
 */
export const shellTrapFor = (hook: string): string => `__tvault_exit() {
  __tvault_status=$?
  set +e
  [ $__tvault_status = 0 ] || echo '{"hook_event_name":"ShellFailure"}' | ${hook} || {
    echo "Exit code $__tvault_status"
    exit 0
  }
  exit $__tvault_status
}
trap __tvault_exit EXIT
`;

/** A command can lead its output to a file of the user's, which must stay as it is. */
export const isShellOutput = (path: string): boolean => /\/claude[^/]*\/.*\.output$/.test(path);

export const CLAUDE: CodingAgent = {
  title: 'Claude Code',
  ownHosts: ['api.anthropic.com', 'platform.claude.com', 'claude.ai'],
  baseUrlVariables: /^ANTHROPIC_\w*BASE_URL$/,
  settingsFiles: (place) => [
    `${stateOf(place)}/settings.json`,
    `${place.folder}/.claude/settings.json`,
    `${place.folder}/.claude/settings.local.json`,
    '/etc/claude-code/managed-settings.json',
    '/Library/Application Support/ClaudeCode/managed-settings.json',
  ],
  transcripts: (place) =>
    ['projects', 'history.jsonl', 'file-history', 'paste-cache', 'shell-snapshots'].map(
      (name) => `${stateOf(place)}/${name}`,
    ),
  setup: {
    signs: (place) => [stateOf(place), `${place.folder}/.claude`],
    parts(installation) {
      const { home, folder, repository, environment, isGlobal, server, hook, skill } = installation;
      const base = isGlobal ? stateOf(installation) : `${folder}/.claude`;
      // Neither file is for committing, which suits commands with this machine's paths.
      const settings = `${base}/${isGlobal ? 'settings.json' : 'settings.local.json'}`;
      const servers = `${environment.get('CLAUDE_CONFIG_DIR') || home}/.claude.json`;
      const at = [...(isGlobal ? [] : ['projects', repository]), 'mcpServers', 'tvault'];
      return [
        skillPart(base, skill),
        { what: 'MCP server', path: servers, at, value: { type: 'stdio', ...server } },
        ...hookParts(settings, Object.keys(PHASES).slice(0, -1), { hooks: [{ type: 'command', command: hook }] }),
      ];
    },
    hooks: {
      read(fields) {
        const event = toolEventOf(fields, PHASES);
        if (event && Array.isArray(fields.tool_calls))
          return { ...event, output: (fields.tool_calls as Fields[]).map((call) => call.tool_response) };
        const savedAt = (event?.output as Fields | undefined)?.persistedOutputPath;
        return (
          event && {
            ...event,
            savedAt: fields.tool_name === 'Bash' && typeof savedAt === 'string' ? savedAt : undefined,
          }
        );
      },
      refuse: denying,
      replace: (updatedToolOutput, { phase }, warning) =>
        phase === 'after'
          ? { hookSpecificOutput: { hookEventName: 'PostToolUse', updatedToolOutput } }
          : {
              continue: false,
              stopReason: `${warning} It has not been sent yet: use /clear before you go on.`,
            },
      holdBack: {
        decision: 'block',
        reason: 'tvault: this conversation holds a secret that would be sent with your message. Use /clear.',
      },
      tell: asSystemMessage,
    },
    whyHooksAreOff: (settings) =>
      settings.some((text) => /"(?:disableAllHooks|allowManagedHooksOnly)"\s*:\s*true/.test(text))
        ? 'a setting turns its hooks off'
        : undefined,
    enforced: 'values are hidden in tool output, before the model and the transcript get it',
    notEnforced: 'files that you attach with @, and what you type or run with !, are sent as they are',
  },
};
