import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { Matcher } from '../redact/index.js';
import type { Match, Patterns } from '../redact/matcher.js';

export interface Hit {
  readonly line: number;
  readonly name: string;
}

/** Finds the lines on which secrets start in a stream, in bounded memory. It keeps the chunks that it is given. */
export class LineFinder {
  private readonly matcher: Matcher;
  private readonly hits = new Map<string, Hit>();
  private readonly ends = new Map<string, number>();
  private matches: Match[] = [];
  /** The bytes from `offset` on, whose line ends have not been counted. */
  private readonly uncounted: Buffer[] = [];
  private decoder?: InstanceType<typeof TextDecoder>;
  private offset = 0;
  private line = 1;

  constructor(patterns: Patterns) {
    this.matcher = new Matcher(patterns, (match) => this.matches.push(match));
  }

  write(bytes: Buffer): void {
    // PowerShell saves text as UTF-16.
    const encoding = this.matcher.position === 0 && getBOMEncoding(bytes);
    if (encoding && encoding !== 'utf-8') this.decoder ??= new TextDecoder(encoding);
    const chunk = this.decoder ? Buffer.from(this.decoder.decode(bytes, { stream: true })) : bytes;
    // Lines are counted only when more follows or something is found, which for most files is never.
    const { settledUntil } = this.matcher;
    this.report(settledUntil);
    this.countUntil(settledUntil);
    this.uncounted.push(chunk);
    this.matcher.scan(chunk);
  }

  end(): Hit[] {
    this.matcher.end();
    this.report(Infinity);
    return [...this.hits.values()];
  }

  private report(until: number): void {
    const settled = this.matches.filter(({ start }) => start < until).sort((a, b) => a.start - b.start);
    this.matches = this.matches.filter(({ start }) => start >= until);
    for (const { start, end, name } of settled) {
      // The lines of a key that was found whole are not news.
      const earlierEnd = this.ends.get(name) ?? 0;
      this.ends.set(name, Math.max(end, earlierEnd));
      if (start < earlierEnd) continue;
      this.countUntil(start);
      this.hits.set(`${this.line} ${name}`, { line: this.line, name });
    }
  }

  private countUntil(until: number): void {
    while (this.offset < until) {
      const chunk = this.uncounted.shift()!;
      const counted = chunk.subarray(0, until - this.offset);
      for (let at = counted.indexOf(0x0a); at !== -1; at = counted.indexOf(0x0a, at + 1)) this.line++;
      this.offset += counted.length;
      if (counted.length < chunk.length) this.uncounted.unshift(chunk.subarray(counted.length));
    }
  }
}
