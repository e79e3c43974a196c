// The command line: a front end that parses, calls an operation and presents the result. It holds no rule. table/ describes
// the commands and commands/ carries them out; options/ and input/ read what the user gives, and text/ and manual/ word the answers.

import { version } from '../../package.json';
import { asTvaultError, errors, EXIT_STATUS } from '../errors.js';
import { isInsideSandbox, UNDER_POLICY } from '../run/environment.js';
import { isWindows, requireUnix } from '../system/platform.js';
import { HANDLERS } from './commands/index.js';
import { exitSoon } from './exit.js';
import type { Invocation } from './invocation.js';
import { print, printError, printJson } from './output.js';
import { locate, parse } from './parse.js';
import type { CommandName } from './table/index.js';
import type { CommandSpec } from './table/spec.js';

/** As `env` and `docker run` do, a wrapper keeps 125 for its own failures. */
const WRAPPER_FAILURE = 125;

async function main(argv: readonly string[]): Promise<void> {
  let spec: CommandSpec | undefined;
  let invocation: Invocation | undefined;
  try {
    if (argv[0] === '__complete') return (await import('./complete.js')).complete(argv[1]);
    const located = locate(argv);
    spec = located.spec;
    if (!spec) return located.globals.has('json') ? printJson({ version }) : print(`tvault ${version}\n`);
    // Left alone, SIGUSR1 opens Node's debugger, through which any local user could read the keys.
    if (!isWindows && (!spec.needs || /^(?:init|doctor|mcp|open|approve|identity .*)$/.test(spec.name)))
      process.on('SIGUSR1', () => undefined);
    invocation = parse(spec, located);
    if (!invocation.has('help')) requireOutsidePolicy(spec, invocation);
    if (!invocation.has('help') && spec.needsUnix) requireUnix(`\`tvault ${spec.name}\``);
    if (invocation.has('help'))
      await (await import('./commands/help.js')).showHelp(invocation, spec.name === 'help' ? '' : spec.name);
    else if (!isInsideSandbox() || !(await (await import('./commands/inside.js')).answerInside(spec.name, invocation)))
      await (
        await HANDLERS[spec.name as CommandName]()
      )(invocation);
  } catch (failure) {
    const error = asTvaultError(failure);
    const own = argv.includes('--') ? argv.slice(0, argv.indexOf('--')) : argv;
    const { code, message, hint } = error;
    await printError(
      { code, message, hint: invocation?.hintOf(error.remedy) ?? hint },
      invocation?.json ?? own.includes('--json'),
    );
    const status = EXIT_STATUS[error.code];
    process.exitCode = (spec ? spec.wraps : own.includes('run')) && status < WRAPPER_FAILURE ? WRAPPER_FAILURE : status;
    exitSoon();
  }
}

/** What needs no unlock would show a command run over MCP the names and keys that its policy denies. */
function requireOutsidePolicy({ name, needs, reveals }: CommandSpec, invocation: Invocation): void {
  const tellsWhileLocked =
    (needs === 'locked' && name !== 'check') || (needs === 'none' && reveals) || invocation.has('sealed');
  if (!tellsWhileLocked || process.env[UNDER_POLICY] === undefined || process.env[UNDER_POLICY] !== invocation.folder)
    return;
  throw errors.denied(`A command that runs over MCP cannot use \`tvault ${name}\` here.`, 'Use the vault_ tools.');
}

// Node's own report would print a stack and the error's text, which may quote a secret.
process.on('uncaughtException', (error) => {
  void printError(asTvaultError(error), false).then(() =>
    process.exit(process.argv.includes('run') ? WRAPPER_FAILURE : 1),
  );
});

void main(process.argv.slice(2));
