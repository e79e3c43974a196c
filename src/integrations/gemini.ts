import {
  asSystemMessage,
  asText,
  type CodingAgent,
  type Fields,
  hookParts,
  type Place,
  skillPart,
  toolEventOf,
} from './agent.js';

const stateOf = ({ home, environment }: Place): string => `${environment.get('GEMINI_CLI_HOME') || home}/.gemini`;

export const GEMINI: CodingAgent = {
  title: 'Gemini CLI',
  ownHosts: ['generativelanguage.googleapis.com', 'cloudcode-pa.googleapis.com', 'oauth2.googleapis.com'],
  baseUrlVariables: /^(?:GOOGLE_(?:GEMINI|VERTEX)_BASE_URL|CODE_ASSIST_ENDPOINT)$/,
  settingsFiles: (place) =>
    [stateOf(place), `${place.folder}/.gemini`, place.folder, place.home].map((each) => `${each}/.env`),
  transcripts: (place) => [`${stateOf(place)}/tmp`],
  setup: {
    signs: (place) => [stateOf(place), `${place.folder}/.gemini`],
    parts(installation) {
      const { folder, isGlobal, server, hook, skill } = installation;
      const base = isGlobal ? stateOf(installation) : `${folder}/.gemini`;
      const path = `${base}/settings.json`;
      return [
        skillPart(base, skill),
        { what: 'MCP server', path, at: ['mcpServers', 'tvault'], value: { ...server, timeout: 3_660_000 } },
        ...hookParts(path, ['BeforeTool', 'AfterTool'], {
          hooks: [{ name: 'tvault', type: 'command', command: hook }],
        }),
      ];
    },
    hooks: {
      read: (event) => toolEventOf(event, { BeforeTool: 'before', AfterTool: 'after' }),
      refuse: (reason) => ({ decision: 'deny', reason }),
      // Only a denial replaces a result.
      replace: (output) => ({
        decision: 'deny',
        reason: `The tool did run, and tvault hid secrets in its output:\n${asText((output as Fields).llmContent ?? output)}`,
      }),
      tell: asSystemMessage,
    },
    enforced: 'values are hidden from the model in tool output',
    notEnforced: 'files that you attach with @, and what you type or run with !, are sent as they are',
  },
};
