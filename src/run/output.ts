import type { Patterns } from '../redact/matcher.js';
import { Redactor, SILENCE_MS } from '../redact/redactor.js';
import { writeAll } from './transfer.js';

/** A descriptor with a redactor in front of it, which lets out what it may after a silence. */
export class RedactedOutput {
  /** Why writing failed. After that, output is dropped. */
  failure?: unknown;
  /** Made for the first byte, so that a silent command costs nothing. */
  redactor?: Redactor;
  private written: Promise<void> = Promise.resolve();
  private chunks = 0;
  private silence?: NodeJS.Timeout;

  constructor(
    readonly fd: number,
    private readonly patterns: () => Patterns,
  ) {}

  /** Resolves when the chunk's memory can be reused. */
  async write(chunk: Buffer): Promise<void> {
    const redactor = (this.redactor ??= new Redactor(this.patterns()));
    const count = this.interruptSilence();
    await this.send(redactor.write(chunk));
    if (!redactor.isHolding || count !== this.chunks) return;
    // Timers run before reads, so look for input once more: a busy machine is not a silent child.
    const releaseIfSilent = (): void => void (count === this.chunks && this.send(redactor.release()));
    this.silence = setTimeout(() => setImmediate(releaseIfSilent), SILENCE_MS);
  }

  /** `isComplete` is false if the writer may still have had more to say. */
  end(isComplete: boolean): Promise<void> {
    this.interruptSilence();
    return this.send((isComplete ? this.redactor?.end() : this.redactor?.cutShort()) ?? []);
  }

  private interruptSilence(): number {
    clearTimeout(this.silence);
    return ++this.chunks;
  }

  private send(pieces: Buffer[]): Promise<void> {
    this.written = this.written
      .then(() => (this.failure ? undefined : writeAll(this.fd, pieces)))
      .catch((error: unknown) => void (this.failure = error));
    return this.written;
  }
}
