// Every MCP tool, spoken to in bare JSON-RPC, so that every byte of the server's output is seen.
import { createInterface } from 'node:readline';
import { PLANTED } from './planted.mjs';

const POLICY = {
  access_mode: 'full',
  allow_exec: true,
  allow_http: true,
  redact_output: true,
  projects_allow: ['*'],
  projects_deny: [],
  secrets_allow: ['*'],
  secrets_deny: [],
  max_reads_per_session: 10,
};

/** For each tool, arguments that work, and perhaps some that are refused. */
const callsFor = (api, recipient) => ({
  vault_status: [{}],
  vault_list_projects: [{}],
  vault_list_secrets: [{}],
  vault_list_secrets_by_prefix: [{ prefix: 'K' }],
  vault_search_secrets: [{ name_like: '*' }],
  vault_secret_history: [{ key: 'KEY' }, { key: 'ABSENT' }],
  vault_audit_log_since: [{ since: '1h', limit: 1000 }],
  vault_run_with_secrets: [
    { command: 'env; env | base64 >&2', secrets: ['KEY', 'USE_ONLY', 'API', 'REFERENCE'] },
    { command: 'true', secrets: [PLANTED.token] },
  ],
  vault_http_request: [
    { url: `${api.url}/echo`, headers: { authorization: 'Bearer {{vault:API}}' } },
    { url: `${api.url}/echo`, headers: { authorization: 'Bearer {{vault:USE_ONLY}}' } },
  ],
  vault_request_secret: [{ key: 'WANTED' }],
  vault_generate_secret: [{ key: 'MADE' }, { key: 'MADE', description: PLANTED.token }],
  vault_import_env_files: [{ files: ['app.env'], overwrite: true }, { files: ['value.txt'] }],
  vault_rollback_secret: [{ key: 'MADE', to_version: 1 }],
  vault_delete_secret: [{ key: 'MADE' }, { key: PLANTED.token }],
  vault_export_env: [{ keys: ['KEY'], output_path: 'mcp.env' }, { keys: ['USE_ONLY'] }],
  vault_seal_for_recipients: [{ keys: ['KEY'], recipients: [recipient], output_path: 'mcp-1.age' }],
  vault_export_env_encrypted: [{ keys: ['KEY', 'USE_ONLY'], output_path: 'mcp-2.age' }],
  vault_set_secret: [
    { key: 'GIVEN', value: PLANTED.entered },
    { key: 'PATH', value: PLANTED.entered },
  ],
  vault_get_secret: [{ key: 'KEY' }, { key: 'USE_ONLY' }],
});

export async function callTools(watcher, api, recipient) {
  const { tally } = watcher;
  watcher.home.write('.tvault/mcp-policy.yaml', JSON.stringify(POLICY));
  await watcher.run(['projects', 'share', recipient]);
  const server = watcher.start('mcp', { input: null, shows: ['secret'], writes: 'mcp.env' });
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  let id = 0;
  async function ask(method, params) {
    send({ id: ++id, method, params });
    for (;;) {
      const message = JSON.parse((await lines.next()).value);
      if (message.id === id) return message;
      watcher.search('a message from the MCP server', JSON.stringify(message));
    }
  }
  async function call(name, input, shouldWork) {
    const answer = await ask('tools/call', { name, arguments: input });
    const text = JSON.stringify(answer);
    tally.check(!(answer.error || answer.result.isError) === shouldWork, `${name} answers ${text.slice(0, 300)}`);
    watcher.search(`the answer of ${name}`, text, shouldWork && name === 'vault_get_secret' ? ['secret'] : []);
  }

  const clientInfo = { name: 'torture', version: '1' };
  await ask('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
  send({ method: 'notifications/initialized' });
  const listed = (await ask('tools/list')).result.tools.map(({ name }) => name);
  const calls = callsFor(api, recipient);
  for (const name of listed) tally.check(name in calls, `the canary does not call the tool ${name}`);
  for (const [name, [good, ...refused]] of Object.entries(calls)) {
    tally.check(listed.includes(name), `tools/list leaves out ${name}`);
    await call(name, good, true);
    for (const input of [...refused, { ...good, project: [PLANTED.token] }]) await call(name, input, false);
    tally.count('tools');
  }
  server.stdin.end();
  await server.checked;
}
