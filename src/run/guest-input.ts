// Standard input for a confined command. Given the user's terminal, it could read what is typed to the shell,
// and given a file, it could open that again for writing.
import { closeSync, constants, createReadStream, fstatSync, openSync, readSync } from 'node:fs';
import { Socket } from 'node:net';
import { isatty } from 'node:tty';
import { errnoOf } from '../errors.js';
import { openPipe } from '../system/descriptors.js';
import { echoes, isInBackground, modesOf, readsWholeLines } from '../system/terminal.js';

const POLL_MS = 25;

/** Calls `start` with the descriptor to give it. */
export function withGuestInput<Result>(start: (input: number) => Result): Result {
  if (fstatSync(0).isFIFO() || fstatSync(0).isSocket()) return start(0);
  const { reader, writer } = openPipe();
  const pipe = new Socket({ fd: writer, readable: false }).on('error', () => undefined).unref();
  if (isatty(0)) passTypedLines(pipe);
  else
    createReadStream('', { fd: 0, autoClose: false })
      .on('error', () => pipe.end())
      .pipe(pipe);
  try {
    return start(reader);
  } finally {
    closeSync(reader);
  }
}

function passTypedLines(pipe: Socket): void {
  let terminal: number | undefined;
  const timer = setInterval(() => {
    try {
      // Other modes mean that a pager or a password prompt in the same pipeline has the keyboard.
      const modes = modesOf(0);
      if (isInBackground(0) || !readsWholeLines(modes) || !echoes(modes)) return;
      const line = Buffer.allocUnsafe(4096);
      const size = readSync((terminal ??= openSync('/dev/tty', constants.O_RDONLY | constants.O_NONBLOCK)), line);
      if (size > 0) return void pipe.write(line.subarray(0, size));
    } catch (error) {
      if (errnoOf(error) === 'EAGAIN') return;
    }
    clearInterval(timer);
    pipe.end();
  }, POLL_MS).unref();
}
