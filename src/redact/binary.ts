import { BYTES, type Span, WORDS } from './workspace.js';

/** Random bytes have shorter runs of ASCII all the time. */
const MIN_USEFUL_RUN = 15;

const isAscii = (at: number): boolean => BYTES[at]! < 0x80;

/**
 * A stretch that follows one byte beyond ASCII, ends with another, and never has `run` ASCII bytes in a row.
 * No ASCII pattern of that length can lie in it or reach across it. Text has none worth finding.
 */
export function binaryPartOf({ start, end }: Span, run: number): Span | undefined {
  if (run < MIN_USEFUL_RUN) return undefined;
  let first = start;
  while (first < end && isAscii(first)) if (++first - start > 64) return undefined;
  let last = end - 1;
  while (last > first && isAscii(last)) if (end - --last > 64) return undefined;
  // Every such run holds the eight bytes at one of these samples.
  const stride = (run - 7) | 0;
  for (let at = first | 0; at < last; at = (at + stride) | 0) {
    if ((WORDS.getInt32(at, true) | WORDS.getInt32((at + 4) | 0, true)) & 0x80808080) continue;
    let [from, to] = [at, at];
    while (isAscii(from - 1)) from--;
    while (isAscii(to) && to - from < run) to++;
    if (to - from >= run) return from > first + 1 ? { start: first + 1, end: from } : undefined;
  }
  return last > first ? { start: first + 1, end: last + 1 } : undefined;
}
