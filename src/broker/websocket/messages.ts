// Relays a WebSocket one whole message at a time.
import type { Duplex } from 'node:stream';
import { Receiver, Sender } from 'ws';
import { drained } from '../streams.js';

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
const MAX_CONTROL_BYTES = 123;
const NO_STATUS = 1005;
const POLICY_VIOLATION = 1008;

export interface Side {
  readonly socket: Duplex;
  /** What it sent along with its handshake. */
  readonly early: Buffer;
  /** Changes what it sends. If this rejects, the client is told its message, and the connection ends. */
  readonly change: (data: Buffer, isText: boolean) => Buffer | Promise<Buffer>;
}

/** Returns what ends it, with a reason for the client. */
export function relayMessages(client: Side, server: Side): (reason: string) => void {
  function end(reason: string): void {
    server.socket.destroy();
    if (!client.socket.writable) return;
    new Sender(client.socket).close(POLICY_VIOLATION, short(Buffer.from(`tvault: ${reason}`)), false);
    client.socket.end(() => client.socket.destroy());
  }
  for (const [from, to] of [
    [client, server],
    [server, client],
  ] as const) {
    from.socket.on('error', () => undefined);
    relay(from, to.socket, from === client).then(
      () => to.socket.end(),
      (error: Error) => (from.socket.destroyed ? to.socket.destroy() : end(error.message)),
    );
  }
  return end;
}

const short = (reason: Buffer): Buffer =>
  Buffer.from(
    reason
      .toString('latin1')
      .replace(/[^ -~]/g, '?')
      .slice(0, MAX_CONTROL_BYTES),
  );

async function relay({ socket, early, change }: Side, to: Duplex, mask: boolean): Promise<void> {
  const sender = new Sender(to);
  const steps: (() => Promise<void>)[] = [];
  const control = async (data: Buffer): Promise<Buffer> =>
    (await change(data, false)).subarray(0, MAX_CONTROL_BYTES + 2);
  const receiver = new Receiver({ isServer: mask, maxPayload: MAX_MESSAGE_BYTES })
    .on('message', (data: Buffer, binary: boolean) =>
      steps.push(async () => sender.send(await change(data, !binary), { binary, fin: true, mask })),
    )
    .on('ping', (data: Buffer) => steps.push(async () => sender.ping(await control(data), mask)))
    .on('pong', (data: Buffer) => steps.push(async () => sender.pong(await control(data), mask)))
    .on('conclude', (code: number, reason: Buffer) =>
      steps.push(async () => {
        const changed = await change(reason, false);
        sender.close(code === NO_STATUS ? undefined : code, changed === reason ? reason : short(changed), mask);
      }),
    )
    .on('error', () => undefined);
  async function take(chunk: Buffer): Promise<void> {
    // The parser does not call back once it has read a closing frame.
    await new Promise<void>((resolve, reject) => {
      receiver.once('conclude', resolve).write(chunk, (error) => {
        receiver.off('conclude', resolve);
        if (error) reject(error);
        else resolve();
      });
    });
    for (const step of steps.splice(0)) await step();
    if (to.writableNeedDrain) await drained(to);
  }
  if (early.length > 0) await take(early);
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) await take(chunk as Buffer);
}
