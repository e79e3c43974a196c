import type { Secret } from '../redact/forms.js';
import type { Patterns } from '../redact/matcher.js';
import type { Redactor } from '../redact/redactor.js';
import { writeAll } from './transfer.js';

/** How long the output must be silent before the redactor lets out what it may. */
const SILENCE_MS = 50;

/** stdout and stderr hide the same secrets. */
const compiled = new WeakMap<readonly Secret[], Patterns>();

/** A descriptor with a redactor in front of it, which lets out what it may after a silence. */
export class RedactedOutput {
  /** Why writing failed. After that, output is dropped. */
  failure?: unknown;
  /** Made late, so that a short, silent command costs nothing. */
  redactor?: Redactor;
  /** Changes each write, just before it is made. */
  adapt?: (bytes: Buffer) => Buffer;
  private written: Promise<void> = Promise.resolve();
  private chunks = 0;
  private silence?: NodeJS.Timeout;

  constructor(
    readonly fd: number,
    readonly hidden: readonly Secret[],
  ) {}

  /** Resolves when the chunk's memory can be reused. Only the first call must resolve before another is made. */
  async write(chunk: Buffer): Promise<void> {
    const redactor = this.redactor ?? (await this.makeRedactor());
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

  /** Stops writing, and returns what another process needs to go on from here. */
  async suspend(): Promise<ReturnType<Redactor['suspend']> | undefined> {
    this.interruptSilence();
    // What the command itself wrote must be out before tvault returns.
    await this.send(this.redactor?.release() ?? []);
    return this.redactor?.suspend();
  }

  /** The first byte does this, unless it was done sooner. */
  async makeRedactor(): Promise<Redactor> {
    const { compilePatterns, Redactor } = await import('../redact/index.js');
    const patterns = compiled.get(this.hidden) ?? compilePatterns(this.hidden);
    compiled.set(this.hidden, patterns);
    return (this.redactor ??= new Redactor(patterns));
  }

  private interruptSilence(): number {
    clearTimeout(this.silence);
    return ++this.chunks;
  }

  private send(pieces: Buffer[]): Promise<void> {
    this.written = this.written
      .then(() =>
        this.failure
          ? undefined
          : writeAll(
              this.fd,
              this.adapt ? [this.adapt(Buffer.concat(pieces))].filter(({ length }) => length > 0) : pieces,
            ),
      )
      .catch((error: unknown) => void (this.failure = error));
    return this.written;
  }
}

export const alteredNotice = (names: Iterable<string>): string =>
  `tvault: hid ${[...names].join(', ')} in the redirected output`;
