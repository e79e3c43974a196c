import { connect, type ConnectionOptions, type TLSSocket } from 'node:tls';

const RECORD = Buffer.allocUnsafeSlow(16 * 1024);
const BATCH = Buffer.allocUnsafeSlow(512 * 1024);

/** All connections share the batch, and this empties it for the one that has bytes in it. */
let flushBatch: (() => void) | undefined;

/**
 * A TLS connection for Node's HTTP client that passes on all that one turn of the event loop has read as one chunk.
 * Left alone, Node allocates, parses and writes each 16 KiB record by itself, which takes over twice as long.
 */
export function connectBatched(options: ConnectionOptions): TLSSocket {
  let size = 0;
  function flush(): void {
    if (size === 0) return;
    const bytes = BATCH.subarray(0, size);
    [size, flushBatch] = [0, undefined];
    // The HTTP parser copies what it keeps. Any other reader needs a copy made for it.
    if ('parser' in socket && socket.parser && socket.readableFlowing && socket.readableLength === 0)
      socket.emit('data', bytes);
    else push(Buffer.from(bytes));
  }
  function callback(length: number): boolean {
    if (flushBatch !== flush) {
      flushBatch?.();
      setImmediate((flushBatch = flush));
    }
    size += RECORD.copy(BATCH, size, 0, length);
    if (size > BATCH.length - RECORD.length) flush();
    return true;
  }
  const socket = connect({ ...options, onread: { buffer: RECORD, callback } } as ConnectionOptions);
  const push = socket.push.bind(socket);
  // The end, and an error, must not overtake the bytes before them.
  socket.push = (chunk: Buffer | null) => (flush(), push(chunk));
  return socket.prependListener('error', flush);
}
