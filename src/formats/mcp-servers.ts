// The servers in an MCP client's settings.
import { hasRandomPart } from '../guess/randomness.js';
import type { Launcher } from '../integrations/agent.js';
import { isTable, type KeyPath, type SettingsFile } from './settings-file.js';

export interface McpServer {
  readonly name: string;
  readonly at: KeyPath;
  /** opencode has another word for it. */
  readonly envKey: string;
  /** Those with a value of their own, and not one that the client fills in. */
  readonly variables: readonly (readonly [name: string, value: string])[];
  /** Where else it seems to have a secret. */
  readonly unmovable: readonly string[];
}

/** Where Claude, Cursor and Gemini keep them, then VS Code in two ways, Codex, Zed and opencode. */
const TABLES = [['mcpServers'], ['servers'], ['mcp', 'servers'], ['mcp_servers'], ['context_servers'], ['mcp']];
const FILLED_IN = /\$\{[^}]*\}|^\$\w+$|\{(?:env|file):[^}]*\}/;

const entriesOf = (value: unknown): [string, unknown][] => (isTable(value) ? Object.entries(value) : []);

export function serversIn(file: SettingsFile): McpServer[] {
  const ofProjects = entriesOf(file.get(['projects'])).map(([folder]) => ['projects', folder, 'mcpServers']);
  return [...TABLES, ...ofProjects].flatMap((table) =>
    entriesOf(file.get(table)).map(([name]) => {
      const at = [...table, name];
      const command = file.get([...at, 'command']);
      const envKey = Array.isArray(command) ? 'environment' : 'env';
      const isStarted = typeof command === 'string' || Array.isArray(command);
      const variables = entriesOf(isStarted && file.get([...at, envKey])).flatMap(([variable, value]) =>
        typeof value === 'string' && !FILLED_IN.test(value) && /^(?!TVAULT_)[A-Za-z_]\w*$/.test(variable)
          ? [[variable, value] as const]
          : [],
      );
      const hasSecret = (key: string): boolean => hasRandomPart(JSON.stringify(file.get([...at, key]) ?? ''));
      const elsewhere = [
        'args',
        'url',
        'httpUrl',
        'serverUrl',
        'headers',
        'http_headers',
        ...(isStarted ? [] : ['command', envKey]),
      ];
      const staying = entriesOf(isStarted && file.get([...at, envKey])).flatMap(([variable, value]) =>
        variable === 'TVAULT_PASSPHRASE' ||
        (!/^TVAULT_(?:DIR|NODE)$/.test(variable) &&
          hasRandomPart(String(value)) &&
          !variables.some(([each]) => each === variable))
          ? `variable ${variable}`
          : [],
      );
      return { name, at, envKey, variables, unmovable: [...elsewhere.filter(hasSecret), ...staying] };
    }),
  );
}

/** Has the launcher start the server, which loses those variables. */
export function startUnder(
  file: SettingsFile,
  { at, envKey }: McpServer,
  launcher: Launcher,
  moved: readonly string[],
): void {
  const command = file.get([...at, 'command']);
  if (Array.isArray(command))
    file.set([...at, 'command'], [launcher.command, ...launcher.args, ...(command as unknown[])]);
  else {
    const args = [file.get([...at, 'args']) ?? []].flat();
    file.set([...at, 'command'], launcher.command);
    file.set([...at, 'args'], [...launcher.args, command, ...args]);
  }
  for (const [name, value] of Object.entries(launcher.env)) file.set([...at, envKey, name], value);
  for (const name of moved) file.set([...at, envKey, name], undefined);
}
