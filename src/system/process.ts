import { constants } from 'node:os';
import { libc } from './libc.js';
import { isLinux, isWindows } from './platform.js';

const signal = libc('intptr_t signal(int number, intptr_t handler)');
const prctl = libc('int prctl(int option, ...)');
const setrlimit = libc('int setrlimit(int resource, void *limits)');
const waitid = libc('int waitid(int kind, int id, void *info, int options)');

/** Ends the process without Node's clean-up, which would put back the terminal modes that it found at start. */
export const exitNow = isWindows
  ? (status: number): never => process.exit(status)
  : libc<never>('void _exit(int status)');
export const processGroupOf = libc('int getpgid(int pid)');
export const setProcessGroup = libc('int setpgid(int pid, int group)');

const SIG_DFL = 0;
const SIG_IGN = 1;
const PR_SET_DUMPABLE = 4;
const RLIMIT_CORE = 4;
const P_PID = 1;
const WNOHANG = 1;
const WSTOPPED = isLinux ? 2 : 8;

export const ignoreSignal = (name: NodeJS.Signals): void => void signal(constants.signals[name], SIG_IGN);

/** On Linux, keeps this process's memory and environment out of core dumps and from the user's other processes. */
export function shieldMemory(): void {
  if (isLinux) prctl(PR_SET_DUMPABLE, 'long', 0);
}

/** `withGroup` sends it to the whole process group, as a terminal would have. */
export function dieBy(name: NodeJS.Signals, withGroup = false): never {
  const number = constants.signals[name];
  setrlimit(RLIMIT_CORE, new Uint8Array(16));
  if (name !== 'SIGKILL') signal(number, SIG_DFL);
  process.kill(withGroup ? 0 : process.pid, number);
  // A container's first process is immune to its own signals.
  return exitNow(128 + number);
}

/** Whether a child has stopped since this was last asked. Node reports only exits. */
export function hasStopped(pid: number): boolean {
  const info = new Int32Array(64);
  try {
    waitid(P_PID, pid, info, WSTOPPED | WNOHANG);
  } catch {
    // It has exited.
  }
  return info[0] !== 0;
}
