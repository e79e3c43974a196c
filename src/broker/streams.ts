// What the protocols share in reading and writing bytes.
import type { Readable, Writable } from 'node:stream';

const EVENTS = ['readable', 'end', 'close'];

/** Leaves the rest in the stream, for whoever takes it over. It rejects if the stream ends first. */
export async function readExactly(stream: Readable, count: number): Promise<Buffer> {
  if (count === 0) return Buffer.alloc(0);
  let wake = (): void => undefined;
  const onChange = (): void => wake();
  // Only once: a new listener is told at once of bytes that are there already, so adding one for each try would spin.
  for (const event of EVENTS) stream.on(event, onChange);
  try {
    for (;;) {
      const bytes = stream.read(count) as Buffer | null;
      if (bytes?.length === count) return bytes;
      if (bytes || stream.destroyed || stream.readableEnded)
        throw Object.assign(new Error('The connection ended.'), { code: 'end of the connection' });
      await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    for (const event of EVENTS) stream.off(event, onChange);
  }
}

/** It resolves too if the stream closes first. */
export function drained(stream: Writable): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => resolve(void stream.off('drain', done).off('close', done));
    stream.on('drain', done).on('close', done);
  });
}

/** Unsigned, with the most significant byte first. */
export const int32 = (...numbers: number[]): Buffer =>
  Buffer.concat(numbers.map((number) => Buffer.from(number.toString(16).padStart(8, '0'), 'hex')));
