import { type CodingAgent, configHome } from './agent.js';
import { CLAUDE } from './claude.js';
import { CODEX } from './codex.js';
import { CURSOR } from './cursor.js';
import { GEMINI } from './gemini.js';
import type { AgentName } from './recognize.js';
import { VSCODE } from './vscode.js';

/** For an agent that can use any provider. */
const ANY_PROVIDER =
  /^(?:AIDER_)?(?:OPENAI|ANTHROPIC|GEMINI|AZURE|OPENROUTER|DEEPSEEK|GROQ|MISTRAL|OLLAMA|LM_STUDIO|LITELLM|COPILOT_PROVIDER|LOCAL)_\w*(?:BASE_URL|API_BASE|ENDPOINT)$/;

/** Those without a file of their own are only run, and not set up. */
export const AGENTS: Record<AgentName, CodingAgent> = {
  claude: CLAUDE,
  codex: CODEX,
  gemini: GEMINI,
  cursor: CURSOR,
  vscode: VSCODE,
  opencode: {
    title: 'opencode',
    ownHosts: ['opencode.ai', 'models.dev'],
    baseUrlVariables: ANY_PROVIDER,
    settingsFiles: (place) => [
      `${configHome(place)}/opencode/*.json*`,
      `${place.folder}/{,.opencode/}opencode.json*`,
      place.environment.get('OPENCODE_CONFIG') ?? '',
      // Its list of some hundred providers.
      `${place.environment.get('XDG_CACHE_HOME') || `${place.home}/.cache`}/opencode/models.json`,
    ],
    transcripts: ({ home, environment }) => [
      `${environment.get('XDG_DATA_HOME') || `${home}/.local/share`}/opencode/{storage,tool-output,*.db*}`,
    ],
  },
  aider: {
    title: 'Aider',
    baseUrlVariables: ANY_PROVIDER,
    settingsFiles: ({ home, folder }) => [home, folder].map((each) => `${each}/{.aider*.yml,.env}`),
    transcripts: ({ folder }) => [`${folder}/.aider.*history*`],
  },
  qwen: {
    title: 'Qwen Code',
    baseUrlVariables: ANY_PROVIDER,
    settingsFiles: ({ home, folder }) => [home, folder].map((each) => `${each}/{.qwen/settings.json,.qwen/.env,.env}`),
    transcripts: ({ home }) => [`${home}/.qwen/{tmp,projects}`],
  },
  copilot: {
    title: 'Copilot CLI',
    ownHosts: ['*.githubcopilot.com'],
    baseUrlVariables: ANY_PROVIDER,
    transcripts: ({ home }) => [`${home}/.copilot/session-state`],
  },
  crush: {
    title: 'Crush',
    baseUrlVariables: ANY_PROVIDER,
    settingsFiles: (place) => [`${configHome(place)}/crush/crush.json`, `${place.folder}/{,.}crush.json`],
    transcripts: ({ folder }) => [`${folder}/.crush/*.db*`],
  },
  cline: {
    title: 'Cline',
    baseUrlVariables: ANY_PROVIDER,
    settingsFiles: ({ home }) => [`${home}/.cline/data/{globalState,settings/providers}.json`],
    transcripts: ({ home }) => [`${home}/.cline/data/{tasks,sessions}`],
  },
};

export const SET_UP_AGENTS = ['claude', 'codex', 'cursor', 'gemini', 'vscode'] as const satisfies AgentName[];
