import {
  asSystemMessage,
  type CodingAgent,
  denying,
  editorFolder,
  hookParts,
  skillPart,
  toolEventOf,
} from './agent.js';

export const VSCODE: CodingAgent = {
  title: 'VS Code',
  whyUncovered: 'its windows outlive the command that opens them',
  transcripts: (place) =>
    ['workspaceStorage/*/chatSessions', 'globalStorage/emptyWindowChatSessions'].map(
      (name) => `${editorFolder(place, 'Code')}/${name}`,
    ),
  setup: {
    signs: (place) => [editorFolder(place, 'Code'), `${place.folder}/.vscode/mcp.json`],
    parts(installation) {
      const { home, folder, isGlobal, server, hook, skill } = installation;
      const base = isGlobal ? `${home}/.copilot` : `${folder}/.github`;
      const path = `${isGlobal ? editorFolder(installation, 'Code') : `${folder}/.vscode`}/mcp.json`;
      return [
        skillPart(base, skill),
        { what: 'MCP server', path, at: ['servers', 'tvault'], value: { type: 'stdio', ...server } },
        ...hookParts(`${base}/hooks/tvault.json`, ['PreToolUse', 'PostToolUse'], { type: 'command', command: hook }),
      ];
    },
    hooks: {
      read: (event) => toolEventOf(event, { PreToolUse: 'before', PostToolUse: 'unchangeable' }),
      refuse: denying,
      replace: (_output, _event, warning) => asSystemMessage(warning),
      tell: asSystemMessage,
    },
    enforced: 'you are told when tool output holds a value',
    notEnforced: 'tool output reaches the model as it is, unless the command runs under `tvault run`',
  },
};
