// gRPC's framing: each message follows a byte that says whether it is compressed, and four with its length.
import type { Readable } from 'node:stream';
import type { Echoes } from '../http/echoes.js';
import { readExactly } from '../streams.js';
import { Refusal } from '../refusal.js';

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
const [PERMISSION_DENIED, UNAVAILABLE] = [7, 14];

export const isGrpc = (type: unknown): boolean => /^application\/grpc(?:\+proto|\+json)?(?:;|$)/.test(String(type));

/** A message goes on as soon as it is whole, since its reader may be waiting for it. */
export async function* messagesWithoutEchoes(body: Readable, echoes: () => Echoes): AsyncIterable<Buffer[]> {
  for (let first; (first = await readExactly(body, 1).catch(() => undefined));) {
    const length = await readExactly(body, 4);
    if (first[0] !== 0 || length.readUInt32BE() > MAX_MESSAGE_BYTES)
      throw new Refusal(502, 'A message is compressed, or over 64 MiB, and cannot be searched for an echoed secret.');
    yield [first, length, echoes().overwriteIn(await readExactly(body, length.readUInt32BE()))];
  }
}

export const statusOf = ({ status, message, hint }: Refusal): Record<string, string | number> => ({
  'grpc-status': status < 500 ? PERMISSION_DENIED : UNAVAILABLE,
  'grpc-message': encodeURI(`tvault: ${message.includes(hint) ? message : `${message} ${hint}`}`.toWellFormed()),
});
