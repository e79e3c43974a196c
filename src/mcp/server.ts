// The MCP server: a front end for models. Each tool in tools/ parses its arguments, calls an operation or reads the catalog,
// and shapes the result. The caller's permissions come from the policy file, and the gate enforces them.

import { type Tool as ListedTool, Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { toJSONSchema } from 'zod';
import { version } from '../../package.json';
import { tryToRecord } from '../audit/record.js';
import { asTvaultError, errors } from '../errors.js';
import { authorize, permissionsUnder } from '../operations/gate/caller.js';
import { readCatalog } from '../operations/gate/locked.js';
import { hintOf, MEANINGS, type Wording } from '../remedies.js';
import { endAllCaptured } from '../run/captured.js';
import { askToOpen, resultPutAside } from './elicitation.js';
import { Paths } from './paths.js';
import type { Call, Setup, Tool } from './tool.js';
import { TOOLS } from './tools/index.js';

const INSTRUCTIONS = `tvault lets you use secrets without seeing them. Work in this loop:
1. Discover: vault_status.
2. Find a key by its metadata: vault_search_secrets or vault_list_secrets. They never return values.
3. Use the narrowest path: vault_run_with_secrets with only the secrets that the command needs, or {{vault:NAME}} in its text; for an API call with a brokered secret, vault_http_request. Make new ones with vault_generate_secret, and move .env files in with vault_import_env_files instead of reading them.
4. Review: «vault:NAME» in output is a hidden value, not text to reuse. vault_audit_log_since shows what was used.
Avoid vault_get_secret and vault_set_secret: they put a value in the conversation. Never ask your human to paste a secret (vault_request_secret gives them a link) or the passphrase, and never try to get round redaction or a refusal. If the vault is locked, ask your human to run \`tvault unlock\`.`;

/** A model has tools and arguments where a shell has commands and options. Any other command is for its human. */
const inToolWords: Wording = (remedy) => {
  if (remedy.kind === 'use') return 'Use vault_run_with_secrets.';
  if (remedy.kind === 'choose') {
    const { option } = remedy;
    return `Set ${option} to true to ${MEANINGS[option]}, as Docker Compose does, or set ${option} to false to keep it as typed.`;
  }
  if (remedy.kind === 'in-shell') return `Change the arguments, or ask your human to do it in a shell. ${remedy.text}`;
  if (remedy.kind !== 'command') return undefined;
  const words = /^(?:history|request)$/.test(remedy.words[0]!) ? remedy.words.slice(0, 1) : remedy.words;
  return TOOLS.find(({ command }) => isDeepStrictEqual(command, words))?.name;
};

const ROOTS_PATIENCE_MS = 5000;
const PROGRESS_MS = 2000;

/** Serves until the client goes away. */
export function serveMcp(setup: Setup): void {
  serveStdio(() => createServer(setup));
  const leave = (): void => void endAllCaptured().then(() => process.exit(0));
  for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(name, leave);
}

function createServer(setup: Setup): Server {
  const server = new Server({ name: 'tvault', version }, { capabilities: { tools: {} }, instructions: INSTRUCTIONS });
  const permissions = permissionsUnder(setup.policy);

  server.setRequestHandler('tools/list', () => ({
    tools: TOOLS.filter(({ right }) => permissions.rights.includes(right)).map(describe),
  }));

  server.setRequestHandler('tools/call', async ({ params }, context) => {
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    // A client gives up on a call that is silent for long.
    const reporting = setInterval(() => {
      if (progressToken === undefined) return;
      const report = { method: 'notifications/progress', params: { progressToken, progress: ++progress } } as const;
      context.mcpReq.notify(report).catch(() => undefined);
    }, PROGRESS_MS);
    try {
      const called = TOOLS.find(({ name }) => name === params.name);
      if (!called) throw errors.usage('There is no such tool.', 'List the tools again.');
      const earlier = called.asksToOpen ? resultPutAside(context) : undefined;
      const result = earlier ?? (await invoke(called, params.arguments ?? {}, server, setup, context.mcpReq.signal));
      const asking = called.asksToOpen && !earlier && askToOpen(server, context, result as { url: string });
      if (asking) return asking;
      return {
        content: [{ type: 'text', text: JSON.stringify(result) }],
        structuredContent: result,
      };
    } catch (failure) {
      const { code, message, remedy } = asTvaultError(failure);
      const { project } = params.arguments ?? {};
      const hint = setup.client.settings.pasteable(
        hintOf(remedy, inToolWords),
        typeof project === 'string' ? project : '',
      );
      return {
        content: [{ type: 'text', text: JSON.stringify({ error: { code, message, hint } }) }],
        isError: true,
      };
    } finally {
      clearInterval(reporting);
    }
  });
  return server;
}

async function invoke(tool: Tool, input: unknown, server: Server, setup: Setup, signal: AbortSignal): Promise<object> {
  const { folder, client } = setup;
  const name = { front_end: 'mcp', client: server.getClientVersion()?.name.slice(0, 64) };
  const caller = { name, permissions: permissionsUnder(setup.policy) };
  let reachedGate = false;
  try {
    // The gate decides again. This spares a tool that is denied from touching any file first.
    authorize(caller, tool.right, tool.name);
    const { data, error } = tool.input.safeParse(input);
    if (error) {
      const problems = error.issues.map(({ path, message }) => `${path.join('.') || 'arguments'}: ${message}`);
      throw errors.usage(`${problems.join('; ')}.`, "See the tool's input schema.");
    }
    const project = (data.project as string | undefined) || setup.currentProject();
    const within = tool.right !== 'metadata' && (data.project || !tool.spansProjects) ? project : undefined;
    authorize(caller, tool.right, tool.name, within);
    const call: Call = {
      setup,
      project,
      caller,
      signal,
      perform(action, actionInput) {
        reachedGate = true;
        return client.send({ action, project, input: actionInput }, caller);
      },
      startBroker: client.brokerFor(caller, project),
      catalog: (key) => readCatalog(folder, caller, { right: tool.right, project: within, name: key }),
      paths: async () => new Paths(await rootsOf(server), setup.concealed()),
    };
    await setup.prepare();
    return await tool.act(data as never, call);
  } catch (failure) {
    // The gate records its own refusals.
    const { code } = asTvaultError(failure);
    if (!reachedGate && code === 'denied')
      tryToRecord(folder, { action: tool.name, names: [], ...name, outcome: code });
    throw failure;
  }
}

async function rootsOf(server: Server): Promise<string[]> {
  try {
    const listed =
      server.getClientCapabilities()?.roots && (await server.listRoots(undefined, { timeout: ROOTS_PATIENCE_MS }));
    return listed?.roots.map(({ uri }) => fileURLToPath(uri)) ?? [];
  } catch {
    // Protocol revisions from 2026-07-28 on have no such request, which leaves the working folder.
    return [];
  }
}

/** Gemini refuses this keyword, which says only that a record's keys are text. */
const override = ({ jsonSchema }: { jsonSchema: { propertyNames?: unknown } }): void =>
  void delete jsonSchema.propertyNames;

const schemaOf = (schema: Tool['input']): { type: 'object' } =>
  ({ ...toJSONSchema(schema, { io: 'input', override }), $schema: undefined, type: 'object' }) as { type: 'object' };

function describe({ name, description, right, input, output }: Tool): ListedTool {
  // Every other tool can overwrite or delete something.
  const readOnlyHint = ['metadata', 'names', 'reveal'].includes(right);
  const annotations = { readOnlyHint, destructiveHint: !readOnlyHint, openWorldHint: ['exec', 'http'].includes(right) };
  return { name, description, inputSchema: schemaOf(input), outputSchema: schemaOf(output), annotations };
}
