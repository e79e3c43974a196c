import type { Secret } from '../redact/forms.js';
import { compilePatterns, Redactor } from '../redact/index.js';
import type { Patterns } from '../redact/matcher.js';

/** Of the head of a stream, and again of its tail. */
export const KEPT_BYTES = 16 * 1024;

/** Calls in a row usually hide the same secrets. */
let compiled: { hidden: readonly Secret[]; key: string; patterns: Patterns } | undefined;

/** The head and tail of a stream. It is redacted first, so that no fragment of a secret shows at the cut. */
export class Excerpt {
  /** How many bytes were left out. */
  cut = 0;
  private redactor?: Redactor;
  private kept: Buffer = Buffer.alloc(0);

  constructor(private readonly hidden: readonly Secret[]) {}

  /** For a short text. */
  static of(text: string, hidden: readonly Secret[]): string {
    const redactor = new Redactor(patternsFor(hidden));
    return Buffer.concat([...redactor.write(Buffer.from(text)), ...redactor.end()]).toString();
  }

  get text(): string {
    if (this.cut === 0) return this.kept.toString();
    return `${this.kept.toString('utf8', 0, KEPT_BYTES)}\n[tvault cut ${this.cut} bytes here]\n${this.kept.toString('utf8', KEPT_BYTES)}`;
  }

  write(chunk: Buffer): Promise<void> {
    return this.keep((this.redactor ??= new Redactor(patternsFor(this.hidden))).write(chunk));
  }

  end(isComplete: boolean): Promise<void> {
    return this.keep((isComplete ? this.redactor?.end() : this.redactor?.cutShort()) ?? []);
  }

  private keep(pieces: Buffer[]): Promise<void> {
    const all = Buffer.concat([this.kept, ...pieces]);
    const excess = Math.max(0, all.length - 2 * KEPT_BYTES);
    this.kept = excess === 0 ? all : Buffer.concat([all.subarray(0, KEPT_BYTES), all.subarray(-KEPT_BYTES)]);
    this.cut += excess;
    return Promise.resolve();
  }
}

function patternsFor(hidden: readonly Secret[]): Patterns {
  if (compiled?.hidden === hidden) return compiled.patterns;
  const key = JSON.stringify(hidden.map(({ name, value }) => `${name} ${value}`).sort());
  compiled = { hidden, key, patterns: compiled?.key === key ? compiled.patterns : compilePatterns(hidden) };
  return compiled.patterns;
}
