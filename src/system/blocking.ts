import { writeSync } from 'node:fs';
import { errnoOf } from '../errors.js';

/** Makes a read or write block, on a descriptor that another program has made non-blocking. */
export function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (errnoOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}

/** Unlike `process.stdout`, this has nothing left to lose when the process ends, and nothing to load. */
export function writeAllSync(fd: number, data: string | Buffer): void {
  const bytes = Buffer.from(data);
  for (let at = 0; at < bytes.length;) at += whenReady(() => writeSync(fd, bytes, at));
}
