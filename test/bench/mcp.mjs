import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { median, printRow, report } from './measure.mjs';
import { emptyScript } from './workspace.mjs';

async function race(contenders, rounds) {
  const times = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) {
      const start = performance.now();
      const cleanUp = await contender();
      times[index].push(performance.now() - start);
      await cleanUp?.exited;
    }
  }
  return times.map(median);
}

export async function connect(tvault, editPolicy) {
  tvault.now(['mcp', 'init', '--force']);
  editPolicy?.(`${tvault.folder}/mcp-policy.yaml`);
  tvault.now(['unlock', '--max', '10m']);
  const { argv, env } = tvault.withAgent('mcp');
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(new StdioClientTransport({ command: argv[0], args: argv.slice(1), env, cwd: tvault.cwd }));
  return client;
}

export const calling = (client, name, input) => async () => {
  const { isError, content } = await client.callTool({ name, arguments: input });
  if (isError) throw new Error(content[0].text);
};

const reportTime = (name, ms) => printRow(name, `${ms.toFixed(1)} ms`, '', '', '10 ms', ms <= 10 ? 'met' : 'MISSED');

const INITIALIZE = {
  jsonrpc: '2.0',
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } },
};

export async function mcp(small, large) {
  const clients = [await connect(small), await connect(large)];
  const [direct, run, list] = await race(
    [
      () => once(spawn('true'), 'close'),
      calling(clients[0], 'vault_run_with_secrets', { command: 'true' }),
      calling(clients[1], 'vault_list_secrets', {}),
    ],
    101,
  );
  await Promise.all(clients.map((client) => client.close()));
  reportTime('mcp: run true, more than a direct spawn', run - direct);
  reportTime('mcp: list 1,000 names', list);

  const start = ({ argv, env }) => spawn(argv[0], argv.slice(1), { env });
  async function firstReply() {
    const server = start(small.withAgent('mcp'));
    server.stdin.write(`${JSON.stringify(INITIALIZE)}\n`);
    await once(server.stdout, 'data');
    server.stdin.end();
    return { exited: once(server, 'close') };
  }
  const [empty, reply] = await race([() => once(start(emptyScript()), 'close'), firstReply], 21);
  report('mcp: start to first reply / empty script', reply, empty, 4);
}
