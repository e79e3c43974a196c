// One exchange per connection, in lines of JSON: the agent greets, the client asks, the agent answers.
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { ErrorCode } from '../errors.js';
import type { Caller } from '../operations/context.js';
import type { Request } from '../operations/registry.js';

/** An agent of another build may hold other rules, and is not used. */
export const BUILD = BUILD_ID;

export const SOCKET_NAME = 'agent.sock';

/** The agent holds this lock for as long as it lives, and writes its process id there. */
export const lockPath = (folder: string): string => join(folder, 'agent.lock');

export interface Timers {
  readonly maxMs: number;
  readonly idleMs?: number;
}

export interface Greeting {
  readonly build: string;
  readonly pid: number;
  readonly expires_at: string;
  /** When it locks if it is not used before then. */
  readonly idle_expires_at: string | null;
}

export type Message =
  | { readonly type: 'perform'; readonly request: Request; readonly caller: Caller }
  | { readonly type: 'renew'; readonly passphrase: string; readonly timers: Timers; readonly caller: Caller }
  // Every version must understand this one.
  | { readonly type: 'stop'; readonly caller: Caller };

export type Answer =
  { readonly result: unknown } | { readonly error: { code: ErrorCode; message: string; hint: string } };

/** Far above the largest import, and below what a string can hold. */
const MAX_LINE_BYTES = 400 * 1024 * 1024;

export const toLine = (message: Greeting | Message | Answer): string => `${JSON.stringify(message)}\n`;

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
