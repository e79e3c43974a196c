import type { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { libc } from './libc.js';

const waitid = libc('int waitid(int kind, int id, void *info, int options)');
const waitpid = libc('int waitpid(int pid, void *status, int options)');

const P_ALL = 0;
const WNOHANG = 1;
const WEXITED = 4;
const WNOWAIT = 0x1000000;
/** Where `si_pid` is in Linux's `siginfo_t`, in 32-bit words. */
const PID_FIELD = process.arch === 'arm' ? 3 : 4;

/** A Linux container's first process inherits every orphan, which stays a zombie until somebody waits for it. */
export function reapOrphans(isAwaited: (pid: number) => boolean): void {
  const helpers = new Set<ChildProcess>();
  subscribe('child_process', (message) => {
    const helper = (message as { process: ChildProcess }).process;
    helpers.add(helper.once('exit', () => helpers.delete(helper)));
  });
  function reap(): void {
    for (let pid = nextZombie(); pid !== 0; pid = nextZombie()) {
      // Its status is somebody else's to collect.
      if (isAwaited(pid) || [...helpers].some((helper) => helper.pid === pid)) return void setTimeout(reap, 10).unref();
      waitpid(pid, null, WNOHANG);
    }
  }
  process.on('SIGCHLD', reap);
  setImmediate(reap);
}

function nextZombie(): number {
  const info = new Int32Array(32);
  try {
    waitid(P_ALL, 0, info, WEXITED | WNOHANG | WNOWAIT);
  } catch {
    // There is no child at all.
  }
  return info[PID_FIELD]!;
}
