import { finished } from 'node:stream/promises';
import { Matcher, Redactor } from '../../redact/index.js';
import type { Patterns } from '../../redact/patterns.js';
import type { Match } from '../../redact/search/match.js';
import { Refusal } from '../refusal.js';
import { type Chunks, decoderFor } from './codings.js';
import type { Header } from './headers.js';
import { HoldBack } from './hold-back.js';

const MAX_WAITING_BYTES = 4 * 1024 * 1024;

const BETWEEN_TEXTS = Buffer.alloc(1);

/** Each says whether a text may hold a value. Making a matcher costs more than searching a short text, so all share one. */
const probes = new WeakMap<Patterns, (text: Buffer) => boolean>();

function newProbe(patterns: Patterns): (text: Buffer) => boolean {
  let matches = 0;
  const matcher = new Matcher(patterns, () => matches++);
  return (text) => {
    const before = matches;
    matcher.scan(Buffer.concat([text, BETWEEN_TEXTS]));
    return matches > before;
  };
}

/** Puts a handle in the place of each value in one response. */
export class Echoes {
  constructor(
    private readonly patterns: Patterns,
    /** Called for each secret that is caught, with its key. */
    private readonly standIn: (key: string) => string,
    /** Called where two secrets overlap, and must throw. */
    private readonly onOverlap?: () => never,
  ) {}

  /** The same buffer if it holds none. */
  inWhole(bytes: Buffer): Buffer {
    if (!probes.getOrInsertComputed(this.patterns, newProbe)(bytes)) return bytes;
    const redactor = this.newRedactor();
    const pieces = redactor.write(bytes).concat(redactor.end());
    return redactor.hidden.size === 0 ? bytes : Buffer.concat(pieces);
  }

  /** For a format that states its fields' lengths, where an echo can only be overwritten. It changes the buffer. */
  overwriteIn(bytes: Buffer): Buffer {
    const matches: Match[] = [];
    const matcher = new Matcher(this.patterns, (match) => matches.push(match));
    matcher.scan(bytes);
    matcher.end();
    // That reports the echoes.
    if (matches.length > 0) this.inWhole(bytes);
    for (const { start, end } of matches) bytes.fill('*', start, end);
    return bytes;
  }

  inHead(reason: string, headers: readonly Header[]): [reason: string, headers: readonly Header[]] {
    const clean = (text: string): string => this.inWhole(Buffer.from(text, 'latin1')).toString('latin1');
    // One search does for nearly every response.
    const all = `${reason}\0${headers.flat().join('\0')}`;
    if (clean(all) === all) return [reason, headers];
    return [clean(reason), headers.map(([name, value]) => [clean(name), clean(value)])];
  }

  /** After a failure, what is held back stays so. */
  async *inStream(chunks: Chunks, byLine: boolean): AsyncIterable<Buffer[]> {
    const redactor = this.newRedactor();
    const holdBack = new HoldBack(this.patterns.longest, byLine);
    for await (const chunk of chunks) yield redactor.write(chunk, holdBack.after(chunk));
    yield redactor.end();
  }

  /** Passes compressed bytes as they are, once they and what they decode to have been searched. An echo ends it. */
  async *inStoredFile(chunks: Chunks, coding: string): AsyncIterable<Buffer[]> {
    const { window } = new HoldBack(this.patterns.longest, false);
    const [raw, plain] = [this.newSearch(), this.newSearch()];
    const waiting: { chunk: Buffer; rawEnd: number; plainEnd: number }[] = [];
    let decoder: ReturnType<typeof decoderFor> | undefined;
    let failed: (error: unknown) => void = () => undefined;
    // zlib does not call back after an error.
    const decoding = (start: (done: () => void) => void): Promise<void> =>
      new Promise((resolve, reject) => {
        if (decoder?.errored) return reject(decoder.errored);
        failed = reject;
        start(resolve);
      });
    try {
      for await (const chunk of chunks) {
        decoder ??= decoderFor(coding, chunk)
          .on('data', (piece: Buffer) => plain.matcher.scan(piece))
          .on('error', (error) => failed(error));
        raw.matcher.scan(chunk);
        await decoding((done) => decoder!.write(chunk, done));
        const [rawEnd, plainEnd] = [raw.passed(), plain.passed()];
        waiting.push({ chunk, rawEnd, plainEnd });
        const ready = waiting.findIndex((each) => each.rawEnd > rawEnd - window || each.plainEnd > plainEnd - window);
        yield waiting.splice(0, ready).map((each) => each.chunk);
        if (rawEnd - waiting[0]!.rawEnd > MAX_WAITING_BYTES)
          throw new Refusal(502, 'A compressed download decodes to nothing.');
      }
      if (decoder) await decoding((done) => void finished(decoder!.end()).then(done, failed));
      for (const { matcher, passed } of [raw, plain]) {
        matcher.end();
        passed();
      }
      yield waiting.map((each) => each.chunk);
    } finally {
      decoder?.destroy();
    }
  }

  /** `passed` says how many bytes have been searched, and throws if they hold a value. */
  private newSearch(): { matcher: Matcher; passed: () => number } {
    let found: string | undefined;
    const matcher = new Matcher(this.patterns, ({ owner }) => (found = this.patterns.names[owner]));
    const passed = (): number => {
      if (found === undefined) return matcher.position;
      this.standIn(found);
      throw new Refusal(502, 'A compressed download holds a secret.');
    };
    return { matcher, passed };
  }

  private newRedactor(): Redactor {
    return new Redactor(this.patterns, { markerOf: this.standIn, onOverlap: this.onOverlap });
  }
}
