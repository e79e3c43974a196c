import { spawnSync } from 'node:child_process';

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** Whole-process milliseconds. A contender is `{ argv, env, cwd, input, before }`. */
function time({ argv, env, cwd, input, before }) {
  before?.();
  const start = performance.now();
  const { status, stderr } = spawnSync(argv[0], argv.slice(1), {
    env,
    cwd,
    input,
    stdio: [input ? 'pipe' : 'ignore', 'ignore', 'pipe'],
  });
  const elapsed = performance.now() - start;
  if (status !== 0) throw new Error(`${argv.join(' ')} exited ${status}: ${stderr}`);
  return elapsed;
}

/** The median of each contender. They take turns, so that a change in the machine's load hits all alike. */
export function race(contenders, rounds) {
  contenders.forEach(time);
  const times = Array.from({ length: rounds }, () => contenders.map(time));
  return contenders.map((_, index) => median(times.map((round) => round[index])));
}

export function printRow(name, ...cells) {
  console.log(`${name.padEnd(52)}${cells.map((cell) => cell.padStart(12)).join('')}`);
}

export function report(name, ours, baseline, target) {
  const ratio = ours / baseline;
  const verdict = target ? [`${target}x`, ratio <= target ? 'met' : 'MISSED'] : [];
  printRow(name, `${ours.toFixed(0)} ms`, `${baseline.toFixed(0)} ms`, `${ratio.toFixed(2)}x`, ...verdict);
}

export function reportAdded(name, ours, baseline, most) {
  const ms = (time) => `${time.toFixed(most < 10 ? 2 : 0)} ms`;
  const verdict = most ? [`+${most} ms`, ours - baseline <= most ? 'met' : 'MISSED'] : [];
  printRow(name, ms(ours), ms(baseline), `+${ms(ours - baseline)}`, ...verdict);
}

export function reportLimit(name, figure, most, unit) {
  printRow(name, figure.toFixed(0) + unit, '', '', most + unit, figure <= most ? 'met' : 'MISSED');
}
