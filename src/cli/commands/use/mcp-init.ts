import { existsSync } from 'node:fs';
import { errors } from '../../../errors.js';
import { shellWord } from '../../../formats/quote.js';
import { SettingsFile } from '../../../formats/settings-file.js';
import { codexServer } from '../../../integrations/codex.js';
import { policyPath, startingPolicy } from '../../../mcp/policy-file.js';
import { lineageOf } from '../../../operations/items/lookup.js';
import { writeDurably } from '../../../system/files.js';
import { isWindows } from '../../../system/platform.js';
import { catalogOf } from '../../caller.js';
import type { Call } from '../../invocation.js';
import { asLines } from '../../output.js';
import { launcherOf, projectOptions } from '../../setup/launcher.js';

const WARNING =
  'Without a sandbox, a model that may run any command can still get a value out on purpose. To narrow that, set sandbox: bwrap or commands_allow in the policy.';

const windowsWord = (word: string): string => (word.includes(' ') ? `"${word}"` : word);

export function init(invocation: Call<'mcp init'>): void {
  const { folder, project } = invocation;
  const projects = lineageOf(catalogOf(invocation), project);
  const path = policyPath(folder);
  if (existsSync(path) && !invocation.has('force'))
    throw errors.exists(`${path} already exists.`, 'Edit it, or: tvault mcp init --force');
  writeDurably(path, startingPolicy(projects));

  const server = launcherOf(invocation, ['mcp', ...projectOptions(invocation)]);
  const variables = Object.entries(server.env).flatMap(([name, value]) => ['-e', `${name}=${value}`]);
  const adding = ['claude', 'mcp', 'add', 'tvault', ...variables, '--', server.command, ...server.args];
  const codex = new SettingsFile('config.toml');
  codex.set(['mcp_servers', 'tvault'], codexServer(server));
  const clients = [
    {
      client: 'Claude Code',
      where: 'run this',
      configuration: adding.map(isWindows ? windowsWord : shellWord).join(' '),
    },
    { client: 'Cursor', where: '.cursor/mcp.json', configuration: JSON.stringify({ mcpServers: { tvault: server } }) },
    {
      client: 'VS Code',
      where: '.vscode/mcp.json',
      configuration: JSON.stringify({ servers: { tvault: { type: 'stdio', ...server } } }),
    },
    { client: 'Codex', where: '~/.codex/config.toml', configuration: codex.text.trimEnd() },
  ];
  invocation.show({ policy_file: path, project, clients, warning: WARNING }, () =>
    asLines([
      `Wrote ${path}: commands may run in project ${project}, and every secret is use-only.`,
      ...clients.flatMap(({ client, where, configuration }) => ['', `# ${client}: ${where}`, configuration]),
      '',
      invocation.pasteable('No passphrase goes in the configuration: run `tvault unlock` before you start.'),
      WARNING,
    ]),
  );
}
