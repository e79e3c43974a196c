// The content codings that the broker can see through.
import { pipeline, Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createInflateRaw, createUnzip } from 'node:zlib';
import { listed } from './headers.js';

export type Chunks = AsyncIterable<Buffer>;

const OPTIONS = { chunkSize: 64 * 1024 };

export const canDecode = (coding: string): boolean => /^(?:(?:x-)?gzip|deflate|br|identity)$/.test(coding);

/** What the client offers, less what could not be searched, such as zstd. */
export const decodableOf = (acceptEncoding: string): string =>
  listed(acceptEncoding)
    .filter((offer) => canDecode(offer.split(';')[0]!.trim()))
    .join(', ') || 'identity';

export function decoderFor(coding: string, first: Buffer): Transform {
  if (coding === 'br') return createBrotliDecompress(OPTIONS);
  // Some servers send deflate without zlib's header.
  const isBare =
    coding === 'deflate' && ((first[0]! & 0x0f) !== 8 || (first.length > 1 && first.readUInt16BE() % 31 !== 0));
  return isBare ? createInflateRaw(OPTIONS) : createUnzip(OPTIONS);
}

/** It fails if the data is damaged or cut short. */
export async function* decoded(chunks: Chunks, coding: string): Chunks {
  const rest = chunks[Symbol.asyncIterator]();
  const first = await rest.next();
  if (first.done) return;
  const source = Readable.from(resumed([first.value], rest), { objectMode: false });
  yield* pipeline(source, decoderFor(coding, first.value), () => undefined) as Chunks;
}

/** The chunks that were already taken, then the rest. */
export async function* resumed(taken: readonly Buffer[], rest: AsyncIterator<Buffer>): Chunks {
  yield* taken;
  yield* { [Symbol.asyncIterator]: () => rest };
}

/** Takes chunks until the end, or until there are more than `limit` bytes. */
export async function takeUpTo(chunks: Chunks, limit: number): Promise<{ whole?: Buffer; all: Chunks }> {
  const rest = chunks[Symbol.asyncIterator]();
  const taken: Buffer[] = [];
  for (let size = 0; size <= limit; size += taken.at(-1)!.length) {
    const next = await rest.next();
    if (next.done) return { whole: Buffer.concat(taken), all: resumed(taken, rest) };
    taken.push(next.value);
  }
  return { all: resumed(taken, rest) };
}

export const only = (chunk: Buffer): Chunks =>
  resumed(chunk.length > 0 ? [chunk] : [], { next: () => Promise.resolve({ done: true, value: undefined }) });
