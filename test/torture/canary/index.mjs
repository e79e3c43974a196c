// Plants values, runs every command, tool and page, and looks for the values wherever they must not be.
import { copyFileSync, appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { inParallel, requireWorking, start } from '../processes.mjs';
import { Home, WITHOUT_PASSPHRASE } from '../workspace.mjs';
import { runCommands } from './commands.mjs';
import { startCounterpart } from './counterpart.mjs';
import { visitPages } from './pages.mjs';
import { PLANTED, plantedIn } from './planted.mjs';
import { callTools } from './tools.mjs';
import { underStrace, Watcher } from './watcher.mjs';

/** A search that finds nothing proves nothing, unless it finds a leak that is made on purpose. */
async function checkDetection(tally) {
  const leaks = '/bin/echo "$V" > leak; echo "x$V" | base64 > leak; echo "$V" | od -An -tx1 > leak; rm leak';
  const { under, events } = underStrace();
  const env = { PATH: process.env.PATH, V: PLANTED.token };
  await start([...under, 'sh', '-c', leaks], { env, cwd: new Home().dir }).result;
  const found = [...events()].filter(({ text }) => plantedIn(text).includes('token'));
  const places = found.map(({ path }) => (path ? 'file' : 'arguments')).join();
  tally.check(places === 'arguments,file,file,file', `of four leaks made on purpose, the search found: ${places}`);
}

/** The longest name that the words start with, so that `mcp init` does not count for `mcp`. */
const commandOf = (words, commands) =>
  commands
    .filter(({ name }) => `${words.join(' ')} `.startsWith(`${name} `))
    .sort((a, b) => b.name.length - a.name.length)[0];

/** Each command again, as it last worked, in each way in which it can be stopped. */
async function failEach(watcher, commands) {
  const { home, tally } = watcher;
  const damaged = await new Home(join(home.dir, 'damaged')).seed({});
  copyFileSync(home.vaultFile, damaged.vaultFile);
  appendFileSync(damaged.vaultFile, 'x');
  const succeeded = [...watcher.succeeded];
  await inParallel(commands, async (command) => {
    const words = succeeded.findLast((each) => commandOf(each, commands) === command);
    if (!tally.check(words, `the canary does not run the command ${command.name}`)) return;
    tally.count('commands');
    const name = command.name.split(' ');
    await watcher.run([...name, '--no-such-option', ...words.slice(name.length)], { status: 'failure' });
    // `restore` is for a damaged vault, and the rest that need no unlock reveal or work regardless.
    if (command.name !== 'restore' && (command.needs_unlock || !command.reveals_values))
      await watcher.run(words, {
        env: { TVAULT_DIR: damaged.folder },
        status: command.needs_unlock ? 'failure' : 'any',
      });
    if (!command.needs_unlock || words.includes('--sealed')) return;
    for (const env of [{ TVAULT_PASSPHRASE: PLANTED.wrongPassphrase }, WITHOUT_PASSPHRASE])
      await watcher.run(['--json', ...words], { env, status: 'failure' });
  });
}

export async function canary(tally) {
  requireWorking('strace', '-f', '--seccomp-bpf', '-o', '/dev/null', 'true');
  tally.declare('commands', 'tools', 'pages', 'runs', 'argument lists', 'file writes', 'files', 'texts searched');
  await checkDetection(tally);
  const api = await startCounterpart();
  const home = new Home();
  Object.assign(home.env, {
    TVAULT_PASSPHRASE: PLANTED.passphrase,
    VAULT_ADDR: api.url,
    VAULT_TOKEN: PLANTED.sourceLogin,
  });
  const watcher = new Watcher(await home.seed({}), tally);
  const { commands } = JSON.parse(await home.ok('help --json'));
  const recipient = await runCommands(watcher, api);
  await callTools(watcher, api, recipient);
  await visitPages(watcher, api);
  await failEach(watcher, commands);
  watcher.searchFiles();
  api.close();
}
