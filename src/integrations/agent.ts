// This folder knows the coding agents, with one file for each: where it keeps things, what `tvault setup` gives it, and how
// its hooks speak. It is data and translation, and reads and writes nothing.

/** Where an agent runs. */
export interface Place {
  readonly home: string;
  readonly folder: string;
  readonly environment: ReadonlyMap<string, string>;
}

/** How to start tvault, whatever the agent's PATH is. */
export interface Launcher {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

export interface Installation extends Place {
  /** For all of the user's folders, and not for this one. */
  readonly isGlobal: boolean;
  readonly repository: string;
  readonly server: Launcher;
  /** Shell text. */
  readonly hook: string;
  readonly skill: string;
}

/** One thing that tvault adds to an agent's files: a whole file, a setting, or an item of a list of hooks. */
export type Part = { readonly what: 'skill' | 'MCP server' | 'hooks'; readonly path: string } & (
  | { readonly text: string }
  | { readonly at: readonly string[]; readonly value: unknown; readonly isRequiredByOthers?: true }
  | { readonly at: readonly string[]; readonly hook: unknown }
);

/** What a hook is called about, in the same words for every agent. */
export interface HookEvent {
  /** `unchangeable` is for output that cannot be replaced. The last three are Claude Code's: see claude.ts. */
  readonly phase: 'before' | 'after' | 'unchangeable' | 'session' | 'prompt' | 'shell-failed';
  readonly session: string;
  readonly folder?: string;
  readonly input?: unknown;
  readonly output?: unknown;
  /** A file in which the agent has kept more of the output. */
  readonly savedAt?: string;
}

export type Fields = Readonly<Record<string, unknown>>;

export interface Hooks {
  /** Nothing for an event that tvault has no part in. */
  read(event: Fields): HookEvent | undefined;
  /** The answer that stops a tool, and tells the model why. */
  refuse(reason: string): object;
  /** The answer for output that held values. `warning` is for the person, where it cannot be replaced. */
  replace(output: unknown, event: HookEvent, warning: string): object;
  /** The answer that stops a person's message, once a turn has been stopped for output that could not be replaced. */
  readonly holdBack?: object;
  /** The answer that tells the person something, and changes nothing. */
  tell(text: string): object;
}

export interface Setup {
  /** Paths that show it to be in use. */
  readonly signs: (place: Place) => string[];
  readonly parts: (installation: Installation) => Part[];
  readonly hooks: Hooks;
  /** What its hooks make sure of, and what they cannot. */
  readonly enforced: string;
  readonly notEnforced: string;
  /** From the text of its settings files, and the path of the one that has tvault's hooks. */
  readonly whyHooksAreOff?: (settings: readonly string[], path: string) => string | undefined;
  /** What a person must still do in the agent. */
  readonly nextStep?: string;
}

export interface CodingAgent {
  readonly title: string;
  /** Its maker's hosts for models and for logging in, which a sandbox lets it reach. */
  readonly ownHosts?: readonly string[];
  /** The variables that give it a base URL. */
  readonly baseUrlVariables?: RegExp;
  /** The files that may name others. */
  readonly settingsFiles?: (place: Place) => string[];
  /** The files and folders in which it saves conversations. */
  readonly transcripts?: (place: Place) => string[];
  readonly extraArgument?: string;
  /** Why the broker cannot hide values from its model, if it cannot. */
  readonly whyUncovered?: string;
  readonly setup?: Setup;
}

/** How Claude Code words an event, which Codex and VS Code follow. */
export function toolEventOf(
  event: Fields,
  phases: Readonly<Record<string, HookEvent['phase']>>,
): HookEvent | undefined {
  const name = String(event.hook_event_name ?? event.hookEventName);
  if (!Object.hasOwn(phases, name)) return undefined;
  return {
    phase: phases[name]!,
    session: String(event.session_id ?? event.sessionId ?? event.conversation_id),
    folder: typeof event.cwd === 'string' && event.cwd !== '' ? event.cwd : undefined,
    input: event.tool_input,
    output: event.tool_response ?? event.tool_output,
  };
}

export const denying = (reason: string): object => ({
  hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: reason },
});

export const asSystemMessage = (systemMessage: string): object => ({ systemMessage });

export const asText = (output: unknown): string => (typeof output === 'string' ? output : JSON.stringify(output));

/** One part for each event. */
export const hookParts = (path: string, events: readonly string[], hook: unknown): Part[] =>
  events.map((event) => ({ what: 'hooks', path, at: ['hooks', event], hook }));

export const skillPart = (folder: string, text: string): Part => ({
  what: 'skill',
  path: `${folder}/skills/tvault/SKILL.md`,
  text,
});

export const configHome = ({ home, environment }: Place): string =>
  environment.get('XDG_CONFIG_HOME') || `${home}/.config`;

/** Where an editor that is built on VS Code keeps its user's settings. */
export const editorFolder = (place: Place, name: string): string =>
  `${process.platform === 'darwin' ? `${place.home}/Library/Application Support` : configHome(place)}/${name}/User`;
