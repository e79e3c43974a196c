import { writeSync } from 'node:fs';
import { errnoOf } from '../errors.js';
import { isWindows } from './platform.js';

export const pause = (ms: number): void => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

/** Makes a read or write block, on a descriptor that another program has made non-blocking. */
export function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (errnoOf(error) !== 'EAGAIN') throw error;
      pause(2);
    }
  }
}

/** Windows's console reads plain writes in an old code page, and only Node's own streams convert them. */
export const isConsole = (fd: number): boolean => isWindows && process.getBuiltinModule('node:tty').isatty(fd);

/** Unlike `process.stdout`, this has nothing left to lose when the process ends, and nothing to load. */
export function writeAllSync(fd: number, data: string | Buffer): void {
  const bytes = Buffer.from(data);
  if (isConsole(fd)) return void (fd === 1 ? process.stdout : process.stderr).write(bytes);
  for (let at = 0; at < bytes.length;) at += whenReady(() => writeSync(fd, bytes, at));
}
