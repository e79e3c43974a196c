import { lstatSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { TvaultError } from '../errors.js';
import { checkFolder } from '../vault/folder.js';
import { type Answer, BUILD, type Greeting, type Message, readLine, SOCKET_NAME, toLine } from './protocol.js';

/** A socket's path has room for 104 bytes on macOS. */
const MAX_SOCKET_PATH = 100;
const GREETING_PATIENCE_MS = 5000;

/** An agent that has greeted, and waits for one message. */
export class Connection {
  private constructor(
    private readonly socket: Socket,
    readonly greeting: Greeting,
  ) {}

  /** Undefined if no agent answers. Nothing has been sent, so the caller can unlock another way. */
  static async open(folder: string, { anyBuild = false } = {}): Promise<Connection | undefined> {
    const path = join(folder, SOCKET_NAME);
    if (!checkFolder(folder) || !lstatSync(path, { throwIfNoEntry: false })?.isSocket()) return undefined;
    const socket = new Socket().on('error', () => undefined);
    if (Buffer.byteLength(path) <= MAX_SOCKET_PATH) socket.connect(path);
    else inFolder(folder, () => socket.connect(SOCKET_NAME));

    const timer = setTimeout(() => setImmediate(() => greeting ?? socket.destroy()), GREETING_PATIENCE_MS);
    let greeting: Greeting | undefined = undefined;
    greeting = await readLine<Greeting>(socket);
    clearTimeout(timer);
    if (greeting?.build === BUILD || (greeting && anyBuild)) return new Connection(socket, greeting);
    socket.destroy();
    return undefined;
  }

  async ask(message: Message): Promise<unknown> {
    this.socket.write(toLine(message));
    const answer = await readLine<Answer>(this.socket);
    // The agent hangs up, and nothing need wait for that.
    this.socket.unref();
    if (!answer)
      throw new TvaultError(
        'failed',
        'The unlock agent ended before it answered, so a change may or may not be saved.',
        'tvault status',
      );
    if ('error' in answer) throw new TvaultError(answer.error.code, answer.error.message, answer.error.hint);
    return answer.result;
  }

  close(): void {
    this.socket.destroy();
  }
}

/** What the running agent says of itself. Asking does not count as use. */
export async function agentStatus(folder: string): Promise<Greeting | undefined> {
  const connection = await Connection.open(folder);
  connection?.close();
  return connection?.greeting;
}

function inFolder(folder: string, act: () => void): void {
  const before = process.cwd();
  process.chdir(folder);
  try {
    act();
  } finally {
    process.chdir(before);
  }
}
