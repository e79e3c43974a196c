// Real processes, none of which outlives its time or the run.
import { spawn, spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';

export class Skipped extends Error {}

export const pathOf = (program) =>
  spawnSync('sh', ['-c', 'command -v "$0"', program], { encoding: 'utf8' }).stdout.trim();

/** Skips the part unless this command works here. */
export function requireWorking(program, ...args) {
  if (!pathOf(program)) throw new Skipped(`needs ${program}`);
  if (spawnSync(program, args).status !== 0) throw new Skipped(`${program} does not work here`);
}

const running = new Set();

function endGroup(child) {
  try {
    process.kill(-child.pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

export const endAll = () => running.forEach(endGroup);
process.on('exit', endAll);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));

/** Starts a program in a group of its own. With `input: null`, its stdin stays open. */
export function start([program, ...args], { input, seconds = 60, ...options } = {}) {
  const began = performance.now();
  const child = spawn(program, args, { ...options, detached: true });
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stdin.on('error', () => {});
  if (input !== null) child.stdin.end(input);
  let timedOut = false;
  const timer = setTimeout(() => ((timedOut = true), endGroup(child)), seconds * 1000);
  running.add(child);
  child.result = new Promise((resolve) =>
    child.on('close', (status, signal) => {
      clearTimeout(timer);
      running.delete(child);
      resolve({ status, signal, timedOut, ms: performance.now() - began, ...output });
    }),
  );
  // Undefined if it ends without one.
  child.firstLine = new Promise((resolve) => {
    child.stdout.on('data', (text) => text.includes('\n') && resolve(output.stdout.split('\n', 1)[0]));
    child.on('close', () => resolve(undefined));
  });
  child.isRunning = () => child.exitCode === null && child.signalCode === null;
  child.end = () => (running.has(child) && endGroup(child), child.result);
  return child;
}

export const outcomeOf = ({ status, signal, timedOut, stderr }) =>
  `${timedOut ? 'out of time' : (signal ?? `status ${status}`)}: ${stderr.trim().slice(0, 400)}`;

/** A stack trace, or an exception that tvault caught only at the last moment. */
export const showsCrash = (text) => /\bat .*:\d+:\d+|node:internal|FATAL ERROR|unexpected (?:\w*Error|ERR_)/.test(text);

/** `act` also gets the number of its lane, for what lanes must not share. */
export async function inParallel(items, act) {
  const queue = items.values();
  const lanes = Array.from({ length: Math.min(4, availableParallelism()) }, async (_, lane) => {
    for (const item of queue) await act(item, lane);
  });
  await Promise.all(lanes);
}
