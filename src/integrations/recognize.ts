// How to tell that a command is a coding agent, or works for one. Every run asks, so this file loads no other.

/** The variables that each coding agent sets for the commands that it runs. */
const SIGNS = {
  'claude-code': ['CLAUDECODE'],
  codex: ['CODEX_THREAD_ID', 'CODEX_SANDBOX', 'CODEX_SANDBOX_NETWORK_DISABLED'],
  cursor: ['CURSOR_AGENT'],
  gemini: ['GEMINI_CLI'],
  opencode: ['OPENCODE'],
  // Its editor extension sets the first, and its command the second.
  cline: ['CLINE_ACTIVE', 'CLINE_WRAPPER_PATH'],
};

/** The one that this process works for, if any. Any other can name itself in AI_AGENT. */
export function codingAgent(): string | undefined {
  const [known] = Object.entries(SIGNS).find(([, variables]) => variables.some((name) => process.env[name])) ?? [];
  const { AI_AGENT } = process.env;
  return known ?? (AI_AGENT ? (/^[\w.@/-]{1,40}$/.exec(AI_AGENT)?.[0] ?? 'unknown') : undefined);
}

/** Each one's name, which is that of its program, and the other programs and packages that start it. */
const STARTED_AS = {
  claude: ['@anthropic-ai/claude-code'],
  codex: ['@openai/codex'],
  gemini: ['@google/gemini-cli'],
  cursor: ['cursor-agent'],
  vscode: ['code', 'code-insiders'],
  opencode: ['opencode-ai'],
  aider: ['aider-chat'],
  qwen: ['@qwen-code/qwen-code'],
  copilot: ['@github/copilot'],
  crush: ['@charmland/crush'],
  cline: [],
};

export type AgentName = keyof typeof STARTED_AS;

/** These run the program or the package that is named after them. */
const LAUNCHERS =
  /^(?:npx|bunx|pnpx|uvx|npm|pnpm|yarn|bun|uv|pipx|node|python[\d.]*|env|nice|nohup|time|timeout|caffeinate|mise|command|exec|dlx|x|run|tool|if|then|elif|else|while|until|do|!)$/;
/** These run what comes after `--`. */
const WRAPPERS = /^(?:mise|asdf|devbox|pixi|op|doppler|infisical|dotenvx?|varlock|aws-vault)$/;
const OPTIONS_WITH_VALUE = /^(?:-[psuC]|--(?:package|from|with|python|registry|index-url|unset|chdir|prefix|signal))$/;
const SHELLS = /^(?:ba|z|da|fi)?sh$/;

function agentCalled(word: string): AgentName | undefined {
  const name = word.replace(/(?<=.)(?:@[^/]*|==.*|\.(?:exe|cmd))$/, '');
  const program = name.startsWith('@') ? name : name.split(/[\\/]/).at(-1)!;
  return (Object.keys(STARTED_AS) as AgentName[]).find(
    (each) =>
      each === program ||
      STARTED_AS[each].some((other) => other === program || name.includes(`node_modules/${other}/`)),
  );
}

export interface Recognized {
  readonly name: AgentName;
  /** Where its own arguments start. Absent if it is named in shell text. */
  readonly argumentsAt?: number;
}

export function agentIn(command: readonly string[] | string): Recognized | undefined {
  if (typeof command === 'string') {
    const unassigned = command.replace(/=(?:'[^']*'|"[^"]*")/g, '=');
    const simple = unassigned.split(/[;&|(){}\n]/).map((text) => text.replace(/['"]/g, '').trim().split(/\s+/));
    const name = simple.map((words) => agentIn(words)?.name).find(Boolean);
    return name && { name };
  }
  for (const [at, word] of command.entries()) {
    const [name, program] = [agentCalled(word), word.split('/').at(-1)!];
    const isOptionValue = OPTIONS_WITH_VALUE.test(command[at - 1] ?? '');
    // `npm run code` is a script, and no editor.
    if (name && !isOptionValue) return name === 'vscode' && at > 0 ? undefined : { name, argumentsAt: at + 1 };
    const textAt = SHELLS.test(program)
      ? command.findIndex((each, index) => index > at && /^-\w*c$/.test(each)) + 1
      : 0;
    if (textAt > 0) return agentIn(command[textAt] ?? '');
    const innerAt = WRAPPERS.test(program) ? command.indexOf('--', at) + 1 : 0;
    if (innerAt > 0) {
      const inner = agentIn(command.slice(innerAt));
      return inner && { ...inner, argumentsAt: inner.argumentsAt && inner.argumentsAt + innerAt };
    }
    if (!isOptionValue && !LAUNCHERS.test(program) && !/^-|=|^\d/.test(word)) return undefined;
  }
  return undefined;
}
