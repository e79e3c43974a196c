import { type CodingAgent, editorFolder, type Fields, hookParts, skillPart, toolEventOf } from './agent.js';

const refuse = (reason: string): object => ({ permission: 'deny', user_message: reason, agent_message: reason });

export const CURSOR: CodingAgent = {
  title: 'Cursor',
  whyUncovered: "it speaks a binary protocol to Cursor's own servers",
  transcripts: (place) => [
    `${place.home}/.cursor/chats`,
    `${place.home}/.cursor/projects`,
    `${editorFolder(place, 'Cursor')}/globalStorage/state.vscdb*`,
  ],
  setup: {
    signs: ({ home, folder }) => [`${home}/.cursor`, `${folder}/.cursor`],
    parts({ home, folder, isGlobal, server, hook, skill }) {
      const base = `${isGlobal ? home : folder}/.cursor`;
      const path = `${base}/hooks.json`;
      return [
        skillPart(base, skill),
        {
          what: 'MCP server',
          path: `${base}/mcp.json`,
          at: ['mcpServers', 'tvault'],
          value: { type: 'stdio', ...server },
        },
        { what: 'hooks', path, at: ['version'], value: 1, isRequiredByOthers: true },
        ...hookParts(path, ['preToolUse', 'beforeReadFile', 'postToolUse'], { command: hook }),
      ];
    },
    hooks: {
      read(fields) {
        const event = toolEventOf(fields, { preToolUse: 'before', beforeReadFile: 'before', postToolUse: 'after' });
        const { file_path, content, tool_name, tool_output } = fields;
        if (event && typeof file_path === 'string') return { ...event, input: { file_path }, output: content };
        if (event?.phase !== 'after') return event;
        // Only an MCP tool's output can be replaced, and it comes as JSON text.
        if (!String(tool_name).startsWith('MCP:')) return { ...event, phase: 'unchangeable' };
        try {
          return { ...event, output: JSON.parse(tool_output as string) as Fields };
        } catch {
          return { ...event, output: tool_output };
        }
      },
      refuse,
      replace: (output, { phase }, warning) =>
        phase === 'after' ? { updated_mcp_tool_output: output } : { additional_context: `${warning} Tell your human.` },
      tell: (text) => ({ additional_context: `${text} Tell your human.` }),
    },
    enforced: "a file that holds a value cannot be read, and values are hidden in MCP tools' output",
    notEnforced: "a command's output reaches the model as it is, unless the command runs under `tvault run`",
  },
};
