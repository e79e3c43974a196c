// An upload to S3 whose chunks are each signed. The new signatures are as long as the old, so the length holds.
import type { Readable } from 'node:stream';
import { readExactly } from '../streams.js';
import { Refusal } from '../refusal.js';
import type { SignedRequest } from './index.js';

const MAX_CHUNK_BYTES = 16 * 1024 * 1024;
const MAX_LINE_BYTES = 1000;

/** After the last chunk comes a line end, or a checksum and its signature. */
const TAIL = /^(?:(x-amz-checksum-\w+:[\w+/=]+)[\r\n]+x-amz-trailer-signature:\w{64}[\r\n]+)?\r\n$/;

const malformed = (): Refusal => new Refusal(400, 'A chunk of the upload is malformed, or is over 16 MiB.');

export async function* withChunksSigned(
  body: Readable,
  sign: ReturnType<SignedRequest['chunkSigner']>,
): AsyncIterable<Buffer | string> {
  for (let size = 1; size > 0;) {
    const [, digits = ''] = /^([\da-f]+);chunk-signature=\w{64}\r\n$/i.exec(await readLine(body)) ?? [];
    size = parseInt(digits, 16);
    if (!(size <= MAX_CHUNK_BYTES)) throw malformed();
    const data = await readExactly(body, size);
    yield `${digits};chunk-signature=${await sign('PAYLOAD', data)}\r\n`;
    if (size > 0) yield Buffer.concat([data, await readExactly(body, 2)]);
  }
  let rest = '';
  for await (const chunk of body)
    if ((rest += (chunk as Buffer).toString('latin1')).length > MAX_LINE_BYTES) throw malformed();
  const [isWellFormed, trailer] = TAIL.exec(rest) ?? [];
  if (!isWellFormed) throw malformed();
  const signature = trailer && (await sign('TRAILER', Buffer.from(`${trailer}\n`)));
  yield signature ? rest.replace(/(?<=x-amz-trailer-signature:)\w{64}/, signature) : rest;
}

async function readLine(body: Readable): Promise<string> {
  let line = '';
  while (!line.endsWith('\n') && line.length < MAX_LINE_BYTES) line += (await readExactly(body, 1)).toString('latin1');
  return line;
}
