import { closeSync, readSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { errnoOf } from '../errors.js';
import { growPipe, openPipe } from '../system/descriptors.js';
import type { Pty } from '../system/terminal.js';
import { Reader } from './transfer.js';

const DEFAULT_PIPE_BYTES = 64 * 1024;
const BUFFER_BYTES = 256 * 1024;
const LARGEST_PIPE_BYTES = 1024 * 1024;

/** How long what the child left running, such as a `tee`, gets to finish its output. */
const GRACE_MS = 200;

export interface Destination {
  /** Set once it can take no more. */
  readonly failure?: unknown;
  write(chunk: Buffer): Promise<void>;
  end(isComplete: boolean): Promise<void>;
}

/** Carries what a child writes, through a pipe or a pseudo-terminal, to a redacted output. */
export class Channel<Output extends Destination> {
  /** The end that the child writes to. */
  readonly childEnd: number;
  /** Called before each chunk is passed on. */
  onOutput = (): void => undefined;
  private readonly ownEnd: number;
  private readonly reader: Reader;
  private grown = false;
  private writing?: Promise<void>;

  constructor(
    readonly output: Output,
    readonly pty?: Pty,
  ) {
    const { reader, writer } = pty ? { reader: pty.master, writer: pty.slave } : openPipe();
    this.ownEnd = reader;
    // It stays open here until `finish`: libuv takes a pseudo-terminal's hang-up for the end, and drops unread output.
    this.childEnd = writer;
    this.reader = new Reader(reader, BUFFER_BYTES, (chunk) => this.pass(chunk));
    this.reader.resume();
  }

  /** Passes on the rest, once the child has ended. It does not wait for a process that the child left behind. */
  async finish(wasInterrupted: boolean): Promise<void> {
    const paused = this.reader.pause();
    closeSync(this.childEnd);
    await paused;
    const deadline = Date.now() + GRACE_MS;
    // All that the child itself wrote is in the kernel's buffer by now, and goes out however slow the reader is.
    let owed = LARGEST_PIPE_BYTES;
    let chunk: Buffer | undefined;
    while ((chunk = this.readNow())?.length !== 0) {
      await (chunk ? this.pass(chunk) : sleep(2));
      owed -= chunk?.length ?? Infinity;
      if (owed < 0 && Date.now() > deadline) break;
    }
    // A terminal's other end stays open: closing it would hang up on what the child left running.
    if (!this.pty) this.reader.close();
    await this.output.end(chunk?.length === 0 && !wasInterrupted);
  }

  /** Empty at the end, and undefined if there is nothing yet. */
  private readNow(): Buffer | undefined {
    const buffer = Buffer.allocUnsafe(DEFAULT_PIPE_BYTES);
    try {
      return buffer.subarray(0, this.reader.closed ? 0 : readSync(this.ownEnd, buffer));
    } catch (error) {
      if (errnoOf(error) === 'EAGAIN') return undefined;
      if (errnoOf(error) === 'EIO') return Buffer.alloc(0);
      throw error;
    }
  }

  private async pass(chunk: Buffer): Promise<void> {
    if (!this.grown && !this.pty && !this.reader.closed && chunk.length >= DEFAULT_PIPE_BYTES / 2) {
      // Only for heavy output, since pipe buffers count against a quota.
      growPipe(this.ownEnd, BUFFER_BYTES);
      this.grown = true;
    }
    this.onOutput();
    // Waiting only for the write before this one lets the next chunk be read and searched meanwhile.
    const previous = this.writing;
    this.writing = this.output.write(chunk).then(() => {
      // The child then meets a closed pipe, as it would have without tvault.
      if (this.output.failure && !this.pty) this.reader.close();
    });
    await (previous ?? this.writing);
  }
}
