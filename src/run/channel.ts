import { closeSync, readSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { errnoOf } from '../errors.js';
import { growPipe, openPipe } from '../system/descriptors.js';
import type { Pty } from '../system/terminal.js';
import type { RedactedOutput } from './output.js';
import { Reader } from './transfer.js';

const DEFAULT_PIPE_BYTES = 64 * 1024;
const BUFFER_BYTES = 1024 * 1024;

/** How long what the child left running, such as a `tee`, gets to finish its output. */
const GRACE_MS = 200;

/** Carries what a child writes, through a pipe or a pseudo-terminal, to a redacted output. */
export class Channel {
  /** The end that the child writes to. */
  readonly childEnd: number;
  /** Called before each chunk is passed on. */
  onOutput = (): void => undefined;
  private readonly ownEnd: number;
  private readonly buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  private readonly reader: Reader;
  private grown = false;

  constructor(
    readonly output: RedactedOutput,
    readonly pty?: Pty,
  ) {
    const { reader, writer } = pty ? { reader: pty.master, writer: pty.slave } : openPipe();
    this.ownEnd = reader;
    // It stays open here until `finish`: libuv takes a pseudo-terminal's hang-up for the end, and drops unread output.
    this.childEnd = writer;
    this.reader = new Reader(reader, this.buffer, (chunk) => this.pass(chunk));
    this.reader.resume();
  }

  /** Passes on the rest, once the child has ended. It does not wait for a process that the child left behind. */
  async finish(): Promise<void> {
    const paused = this.reader.pause();
    closeSync(this.childEnd);
    await paused;
    const deadline = Date.now() + GRACE_MS;
    // All that the child itself wrote is in the kernel's buffer by now, and goes out however slow the reader is.
    let owed = BUFFER_BYTES;
    let size: number | undefined;
    while ((size = this.readNow()) !== 0) {
      if (size === undefined) await sleep(2);
      else await this.pass(this.buffer.subarray(0, size));
      owed -= size ?? Infinity;
      if (owed < 0 && Date.now() > deadline) break;
    }
    await this.output.end(size === 0);
  }

  /** How many bytes were read: 0 at the end, and undefined if there are none yet. */
  private readNow(): number | undefined {
    try {
      return this.reader.closed ? 0 : readSync(this.ownEnd, this.buffer);
    } catch (error) {
      if (errnoOf(error) === 'EAGAIN') return undefined;
      if (errnoOf(error) === 'EIO') return 0;
      throw error;
    }
  }

  private async pass(chunk: Buffer): Promise<void> {
    if (!this.grown && !this.pty && chunk.length >= DEFAULT_PIPE_BYTES / 2) {
      // Only for heavy output, since pipe buffers count against a quota.
      growPipe(this.ownEnd, BUFFER_BYTES);
      this.grown = true;
    }
    this.onOutput();
    await this.output.write(chunk);
    // The child then meets a closed pipe, as it would have without tvault.
    if (this.output.failure && !this.pty) this.reader.close();
  }
}
