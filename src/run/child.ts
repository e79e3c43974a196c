import { execa, type Options } from 'execa';
import { constants } from 'node:os';
import { errnoOf, reasonOf, TvaultError } from '../errors.js';
import { isLinux } from '../system/libc.js';
import { environmentTooLarge } from './environment.js';

export interface Command {
  readonly argv: readonly string[];
  readonly environment: readonly (readonly [string, string])[];
  /** Descriptors past stderr that the child gets under the same numbers. */
  readonly descriptors: readonly number[];
}

export type Ending =
  | { readonly status: number }
  /** `byKey` marks a Ctrl-C that only the child's own terminal has seen. */
  | { readonly signal: NodeJS.Signals; readonly byKey?: boolean };

export type Standard = readonly [stdin: number, stdout: number, stderr: number];

export interface Child {
  /** Absent if it could not be started. */
  readonly pid?: number;
  /** Rejects if it could not be started. */
  readonly ended: Promise<Ending>;
  kill(signal: NodeJS.Signals): void;
}

/** tvault decides for itself what becomes of a child, and never lets execa's errors out: they quote the command. */
export const UNMANAGED = {
  extendEnv: false,
  reject: false,
  cleanup: false,
  buffer: false,
  verbose: 'none',
  forceKillAfterDelay: false,
} as const;

export function startChild(command: Command, standard: Standard): Child {
  const [program = '', ...args] = command.argv;
  if (program === '') throw notFound(program);
  // `__proto__` is a valid variable name.
  const env = Object.setPrototypeOf(Object.fromEntries(command.environment), null) as Record<string, string>;
  const subprocess = execa(program, args, { ...UNMANAGED, env, stdio: stdioOf(standard, command.descriptors) });
  const ended = subprocess.then((result): Ending => {
    if (result.signal) return { signal: result.signal };
    if (result.exitCode !== undefined) return { status: result.exitCode };
    throw startFailure(program, result.cause);
  });
  return {
    pid: subprocess.pid,
    ended,
    kill: (signal) => void (subprocess.pid && subprocess.kill(constants.signals[signal])),
  };
}

export function stdioOf(standard: Standard, descriptors: readonly number[]): Options['stdio'] {
  // On Linux a high descriptor is inherited without being listed, and execa's cost is quadratic in the list's length.
  const listed = descriptors.filter((fd) => !isLinux || fd < 32);
  const stdio = Array.from({ length: Math.max(2, ...listed) + 1 }, (_, fd) =>
    listed.includes(fd) ? fd : (standard[fd] ?? 'ignore'),
  );
  return stdio as unknown as Options['stdio'];
}

function startFailure(program: string, cause: unknown): TvaultError {
  if (errnoOf(cause) === 'E2BIG') return environmentTooLarge();
  if (errnoOf(cause) === 'ENOENT') return notFound(program);
  return new TvaultError(
    'cannot_execute',
    `Cannot run ${program}: ${reasonOf(cause)}.`,
    'Check that it is an executable file.',
  );
}

function notFound(program: string): TvaultError {
  // Shell text or an assignment in the program's place may hold a secret, so only a plain name is repeated.
  if (/^[\w./@+-]+$/.test(program)) {
    return new TvaultError('command_not_found', `Command not found: ${program}.`, 'Check its spelling and PATH.');
  }
  return new TvaultError('command_not_found', 'Command not found.', "For shell syntax: tvault run -- sh -c 'TEXT'");
}
