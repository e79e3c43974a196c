// Every command once as it is meant to be used, in an order in which each leaves what the next needs.
import { join } from 'node:path';
import { WITHOUT_PASSPHRASE } from '../workspace.mjs';
import { plant, PLANTED } from './planted.mjs';

const FORMATS = ['shell', 'fish', 'dotenv', 'docker', 'json', 'yaml', 'k8s-secret --name app'];
const PRINT_ALL = 'env; env | base64; printf %s "$KEY" | od -An -v -tx1 | tr -d " "; echo "$USE_ONLY" >&2';
/** A source's login is withheld only from a run that uses the source. Any other inherits it like any variable. */
const WITHOUT_LOGIN = { VAULT_TOKEN: undefined };

async function store(watcher, api) {
  const run = watcher.run.bind(watcher);
  await run(['init', '--vault', join(watcher.home.dir, 'second')]);
  await run('set KEY --stdin', { input: PLANTED.earlier });
  await run(['set', 'KEY', '--from-file', watcher.give('value.txt', PLANTED.secret)]);
  await run(['set', 'TOKEN', PLANTED.token], { typed: 'token' });
  await run('set USE_ONLY --stdin --use-only', { input: PLANTED.useOnly });
  await run(`set API --stdin --host ${api.url}`, { input: PLANTED.brokered });
  await run('set REFERENCE --ref vault://secret/app#password');
  await run(['protect', '--dry-run']);
  await run(['file', 'add', watcher.give('key.pem', PLANTED.file), '--env', 'KEY_FILE']);
  await run(['file', 'add', watcher.give('guarded.pem', PLANTED.useOnlyFile), '--use-only', '--env', 'GUARDED_FILE']);
  await run(['import', watcher.give('app.env', `IMPORTED=${PLANTED.imported}\n`)]);
  const steps = `generate MOVED, rename MOVED MADE, edit KEY -d described, rollback KEY --to 1, rollback KEY --to 2, delete TOKEN --yes,
    list --deleted, undelete TOKEN, file remove key.pem --yes, file rollback key.pem --to 1, projects create other,
    copy KEY USE_ONLY --to other, projects diff default other, projects delete other --yes, use default`;
  for (const args of steps.split(/,\s+/)) await run(args);
}

async function look(watcher) {
  const steps = `list, search e, history KEY, file list, file history key.pem, projects list, audit, usage, status,
    diff app.env --values, check app.env, import app.env --dry-run, doctor --sources`;
  for (const args of steps.split(/,\s+/)) await Promise.all([watcher.run(args), watcher.run(`${args} --json`)]);
  for (const args of ['help', 'docs security', 'completion bash', 'hook bash', 'mcp init', 'setup claude -y'])
    await watcher.run(args);
}

async function reveal(watcher) {
  const run = watcher.run.bind(watcher);
  await run('get KEY', { shows: ['secret'] });
  await run('get KEY --version 1 --json', { shows: ['earlier'] });
  await run('get REFERENCE', { shows: ['referenced'] });
  await run('file get key.pem', { shows: ['file'] });
  await run('env', { shows: ['secret', 'token', 'imported', 'referenced'] });
  for (const format of FORMATS) await run(`export --only KEY -f ${format}`, { shows: ['secret'] });
  await run('export --only KEY -o exported.env', { writes: 'exported.env' });
  await run('run --only KEY --no-redact printenv KEY', { shows: ['secret'] });
}

async function use(watcher, api) {
  const run = watcher.run.bind(watcher);
  // A credential file is given to a command as a file.
  await run(['run', '-c', `${PRINT_ALL}; cat "$KEY_FILE" "$GUARDED_FILE"`], { mayStore: ['file', 'useOnlyFile'] });
  await run(['run', '-c', 'set -x; echo {{vault:KEY}} {{vault:USE_ONLY}}; exit 3'], { status: 3 });
  const call = `fetch('${api.url}/echo', { headers: { authorization: 'Bearer ' + process.env.API } })`;
  await run(['run', '--only', 'API', 'node', '-e', `${call}.then((r) => r.text()).then(console.log)`]);
  const arrived = api.requests.some(({ headers }) => headers.authorization === `Bearer ${PLANTED.brokered}`);
  watcher.tally.check(arrived, 'the brokered value did not reach its host');
  await run('redact', { input: `${PLANTED.secret} ${btoa(PLANTED.token)}\n` });
  await run('scan value.txt', { status: 1 });
  await run('scan .tvault/audit.jsonl');
}

