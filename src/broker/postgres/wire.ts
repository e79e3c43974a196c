// As much of PostgreSQL's framing as a login needs. Nothing past a message is read, since the rest is relayed as it is.
import type { Socket } from 'node:net';
import { int32, readExactly } from '../streams.js';
import { Refusal } from '../refusal.js';

/** The limit of PostgreSQL's own server, before a login. */
const MAX_BYTES = 10_000;

export const CANCEL = 80877102;
export const ASKS_FOR_TLS = 80877103;
export const ASKS_FOR_GSS = 80877104;

export const message = (type: string, body: Buffer): Buffer =>
  Buffer.concat([Buffer.from(type), int32(body.length + 4), body]);

/** One without a type, as a client sends first. */
export async function readBody(socket: Socket): Promise<Buffer> {
  const length = (await readExactly(socket, 4)).readUInt32BE() - 4;
  if (length < 0 || length > MAX_BYTES) throw new Refusal(400, "That is not PostgreSQL's protocol.");
  return readExactly(socket, length);
}

export async function readMessage(socket: Socket): Promise<{ type: string; body: Buffer }> {
  return { type: (await readExactly(socket, 1)).toString('latin1'), body: await readBody(socket) };
}

export const errorMessage = ({ status, message: text, hint }: Refusal): Buffer =>
  message(
    'E',
    Buffer.from(
      `SFATAL\0VFATAL\0C${status < 500 ? '28000' : '08006'}\0Mtvault: ${`${text} ${hint}`.replaceAll('\0', '').trim()}\0\0`,
    ),
  );
