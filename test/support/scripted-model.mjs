// A model that makes the tool calls of a script, one for each turn, and records all that it is sent.
// Usage: node scripted-model.mjs SCRIPT RECORD COMMAND…  It serves for as long as the command runs.
import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { zstdDecompressSync } from 'node:zlib';

const [scriptPath, recordPath, ...command] = process.argv.slice(2);
const script = JSON.parse(readFileSync(scriptPath, 'utf8'));

/** A string is shell text, for whichever tool runs that. Anything else is a tool's name with its input. */
function callAt(turn, shellTool, field) {
  const step = script[turn];
  return typeof step === 'string' ? [shellTool, { [field]: step }] : step;
}

function anthropic({ messages = [], tools = [] }) {
  const turn = messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result').length;
  const shell = tools.find(({ name }) => /^bash$/i.test(name))?.name;
  const [name, input] = (shell && callAt(turn, shell, 'command')) || [];
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [content_block, delta] = name
    ? [
        { type: 'tool_use', id: `toolu_${turn}`, name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(input) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text: 'All done.' },
      ];
  return [
    {
      type: 'message_start',
      message: { id: `msg_${turn}`, type: 'message', role: 'assistant', model: 'scripted', content: [], usage },
    },
    { type: 'content_block_start', index: 0, content_block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: name ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}

function responses({ input = [] }) {
  const turn = input.filter(({ type }) => type?.endsWith('_call_output')).length;
  const [name, args, namespace] = callAt(turn, 'exec_command', 'cmd') ?? [];
  const call = { call_id: `call_${turn}`, name, namespace };
  const item = !name
    ? { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'All done.' }] }
    : typeof args === 'string'
      ? { type: 'custom_tool_call', ...call, input: args }
      : { type: 'function_call', ...call, arguments: JSON.stringify(args) };
  const response = { id: `resp_${turn}` };
  return [
    { type: 'response.created', response },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response },
  ];
}

function gemini({ contents = [], tools }) {
  const turn = contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse).length;
  const [name, args] = (tools && callAt(turn, 'run_shell_command', 'command')) || [];
  const parts = [name ? { functionCall: { name, args } } : { text: 'All done.' }];
  return [{ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] }];
}

const APIS = [
  [/\/messages(?:\?|$)/, anthropic],
  [/\/responses$/, responses],
  [/:streamGenerateContent/, gemini],
];

async function serve(request, response) {
  const { url, headers, socket } = request;
  const bytes = Buffer.concat(await request.toArray());
  const body = String(headers['content-encoding'] === 'zstd' ? zstdDecompressSync(bytes) : bytes);
  appendFileSync(recordPath, `${JSON.stringify({ port: socket.localPort, url, headers, body })}\n`);
  const [, answer] = APIS.find(([path]) => path.test(url)) ?? [];
  if (!answer) return response.writeHead(url === '/api' ? 200 : 404).end(headers.authorization);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of answer(JSON.parse(body)))
    response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
  response.end();
}

// The second port is an API that echoes its caller's key. Both are fixed, since the network is this test's alone.
for (const port of [4100, 4200]) createServer(serve).listen(port, '127.0.0.1');
spawn(command[0], command.slice(1), { stdio: 'inherit' }).on('exit', (status) => process.exit(status ?? 1));