async function seal(watcher) {
  const run = watcher.run.bind(watcher);
  const { stdout } = await run('identity new me');
  const [recipient] = /age1\w+/.exec(stdout);
  const identity = await watcher.home.ok('identity export me --force');
  plant('identity', /AGE-SECRET-KEY-(\w+)/.exec(identity)[1]);
  await run('identity export me --force', { shows: ['identity'] });
  for (const args of [
    'identity list',
    'identity move',
    'approve',
    `projects share ${recipient}`,
    'projects recipients',
  ])
    await run(args);
  await run('projects create team');
  await run('set -p team SHARED --from-file value.txt');
  for (const flags of ['--dry-run', '-y']) await run(`sync team.yaml -p team ${flags}`);
  await run('list --file team.yaml');
  await run(['run', '--sealed', 'team.yaml', '-c', PRINT_ALL], { env: WITHOUT_LOGIN });
  await run('seal --only KEY,USE_ONLY -o sealed.age');
  await run('open -i sealed.age --identity me --only KEY', { shows: ['secret'] });
  await run('open -i sealed.age --identity me --only USE_ONLY', { status: 'failure' });
  await run(['run', '--sealed', 'sealed.age', '--identity', 'me', '-c', PRINT_ALL], { env: WITHOUT_LOGIN });
  await run(`projects unshare ${recipient}`);
  return recipient;
}

async function serve(watcher) {
  const run = watcher.run.bind(watcher);
  const env = { ...WITHOUT_PASSPHRASE, ...WITHOUT_LOGIN };
  // strace follows `unlock` into the agent, so each of these ends only when that is stopped.
  for (const [starts, stops] of [
    ['unlock --max 2m --json', 'lock'],
    ['agent start --json', 'agent stop'],
  ]) {
    const agent = watcher.start(starts);
    try {
      await agent.firstLine;
      await run('agent status', { env });
      await run(['run', '--only', 'KEY,USE_ONLY', '-c', PRINT_ALL], { env });
      await run('set USE_ONLY --stdin', { env, input: PLANTED.useOnly });
      await run('edit USE_ONLY --plain', { env, status: 'failure' });
    } finally {
      await run(stops);
    }
    await agent.checked;
  }
  const broker = watcher.start('broker --json');
  await broker.firstLine;
  for (const args of ['handle new API', 'handle list', 'handle revoke --all']) await run(args);
  // strace does not pass a signal on, so it goes to the group that was started.
  process.kill(-broker.pid, 'SIGTERM');
  await broker.checked;
}

/** Refusals, broken input that holds a value, and values typed where a name belongs. */
async function misuse(watcher) {
  const fail = (args, options) => watcher.run(args, { status: 'failure', ...options });
  const refused = `get USE_ONLY, get API, file get guarded.pem, env --only USE_ONLY, export --only API,
    run --only USE_ONLY --no-redact true, run --only KEY no-such-program, restore value.txt, open -i value.txt --identity me`;
  for (const args of refused.split(/,\s+/)) await fail(args);
  const { token } = PLANTED;
  for (const text of [`A="${token}`, token, `A=${token}#x`, `A='${token}'x`, `{"A":${token}}`, `{"A":["${token}"]}`])
    await fail(['import', watcher.give(text.startsWith('{') ? 'broken.json' : 'broken.env', text)]);
  for (const input of [`${token}\0`, token.repeat(3000)]) await fail('set BAD --stdin', { input });
  const misplaced = `get @, delete @ --yes, run --only @ true, run --only KEY @, set A=@, edit KEY -d @, set A --ref @,
    set A --from-file @, get KEY -p @, rollback KEY --to @, copy @ --to default, edit API --host user:@@api.test`;
  for (const args of misplaced.split(/,\s+/)) await fail(args.replace('@', token), { typed: 'token' });
  await watcher.run('set REFUSED --ref vault://secret/refused#password');
  for (const args of ['get REFUSED', 'run --only REFUSED true', 'doctor --sources']) await fail(args);
  await watcher.run('delete REFUSED --purge --yes');
}

/** Returns a recipient to seal to. */
export async function runCommands(watcher, api) {
  for (const stage of [store, look, reveal, use, serve]) await stage(watcher, api);
  const recipient = await seal(watcher);
  await misuse(watcher);
  await watcher.run('backup backup.tvault');
  await watcher.run('key recovery');
  await watcher.run('restore --merge backup.tvault');
  await watcher.run('key rotate', { env: { TVAULT_NEW_PASSPHRASE: PLANTED.newPassphrase } });
  await watcher.run('restore backup.tvault');
  return recipient;
}
