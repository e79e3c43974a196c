import { Redactor } from '../redact/index.js';
import type { Patterns } from '../redact/matcher.js';
import { type Chunks, decoderFor } from './codings.js';
import type { Header } from './headers.js';
import { HoldBack } from './hold-back.js';
import { Refusal } from './refusal.js';

/** Puts a handle in the place of each value in one response. */
export class Echoes {
  constructor(
    private readonly forms: { patterns: Patterns; longest: number },
    /** Called for each secret that is caught, with its key. */
    private readonly standIn: (key: string) => string,
  ) {}

  /** The same buffer if it holds none. */
  inWhole(bytes: Buffer): Buffer {
    const redactor = this.newRedactor();
    const pieces = redactor.write(bytes).concat(redactor.end());
    return redactor.hidden.size === 0 ? bytes : Buffer.concat(pieces);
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
    const holdBack = new HoldBack(this.forms.longest, byLine);
    for await (const chunk of chunks) yield redactor.write(chunk, holdBack.after(chunk));
    yield redactor.end();
  }

  /** Passes compressed bytes as they are, each once what it decodes to has been searched. An echo ends it. */
  async *inStoredFile(chunks: Chunks, coding: string): AsyncIterable<Buffer[]> {
    const redactor = this.newRedactor();
    const { window } = new HoldBack(this.forms.longest, false);
    const waiting: { chunk: Buffer; decodedEnd: number }[] = [];
    let searched = 0;
    let decoder: ReturnType<typeof decoderFor> | undefined;
    let ended: Promise<unknown> | undefined;
    const requireNoEcho = (): void => {
      if (redactor.hidden.size > 0) throw new Refusal(502, 'A compressed download holds a secret.');
    };
    try {
      for await (const chunk of chunks) {
        decoder ??= decoderFor(coding, chunk).on('data', (piece: Buffer) =>
          redactor.write(piece, (searched += piece.length) - window),
        );
        ended ??= new Promise((resolve, reject) => decoder!.on('end', resolve).on('error', reject));
        await settled(ended, (done) => decoder!.write(chunk, done));
        requireNoEcho();
        waiting.push({ chunk, decodedEnd: searched });
        // Twice the window: a match is acted on only once it has left it. The last chunk waits for the checksum.
        const ready = waiting.findIndex(({ decodedEnd }) => decodedEnd > searched - 2 * window - 1);
        yield waiting.splice(0, Math.max(0, ready)).map((each) => each.chunk);
      }
      decoder?.end();
      await ended;
      redactor.end();
      requireNoEcho();
      yield waiting.map((each) => each.chunk);
    } finally {
      decoder?.destroy();
    }
  }

  private newRedactor(): Redactor {
    return new Redactor(this.forms.patterns, this.standIn);
  }
}

/** zlib does not call back after an error. */
const settled = (ended: Promise<unknown>, start: (done: () => void) => void): Promise<unknown> =>
  new Promise((resolve, reject) => {
    ended.catch(reject);
    start(() => resolve(undefined));
  });
