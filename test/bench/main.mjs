// Times whole processes side by side. `npm run bench -- start streams` runs only those parts.
import { execFile, spawnSync } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { broker, brokerAgainstPeer, postgres } from './broker.mjs';
import { codingAgents } from './coding-agents.mjs';
import { team } from './team.mjs';
import { credentialFile, secrets, writeStream } from './data.mjs';
import { mcp } from './mcp.mjs';
import { printRow, race, report, reportLimit } from './measure.mjs';
import { sandbox, scopes } from './sandbox.mjs';
import { scale } from './scale.mjs';
import { sources } from './sources.mjs';
import {
  argon2Script,
  emptyScript,
  env,
  inTerminal,
  passThrough,
  peers,
  piped,
  scratch,
  spawnScript,
  vault,
} from './workspace.mjs';

const fifty = secrets(50);
const small = vault('small', fifty);
const large = vault('large', secrets(1000));
const stream = (kind, line) => writeStream(join(scratch, 'stream'), kind, line);

function start() {
  const [argon2, run, runLarge, echoLarge] = race(
    [argon2Script(), small('run', '--', 'true'), large('run', '--', 'true'), large('run', '--', 'echo', 'hello')],
    21,
  );
  report('run -- true, 50 secrets / Argon2id script', run, argon2, 1.5);
  report('run -- true, 1,000 secrets', runLarge, argon2, 2.2);
  report('run -- echo hello, 1,000 secrets', echoLarge, argon2);
  const [empty, list, help] = race([emptyScript(), small('list', '--names-only'), small('help', '--json')], 41);
  report('list --names-only / empty script', list, empty, 1.7);
  report('help --json', help, empty, 1.7);
}

async function agent() {
  for (const each of [small, large]) each.now(['unlock', '--max', '10m']);
  const [spawned, run, runLarge, get, set] = race(
    [
      spawnScript(),
      small.withAgent('run', '--', 'true'),
      large.withAgent('run', '--', 'true'),
      small.withAgent('get', 'SECRET_1'),
      small.withAgent('set', 'SECRET_2', fifty.SECRET_2),
    ],
    41,
  );
  report('agent: run -- true, 50 secrets / spawn script', run, spawned, 1.75);
  report('agent: run -- true, 1,000 secrets', runLarge, spawned, 2.5);
  report('agent: get', get, spawned, 1.75);
  report('agent: set', set, spawned, 1.75);
  const program = ['node', '-p', '1'];
  const [bare, wrapped, wrappedLarge] = race(
    [passThrough(...program), ...[small, large].map((each) => each.withAgent('run', '--', ...program))],
    21,
  );
  report('agent: run -- node -p 1, 50 secrets / pass-through', wrapped, bare);
  report('agent: run -- node -p 1, 1,000 secrets', wrappedLarge, bare);

  const { argv, env } = small.withAgent('run', '--', 'true');
  const runs = await Promise.allSettled(
    Array.from({ length: 50 }, () => promisify(execFile)(argv[0], argv.slice(1), { env })),
  );
  printRow('agent: 50 parallel runs', `${runs.filter(({ status }) => status === 'fulfilled').length} succeed`);
}

/** The peak of tvault's own process, in MB, once the command has run `script`. */
function peakMemory(tvault, options, script, ...args) {
  const { argv, env } = piped(
    tvault('run', ...options, '--', 'sh', '-c', `${script}; sleep 0.5; grep VmHWM /proc/$PPID/status >&2`, ...args),
  );
  const { stderr } = spawnSync(argv[0], argv.slice(1), { env, stdio: ['ignore', 'ignore', 'pipe'] });
  return (Number(/\d+/.exec(stderr)) * 1024) / 1e6;
}

function firstByte() {
  const [huge, withFiles] = [vault('huge', secrets(10_000)), vault('files', fifty)];
  const file = join(scratch, 'credential');
  for (let index = 0; index < 20; index++) {
    writeFileSync(file, credentialFile(1024 * 1024));
    withFiles.now(['file', 'add', file, '--as', `file-${index}`, '--env', `FILE_${index}`]);
  }
  for (const each of [small, large, huge, withFiles]) each.now(['unlock', '--max', '10m']);
  const echo = ({ withAgent }, ...options) => withAgent('run', ...options, '--', 'echo', 'hi');
  const only = ['--only', 'SECRET_1'];
  const [bare, all, one, oneOfHuge, oneWithFiles, thousand, givenFile] = race(
    [
      passThrough('echo', 'hi'),
      echo(small),
      ...[small, huge, withFiles].map((each) => echo(each, ...only)),
      echo(large),
      echo(withFiles, '--file', 'file-0'),
    ],
    31,
  );
  report('run -- echo hi, 50 secrets / pass-through', all, bare, 1.5);
  report('--only ONE, 10,000 secrets / 50 secrets', oneOfHuge, one, 2);
  report('--only ONE, 20 stored files of 1 MiB', oneWithFiles, one, 2);
  report('given 1,000 secrets / given 50', thousand, all, 2);
  report('given one file of 1 MiB', givenFile, all, 2);
  if (process.platform !== 'linux') return;
  reportLimit('peak memory, --only ONE of 10,000', peakMemory(huge.withAgent, only, 'echo hi'), 150, ' MB');
  reportLimit('peak memory, --only ONE with 20 files', peakMemory(withFiles.withAgent, only, 'echo hi'), 150, ' MB');
}

