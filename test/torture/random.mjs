import { createHash } from 'node:crypto';

export const SEED = Number(process.env.TORTURE_SEED ?? 1);
export const SCALE = Number(process.env.TORTURE_SCALE ?? 1);
if (!Number.isInteger(SEED) || !(SCALE > 0))
  throw new Error('TORTURE_SEED must be an integer, and TORTURE_SCALE a number above 0.');

export const scaled = (count) => Math.ceil(count * SCALE);

/** Each label has a stream of its own, so a part makes the same choices alone as in the whole run. */
export function randomFor(label) {
  let draws = 0;
  const bytes = () => createHash('sha256').update(`${SEED} ${label} ${draws++}`).digest();
  const fraction = () => bytes().readUInt32BE() / 2 ** 32;
  const below = (limit) => Math.floor(fraction() * limit);
  return { fraction, below, pick: (items) => items[below(items.length)], hex: () => bytes().toString('hex', 0, 12) };
}
