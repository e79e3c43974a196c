// The last step into a bubblewrap sandbox. bubblewrap runs with signals ignored, its children inherit that, and a shell
// cannot undo it. So a starter resets them, and then becomes the command.
import type * as Koffi from 'koffi';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { constants } from 'node:os';

/** Where uutils is the default, Ubuntu keeps GNU's under the first name. */
const ENV_PROGRAMS = ['/usr/bin/gnuenv', '/usr/bin/env'];
const GUEST_ADDON = '/run/tvault/koffi.node';

export interface Start {
  readonly argv: readonly string[];
  readonly environment: readonly (readonly [string, string])[];
  /** These stay ignored. */
  readonly ignoredSignals: readonly NodeJS.Signals[];
}

export interface Starter {
  /** For bubblewrap. */
  readonly options: readonly string[];
  readonly argv: readonly string[];
  /** What to put before a helper in the sandbox, to keep the command's variables from it. */
  readonly withoutVariables: string;
}

/** `env` if it can reset signals, and otherwise Node, which is slower to start. */
export function starterOf(start: Start, node: string, asDescriptor: (data: string) => string): Starter {
  const env = ENV_PROGRAMS.find(resetsSignals);
  if (env)
    return {
      options: start.environment.flatMap(([name, value]) => ['--setenv', name, value]),
      argv: [
        env,
        '--default-signal',
        ...start.ignoredSignals.map((name) => `--ignore-signal=${name.slice(3)}`),
        '--',
        ...start.argv,
      ],
      withoutVariables: `${env} -i`,
    };
  // The variables go by descriptor, since some, such as NODE_OPTIONS, would act on the starter.
  const call = JSON.stringify([
    GUEST_ADDON,
    Number(asDescriptor(JSON.stringify(start))),
    start.ignoredSignals.map((name) => constants.signals[name]),
  ]);
  // Making that descriptor has loaded the build of the addon that suits this system.
  const addon = Object.keys(createRequire(__dirname).cache).find((path) => path.endsWith('/koffi.node'))!;
  return {
    options: ['--ro-bind', addon, GUEST_ADDON],
    argv: [node, '--eval', `(${becomeCommand.toString()})(...${call})`],
    withoutVariables: '',
  };
}

/** BusyBox, uutils before 0.6 and GNU before 8.31 do not. To look for the option is faster than to try it. */
function resetsSignals(env: string): boolean {
  try {
    return readFileSync(env).includes('default-signal');
  } catch {
    return false;
  }
}

/** Runs in the sandbox from its own text, so it can use nothing else in this file. */
function becomeCommand(addonPath: string, fd: number, ignored: readonly number[]): void {
  const [SIGHUP, SIGSYS, SIG_DFL, SIG_IGN, SIG_SETMASK, F_SETFD, ENOENT] = [1, 31, 0, 1, 2, 2, 2];
  const fs = process.getBuiltinModule('node:fs');
  const { argv, environment } = JSON.parse(fs.readFileSync(fd, 'utf8')) as Start;
  fs.closeSync(fd);
  const addon = { exports: {} as typeof Koffi };
  process.dlopen(addon, addonPath);
  const koffi = addon.exports;
  const libc = koffi.load(null);

  const setenv = libc.func('int setenv(const char *name, const char *value, int overwrite)');
  for (const [name, value] of environment) setenv(name, value, 1);
  // Node marks its standard descriptors to be closed by exec.
  const fcntl = libc.func('int fcntl(int fd, int command, ...)');
  for (const standard of [0, 1, 2]) fcntl(standard, F_SETFD, 'int', 0);
  const signal = libc.func('intptr_t signal(int number, intptr_t action)');
  for (let number = SIGHUP; number <= SIGSYS; number++) signal(number, ignored.includes(number) ? SIG_IGN : SIG_DFL);
  libc.func('int sigprocmask(int how, const void *mask, void *old)')(SIG_SETMASK, Buffer.alloc(128), null);

  libc.func('int execvp(const char *file, const char **argv)')(argv[0], [...argv, null]);
  const errno = koffi.errno();
  fs.writeSync(2, `tvault: ${argv[0]}: ${libc.func('const char *strerror(int errno)')(errno) as string}\n`);
  process.exit(errno === ENOENT ? 127 : 126);
}
