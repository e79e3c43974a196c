// The broker as a client of the database: connecting as the rule says, and logging in.
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { connect, isIP, type Socket } from 'node:net';
import { checkServerIdentity, connect as connectTls, type ConnectionOptions, TLSSocket } from 'node:tls';
import { serialize } from 'pg-protocol';
import * as sasl from 'pg/lib/crypto/sasl';
import { postgresMd5PasswordHash } from 'pg/lib/crypto/utils';
import { withoutBrackets } from '../hosts.js';
import { CONNECT_PATIENCE_MS, timedOut } from '../http/connect.js';
import { int32, readExactly } from '../streams.js';
import { Refusal } from '../refusal.js';
import type { PostgresRule } from './rule.js';
import { ASKS_FOR_TLS, message, readMessage } from './wire.js';

const [OK, CLEAR, MD5, SASL, SASL_CONTINUE, SASL_FINAL] = [0, 3, 5, 10, 11, 12];
const MAX_LOGIN_MESSAGES = 200;
const MAX_ROOTS_BYTES = 16 * 1024 * 1024;

export interface Link {
  readonly socket: Socket;
  /** Whether the other end is known to be that very host. */
  readonly isVerified: boolean;
}

/** It goes direct, as a database's own client does. `roots` are the user's. */
export async function connectTo(rule: PostgresRule, roots: () => ConnectionOptions): Promise<Link> {
  const { port, sslmode, sslrootcert } = rule;
  const host = withoutBrackets(rule.host);
  const plain = connect({ host, port, noDelay: true, keepAlive: true });
  plain.on('error', () => undefined).setTimeout(CONNECT_PATIENCE_MS, () => plain.destroy(timedOut()));
  try {
    await once(plain, 'connect');
    if (sslmode === 'disable') return { socket: plain, isVerified: false };
    plain.write(int32(8, ASKS_FOR_TLS));
    const hasTls = (await readExactly(plain, 1)).toString() === 'S';
    if (!hasTls && ['allow', 'prefer'].includes(sslmode)) return { socket: plain, isVerified: false };
    // What came before the handshake would pass for the server's own words.
    if (!hasTls || plain.readableLength > 0)
      throw new Refusal(502, `${host} does not offer TLS, which sslmode=${sslmode} needs.`);
    // As in libpq, a file of roots turns `require` into `verify-ca`.
    const checksChain = sslmode.startsWith('verify') || (sslmode === 'require' && sslrootcert !== undefined);
    const socket = connectTls({
      ...(!checksChain ? { ca: [] } : sslrootcert ? { ca: pinnedRoots(rule) } : roots()),
      socket: plain,
      rejectUnauthorized: checksChain,
      servername: isIP(host) ? undefined : host,
      checkServerIdentity: (_, certificate) =>
        sslmode === 'verify-full' ? checkServerIdentity(host, certificate) : undefined,
    });
    await once(
      socket.on('error', () => undefined),
      'secureConnect',
    );
    // Anybody can get some certificate from a public authority, so the name must fit too.
    return { socket, isVerified: checksChain && !checkServerIdentity(host, socket.getPeerCertificate()) };
  } catch (error) {
    plain.destroy();
    throw error;
  } finally {
    plain.setTimeout(0);
  }
}

function pinnedRoots({ sslrootcert, sha256 }: PostgresRule): Buffer {
  const stats = statSync(sslrootcert!, { throwIfNoEntry: false });
  const roots = stats?.isFile() && stats.size < MAX_ROOTS_BYTES ? readFileSync(sslrootcert!) : undefined;
  if (roots && hash('sha256', roots) === sha256) return roots;
  const hint = "If that is meant, the vault's owner can give the host again: tvault edit NAME --host postgres://…";
  throw new Refusal(502, `${sslrootcert} is missing, or has changed since the rule was made.`, hint);
}

/** Returns what the server says from its acceptance to its first prompt, or its refusal, and the key that cancels a query. */
export async function logIn(
  { socket, isVerified }: Link,
  user: string,
  password: string,
): Promise<{ said: Buffer; key?: string; isIn: boolean }> {
  const said: Buffer[] = [];
  const secured = socket instanceof TLSSocket ? socket : undefined;
  let session: sasl.Session | undefined;
  let key: string | undefined;
  for (let count = 0; ; count++) {
    if (count > MAX_LOGIN_MESSAGES) throw new Refusal(502, 'The server does not finish the login.');
    const { type, body } = await readMessage(socket);
    const step = type === 'R' ? body.readUInt32BE() : undefined;
    const data = body.toString('utf8', 4);
    if (step === undefined || step === OK) {
      if (step === OK && session) throw new Refusal(502, 'The server did not prove that it knows the password.');
      said.push(message(type, body));
      if (type === 'K') key = body.toString('hex');
      if (type === 'Z' || type === 'E') return { said: Buffer.concat(said), key, isIn: type === 'Z' };
    } else if (step === SASL) {
      session = sasl.startSession(data.split('\0'), secured);
      socket.write(serialize.sendSASLInitialResponseMessage(session.mechanism, session.response));
    } else if (step === SASL_CONTINUE && session) {
      await sasl.continueSession(session, password, data, secured);
      socket.write(serialize.sendSCRAMClientFinalMessage(session.response));
    } else if (step === SASL_FINAL && session) {
      session = void sasl.finalizeSession(session, data);
    } else if (step === MD5) {
      socket.write(serialize.password(await postgresMd5PasswordHash(user, password, body.subarray(4))));
    } else if (step === CLEAR && isVerified) {
      socket.write(serialize.password(password));
    } else {
      const what =
        step === CLEAR
          ? 'the password in the clear, over a link that is not verified'
          : 'a kind of login that the broker lacks';
      throw new Refusal(
        502,
        `The server asks for ${what}, so nothing was sent.`,
        'Have it use scram-sha-256, or put sslmode=verify-full in the rule.',
      );
    }
  }
}