function imports() {
  const target = vault('imports', {});
  target.now(['unlock', '--max', '10m']);
  let round = 0;
  for (const [name, tvault] of [
    ['passphrase', target],
    ['agent', target.withAgent],
  ]) {
    const [few, many] = race(
      [10, 10_000].map((count) => {
        const file = join(scratch, `${count}.env`);
        writeFileSync(
          file,
          Object.entries(secrets(count))
            .map(([key, value]) => `${key}='${value}'\n`)
            .join(''),
        );
        // Each round starts from an empty vault.
        const before = () => {
          if (round++ === 0) target.now(['backup', join(scratch, 'empty')]);
          target.now(['restore', join(scratch, 'empty')]);
          target.now(['unlock', '--max', '10m']);
        };
        return { ...tvault('import', file), before };
      }),
      9,
    );
    report(`${name}: import 10,000 keys / 10 keys`, many, few, 5);
  }
}

function audit() {
  const [fresh, old] = ['fresh', 'old'].map((name) => vault(name, fifty));
  old.now(['run', '--only', 'SECRET_1,SECRET_2,SECRET_3', 'true']);
  const log = join(old.folder, 'audit.jsonl');
  appendFileSync(log, `${readFileSync(log, 'utf8').trim().split('\n').pop()}\n`.repeat(1_000_000));
  for (const each of [fresh, old]) each.now(['unlock', '--max', '10m']);
  for (const args of [['run', '--', 'true'], ['list']]) {
    const [baseline, time] = race([fresh.withAgent(...args), old.withAgent(...args)], 21);
    report(`${args.join(' ')}, a million audit entries / none`, time, baseline);
  }
}

/** A case is a name, a vault, a limit and options of `run`. */
function throughRun(file, cases) {
  for (const [, tvault] of cases) tvault.now(['unlock', '--max', '10m']);
  const contenders = cases.map(([, { withAgent }, , options = []]) => withAgent('run', ...options, '--', 'cat', file));
  const [baseline, ...times] = race([passThrough('cat', file), ...contenders].map(piped), 5);
  cases.forEach(([name, , target], index) => report(name, times[index], baseline, target));
}

function streams() {
  const rotated = vault('rotated', fifty);
  rotated.now(['generate', 'SECRET_0']);
  throughRun(stream('log'), [
    ['256 MiB of log, 50 secrets / pass-through', small, 1.8],
    ['256 MiB of log, 1,000 secrets', large, 2.5],
    ['256 MiB of log, 50 secrets and an old value', rotated, 1.8],
    ['256 MiB of log, 1 of 50 secrets given', small, undefined, ['--only', 'SECRET_1']],
    ['256 MiB of log, a 4-character secret among 50', vault('short', { ...fifty, SECRET_0: 'e7x1' }), 4],
  ]);
  throughRun(stream('colour'), [['256 MiB of coloured log', small, 2.5]]);
}

function untuned() {
  for (const kind of ['json', 'base64', 'blob', 'minified', 'binary'])
    throughRun(stream(kind), [[`256 MiB of ${kind}`, small]]);
  const tiny = ['node', '-e', 'for (let i = 0; i < 300000; i++) fs.writeSync(1, `line ${i}\\n`)'];
  const [bare, wrapped] = race([passThrough(...tiny), small('run', '--', ...tiny)].map(piped), 5);
  report('300,000 tiny writes', wrapped, bare);
  const head = ['head', '-c', String(32 << 20), stream('log')];
  const [direct, onTerminal] = race([{ argv: head, env }, small('run', '--', ...head)].map(inTerminal), 5);
  report('32 MiB of log on a terminal / no wrapper at all', onTerminal, direct);
  const nearMatch = () => `${fifty.SECRET_1.slice(0, 22)} `;
  throughRun(stream('near', nearMatch), [['256 MiB of near-matches', small]]);
  const repeats = vault('repeats', { ...fifty, SECRET_0: `${'a'.repeat(60_000)}b` });
  throughRun(stream('repeated'), [['256 MiB of "a", with a secret of 60,000 "a" and "b"', repeats]]);
}

function memory() {
  if (process.platform !== 'linux') return;
  const script = 'for _ in 1 2 3 4 5 6 7 8; do cat "$0"; done';
  reportLimit('peak memory, 2 GiB, 1,000 secrets', peakMemory(large, [], script, stream('colour')), 200, ' MB');
}

function againstPeers() {
  const others = peers(fifty);
  const file = stream('log');
  for (const [name, args, rounds] of [
    ['run -- true', ['true'], 7],
    ['256 MiB of log', ['cat', file], 3],
  ]) {
    const [ours, ...theirs] = race(
      [small('run', '--', ...args), ...others.map(({ run }) => run(...args))].map(piped),
      rounds,
    );
    others.forEach((peer, index) => report(`${name} / ${peer.name}`, ours, theirs[index]));
  }
}

const parts = {
  start,
  agent,
  'first-byte': firstByte,
  mcp: () => mcp(small, large),
  imports,
  audit,
  streams,
  untuned,
  memory,
  broker,
  'broker-peer': brokerAgainstPeer,
  postgres,
  'coding-agents': codingAgents,
  team,
  sandbox,
  scopes,
  sources,
  scale,
  peers: againstPeers,
};
console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}. Medians.\n`);
printRow('Case / baseline', 'tvault', 'baseline', 'ratio', 'at most');
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) await parts[name]();
