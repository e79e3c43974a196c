// Lines of JSON over a Unix socket in the vault folder.
import { once } from 'node:events';
import { lstatSync, rmSync } from 'node:fs';
import { type Server, Socket } from 'node:net';
import { join } from 'node:path';
import { asTvaultError, type ErrorCode, reasonOf, TvaultError } from '../errors.js';

/** A socket's path has room for 104 bytes on macOS. */
const MAX_SOCKET_PATH = 100;

/** Far above the largest import, and below what a string can hold. */
const MAX_LINE_BYTES = 400 * 1024 * 1024;

export type Answer =
  { readonly result: unknown } | { readonly error: { code: ErrorCode; message: string; hint: string } };

export const toLine = (message: object): string => `${JSON.stringify(message)}\n`;

export async function answerOf(act: () => unknown): Promise<Answer> {
  try {
    return { result: (await act()) ?? null };
  } catch (failure) {
    const { code, message, hint } = asTvaultError(failure);
    return { error: { code, message, hint } };
  }
}

export function resultOf(answer: Answer): unknown {
  if ('error' in answer) throw new TvaultError(answer.error.code, answer.error.message, answer.error.hint);
  return answer.result;
}

/** The peer's next line, or undefined if it hangs up or sends something else. It sends nothing until it is answered. */
export function readLine<Line>(socket: Socket): Promise<Line | undefined> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    function onData(chunk: Buffer): void {
      chunks.push(chunk);
      if ((size += chunk.length) > MAX_LINE_BYTES) socket.destroy();
      if (chunk.at(-1) !== 0x0a) return;
      socket.off('data', onData);
      try {
        resolve(JSON.parse(Buffer.concat(chunks).toString()) as Line);
      } catch {
        resolve(undefined);
      }
    }
    if (socket.destroyed) resolve(undefined);
    socket.on('data', onData).once('close', () => resolve(undefined));
  });
}

/** Undefined if there is no such socket. A failure to connect shows as a close. */
export function connectIn(folder: string, name: string): Socket | undefined {
  const path = join(folder, name);
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSocket()) return undefined;
  const socket = new Socket().on('error', () => undefined);
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH) return socket.connect(path);
  const before = process.cwd();
  process.chdir(folder);
  try {
    return socket.connect(name);
  } finally {
    process.chdir(before);
  }
}

/** For a server that holds the socket's lock. It moves into the folder: a relative name fits however long the path is. */
export async function listenIn(folder: string, name: string, server: Server): Promise<void> {
  process.chdir(folder);
  rmSync(name, { force: true });
  const umask = process.umask(0o177);
  server.listen(name);
  process.umask(umask);
  await once(server, 'listening').catch((error: unknown) => {
    const hint = 'Keep the vault on a local file system.';
    throw new TvaultError('failed', `Cannot listen in ${folder}: ${reasonOf(error)}.`, hint);
  });
}
