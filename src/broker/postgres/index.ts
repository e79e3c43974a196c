// PostgreSQL through the broker. A client logs in here with a handle as its password, the broker logs in to the server with
// the real one, and from then on it only relays. Such a client comes to the proxy's own port, so a sandbox needs no other way out.
import type { Socket } from 'node:net';
import { type ConnectionOptions, type SecureContext, TLSSocket } from 'node:tls';
import { closingOf, type Parts, permitConnection, type Report } from '../core.js';
import { splice } from '../http/splice.js';
import { Lasting } from '../lasting.js';
import { asRefusal, Refusal } from '../refusal.js';
import { isPostgres, passwordIn, type PostgresRule, postgresRuleOf } from './rule.js';
import { connectTo, logIn } from './server-side.js';
import { int32 } from '../streams.js';
import { ASKS_FOR_GSS, ASKS_FOR_TLS, CANCEL, errorMessage, message, readBody, readMessage } from './wire.js';

const ASKS_FOR_PASSWORD = message('R', int32(3));
/** Longer than a request is held for a person. */
const LOGIN_PATIENCE_MS = 120_000;
const MAX_NAME_BYTES = 63;

export class PostgresBroker {
  /** The servers of the sessions that are open, by the keys that cancel their queries. */
  private readonly sessions = new Map<string, PostgresRule>();

  constructor(
    private readonly parts: Parts,
    private readonly roots: () => ConnectionOptions,
    private readonly certificate: () => Promise<SecureContext>,
  ) {}

  async serve(socket: Socket): Promise<void> {
    let client = socket.setNoDelay().setTimeout(LOGIN_PATIENCE_MS, () => socket.destroy());
    try {
      // A client may ask for GSS and then for TLS, before it starts.
      for (let asked = 0; asked <= 2; asked++) {
        const packet = await readBody(client);
        const code = packet.readUInt32BE();
        if (code === CANCEL) return await this.cancel(client, packet);
        if (code !== ASKS_FOR_TLS && code !== ASKS_FOR_GSS) return await this.open(client, packet, socket);
        // A program may insist on TLS, whatever its URL says.
        const secureContext = code === ASKS_FOR_TLS && client === socket && (await this.certificate());
        client.write(secureContext ? 'S' : 'N');
        if (secureContext)
          client = new TLSSocket(socket, { isServer: true, secureContext }).on('error', () => undefined);
      }
      socket.destroy();
    } catch (error) {
      client.resume().end(errorMessage(asRefusal(error, 'the database')));
    }
  }

  private async cancel(client: Socket, packet: Buffer): Promise<void> {
    const rule = this.sessions.get(packet.toString('hex', 4));
    if (!rule) return void client.end();
    const { socket } = await connectTo(rule, this.roots);
    // The client waits for the end, and only then sends its next query.
    socket
      .resume()
      .once('close', () => client.destroy())
      .write(Buffer.concat([int32(packet.length + 4), packet]));
  }

  private async open(client: Socket, startup: Buffer, outer: Socket): Promise<void> {
    const { handles, keeper } = this.parts;
    client.write(ASKS_FOR_PASSWORD);
    const id = (await readMessage(client)).body.toString().slice(0, -1);
    await keeper.refresh();
    const handle = handles.byId.get(id);
    const rule = postgresRuleOf(handle?.held.lease.rules.hosts![0] ?? '');
    if (!handle || !rule)
      throw new Refusal(
        403,
        "That password is not a database's handle from this run.",
        'Use the URL or the variables that the run gives.',
      );

    const words = startup.toString('utf8', 4).split('\0');
    const settingsOf = (name: string): string[] => words.filter((_, at) => at % 2 === 1 && words[at - 1] === name);
    const database = settingsOf('database').at(-1) || rule.user;
    const path = `/${encodeURIComponent(database)}`;
    const head = { destination: { host: rule.host, port: rule.port, secure: true }, method: 'CONNECT', path };
    const report = (outcome: Report['outcome'], approval?: string): void =>
      keeper.record({ action: 'request', head, handles: [handle], echoed: [], outcome, approval });
    const { name, value, stamp, rules } = handle.held.lease;
    let server: Socket | undefined;
    try {
      if (!settingsOf('user').every((user) => user === rule.user))
        throw new Refusal(403, `${name} may log in only as ${rule.user}.`);
      // The server would cut the name short, and physical replication copies every database.
      const isUnclear =
        Buffer.byteLength(database) > MAX_NAME_BYTES || settingsOf('replication').some((mode) => mode !== 'database');
      if (isUnclear && (rules.ask ?? rules.deny))
        throw new Refusal(
          403,
          `${name} has rules about databases, which rule out physical replication and overlong names.`,
        );
      await permitConnection(this.parts, handle, `postgres://${rule.user}@${rule.host}:${rule.port}${path}`, path, () =>
        closingOf(client),
      );
      const link = await connectTo(rule, this.roots);
      server = link.socket;
      outer.once('close', () => void (client.readableEnded || link.socket.destroy()));
      if (outer.destroyed) return void server.destroy();
      server.write(Buffer.concat([int32(startup.length + 4), startup]));
      const { said, key = '', isIn } = await logIn(link, rule.user, isPostgres(value) ? passwordIn(value) : value);
      report(isIn ? 'ok' : 'failed');
      client.write(said);
      outer.setTimeout(0);
      const lasting = new Lasting(
        () => keeper.refresh(),
        () => [client, link.socket].forEach((each) => each.destroy()),
      );
      lasting.add([handle], stamp);
      this.sessions.set(key, rule);
      server.once('close', () => {
        lasting.close();
        this.sessions.delete(key);
      });
      splice(client, server);
    } catch (error) {
      server?.destroy();
      const refusal = asRefusal(error, `${rule.host}:${rule.port}`);
      report(refusal.code, refusal.approval);
      throw refusal;
    }
  }
}
