// A WebSocket to a secret's host. Its handshake is an HTTP request like any other. After that, a handle can be swapped in each
// message on the way out, and an echo on the way back.
import { finished } from 'node:stream/promises';
import { closingOf, type Parts, permit, type Report } from '../core.js';
import type { Handle } from '../handles.js';
import type { Echoes } from '../http/echoes.js';
import { MAX_SWAPPED_BODY_BYTES } from '../http/request.js';
import { Swapper } from '../http/swap.js';
import { Lasting } from '../lasting.js';
import { asRefusal } from '../refusal.js';
import { relayMessages, type Side } from './messages.js';

export function carryWebSocket(
  parts: Parts,
  handshake: Swapper,
  echoes: () => Echoes,
  client: Omit<Side, 'change'>,
  server: Omit<Side, 'change'>,
): void {
  const [{ handles, keeper }, { head }] = [parts, handshake];
  const clientGone = closingOf(client.socket);

  /** Each message with a value in it is a use, under the rules of the handshake's path. */
  async function swapInMessage(message: Buffer): Promise<Buffer> {
    const swapper = new Swapper(handles, head);
    if (swapper.fieldsOf('frame').length === 0 || message.toString('latin1').search(handles.pattern) === -1)
      return message;
    const report = (outcome: Report['outcome'], used: Set<Handle>): void =>
      keeper.record({ action: 'request', head, handles: [...used], status: 101, echoed: [], outcome });
    try {
      await keeper.refresh(head.destination);
      swapper.noteBody(message, false);
      const swapped = swapper.swapBody(message, 'json', 'frame');
      await permit(parts, swapper, false, () => clientGone);
      lasting.add(swapper.swapped);
      if (swapper.swapped.size > 0) report('ok', swapper.swapped);
      return swapped;
    } catch (error) {
      const refusal = asRefusal(error, '');
      report(refusal.code, swapper.seen);
      parts.notify(refusal.message);
      throw refusal;
    }
  }

  async function outgoing(sent: Buffer, isText: boolean): Promise<Buffer> {
    const { model } = parts;
    const isForModel = model?.covers(head.destination, head.path);
    if (isForModel) await keeper.refresh();
    const data = isForModel ? await model!.withoutValues(sent, head.destination) : sent;
    return isText && data.length <= MAX_SWAPPED_BODY_BYTES ? swapInMessage(data) : data;
  }

  const lasting = new Lasting(
    () => keeper.refresh(),
    () => end('A handle of this connection has ended, or its secret has changed.'),
  );
  lasting.add(handshake.swapped);
  const end = relayMessages({ ...client, change: outgoing }, { ...server, change: (data) => echoes().inWhole(data) });
  void finished(client.socket)
    .catch(() => server.socket.destroy())
    .finally(() => lasting.close());
}
