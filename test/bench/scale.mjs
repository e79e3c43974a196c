// Every command, MCP tool and page call on vaults of three sizes, with the agent. Each has one secret of 1,000 versions.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { secrets } from './data.mjs';
import { calling, connect } from './mcp.mjs';
import { median, printRow, race } from './measure.mjs';
import { askAgent, PASSPHRASE, scratch, vault } from './workspace.mjs';

const SIZES = [10, 1000, 10_000];
const ROUNDS = 5;

/** What is after a `;` undoes the command, and is not timed. `!` marks one that needs the passphrase itself. */
const COMMANDS = `run --only SECRET_1 true
run --only SECRET_1 echo hello
run --only SECRET_1 --sandbox bwrap true
run --sealed team.age --only SECRET_1 true
redact
scan clean.txt
set SECRET_2 another-dummy-value
generate SECRET_3
edit SECRET_3 -d text
get SECRET_1
get LONG --version 1
delete SECRET_4 -y; undelete SECRET_4
list
search 77
history LONG
rollback LONG --to 1
file add clean.txt --env FILE
file list
file get clean.txt
file history clean.txt
file rollback clean.txt --to 1
import all.json --overwrite
diff all.json --values
check one.env
env
export -f yaml
projects list
projects create new; projects delete new -y
projects diff default other
use default
copy SECRET_1 --to other
seal -o team.age
open -i team.age
identity list
audit
usage
status
doctor
backup copy.tvault --force
!restore copy.tvault -y
!key rotate
!unlock`.split('\n');

const TOOLS = {
  status: {},
  list_projects: {},
  list_secrets: {},
  list_secrets_by_prefix: { prefix: 'SECRET_77' },
  search_secrets: { name_like: '77' },
  secret_history: { key: 'LONG' },
  audit_log_since: {},
  run_with_secrets: { command: 'echo hello', secrets: ['SECRET_1'] },
  http_request: { url: 'http://localhost:1', headers: { authorization: '{{vault:BROKERED}}' } },
  request_secret: { key: 'ASKED' },
  generate_secret: { key: 'SECRET_3' },
  set_secret: { key: 'SECRET_2', value: 'another-dummy-value' },
  get_secret: { key: 'SECRET_1' },
  rollback_secret: { key: 'LONG', to_version: 1 },
  import_env_files: { files: ['one.env'], overwrite: true },
  export_env: { keys: ['SECRET_1'], overwrite: true },
  export_env_encrypted: { output_path: 'mcp.age', overwrite: true },
};

const PAGE_CALLS = ['overview', 'uses', 'describe', 'replace'];

async function prepare(size) {
  const values = secrets(size);
  const tvault = vault(`scale-${size}`, values);
  const cwd = join(scratch, `scale-${size}-work`);
  mkdirSync(cwd);
  const files = {
    'all.json': JSON.stringify(values),
    'one.env': 'SECRET_2=some-dummy-value\n',
    'clean.txt': 'Nothing to find.\n',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  tvault.now(['projects', 'share', tvault.now(['identity', 'new']).toString().trim()]);
  tvault.now(['projects', 'create', 'other']);
  tvault.now(['seal', '-o', join(cwd, 'team.age')]);
  tvault.now(['unlock', '--max', '30m']);
  for (let version = 0; version < 1000; version++)
    await askAgent(tvault, {
      action: 'set',
      project: 'default',
      input: { name: 'LONG', value: `dummy-version-${version}` },
    });
  return Object.assign(tvault, { cwd });
}

function show(name, times) {
  const growth = Math.max(times[1] / times[0], times[2] / times[1]);
  printRow(name, ...times.map((time) => `${time.toFixed(time < 20 ? 1 : 0)} ms`), `${growth.toFixed(1)}x`);
}

async function timed(act) {
  const times = [];
  while (times.length < ROUNDS) {
    const start = performance.now();
    await act();
    times.push(performance.now() - start);
  }
  return median(times);
}

function timeCommands(vaults) {
  for (const line of COMMANDS) {
    const [command, undo] = line
      .replace('!', '')
      .split('; ')
      .map((text) => text.split(' '));
    const contenders = vaults.map((tvault) => {
      const { argv, env } = (line.startsWith('!') ? tvault : tvault.withAgent)(...command);
      let isFirst = true;
      const before = () => (undo && !isFirst && tvault.now(undo), (isFirst = false));
      return {
        argv,
        env: { ...env, TVAULT_NEW_PASSPHRASE: line.startsWith('!') ? PASSPHRASE : undefined },
        cwd: tvault.cwd,
        before,
      };
    });
    show(line.replace('!', '').split(';')[0], race(contenders, ROUNDS));
  }
}

async function timeTools(vaults) {
  const clients = [];
  for (const tvault of vaults) {
    tvault.now(['generate', 'BROKERED', '--host', 'localhost:1']);
    const widen = (policy) =>
      `${policy.replace('session: 0', 'session: 99').replace('use_only: ["*"]', 'use_only: []')}allow_http: true\n`;
    clients.push(await connect(tvault, (path) => writeFileSync(path, widen(readFileSync(path, 'utf8')))));
  }
  for (const [name, input] of Object.entries(TOOLS)) {
    const times = [];
    // The request is refused by the broker, after all of tvault's own work.
    const tolerate = (error) => (name === 'http_request' && /may go only/.test(error.message)) || Promise.reject(error);
    for (const client of clients)
      times.push(await timed(() => calling(client, `vault_${name}`, input)().catch(tolerate)));
    show(`mcp: ${name}`, times);
  }
  await Promise.all(clients.map((client) => client.close()));
}

async function timePage(tvault) {
  const { argv, env } = tvault.withAgent('ui', '--json');
  const server = spawn(argv[0], argv.slice(1), { env });
  const url = new URL(JSON.parse(await once(server.stdout, 'data')).url);
  const body = 'name=SECRET_3&description=text&value=some-dummy-value';
  async function call(name, bearer) {
    const response = await fetch(new URL(`api/${name}`, url), {
      method: 'POST',
      headers: { authorization: `Bearer ${bearer}` },
      body,
    });
    return response.ok ? response.json() : Promise.reject(new Error(await response.text()));
  }
  const credential = await call('session', url.hash.slice(1));
  const times = [];
  for (const name of PAGE_CALLS) times.push(await timed(() => call(name, credential)));
  server.kill();
  return times;
}

export async function scale() {
  const vaults = [];
  for (const size of SIZES) vaults.push(await prepare(size));
  printRow('\nBy the number of secrets', ...SIZES.map((size) => size.toLocaleString('en')), 'worst step');
  timeCommands(vaults);
  await timeTools(vaults);
  const pages = [];
  for (const tvault of vaults) pages.push(await timePage(tvault));
  PAGE_CALLS.forEach((name, index) =>
    show(
      `page: ${name}`,
      pages.map((times) => times[index]),
    ),
  );
}
