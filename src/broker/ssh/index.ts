// An SSH agent for one run. It signs only a login, and only in a session that the server has vouched for with a key from the
// rule: OpenSSH 8.9 and later say which that is, by the extension session-bind@openssh.com.
import type { Socket } from 'node:net';
import sshpk from 'sshpk';
import { closingOf, type Parts, permitConnection, type Report } from '../core.js';
import type { Handle, Lease } from '../handles.js';
import { int32, readExactly } from '../streams.js';
import { asRefusal, Refusal } from '../refusal.js';
import { isSsh, type SshRule, sshRuleOf } from './rule.js';

const [FAILURE, SUCCESS, LIST, LISTED, SIGN, SIGNED, EXTENSION, LOGIN] = [5, 6, 11, 12, 13, 14, 27, 50];
const ASKS_FOR_SHA256 = 2;
const MAX_MESSAGE_BYTES = 256 * 1024;

const framed = (...parts: Buffer[]): Buffer => Buffer.concat([int32(Buffer.concat(parts).length), ...parts]);

class Fields {
  constructor(public rest: Buffer) {}

  take(count: number): Buffer {
    if (count > this.rest.length) throw new Refusal(400, 'An SSH message is cut short.');
    const taken = this.rest.subarray(0, count);
    this.rest = this.rest.subarray(count);
    return taken;
  }

  string(): Buffer {
    return this.take(this.take(4).readUInt32BE());
  }
}

interface Binding {
  readonly hostKey: Buffer;
  readonly session: Buffer;
}

export async function serveSshAgent(client: Socket, parts: Parts): Promise<void> {
  let binding: Binding | undefined;
  let hasBound = false;
  for (;;) {
    const length = (await readExactly(client, 4)).readUInt32BE();
    if (length > MAX_MESSAGE_BYTES) return void client.destroy();
    const fields = new Fields(await readExactly(client, length));
    let answer: Buffer[] = [Buffer.of(FAILURE)];
    try {
      const type = fields.take(1)[0];
      await parts.keeper.refresh();
      if (type === LIST) answer = listOf(keysOf(parts));
      if (type === SIGN) answer = await sign(fields, binding, client, parts);
      if (type === EXTENSION && fields.string().toString() === 'session-bind@openssh.com') {
        // A second one comes from a server that the agent was forwarded to.
        const isFirst = !hasBound;
        [binding, hasBound] = [undefined, true];
        binding = isFirst ? bindingIn(fields, parts) : undefined;
        answer = [Buffer.of(SUCCESS)];
      }
    } catch (error) {
      // The protocol has no room for a reason.
      const { message, hint } = asRefusal(error, 'the SSH server');
      parts.notify(`${message} ${hint}`.trim());
    }
    await new Promise((resolve) => client.write(framed(...answer), () => setImmediate(resolve)));
  }
}

const parsed = new WeakMap<Lease, sshpk.PrivateKey | undefined>();

/** A file that is no key must not keep the others from working. */
function keyIn({ value }: Lease): sshpk.PrivateKey | undefined {
  try {
    return sshpk.parsePrivateKey(value);
  } catch {
    return undefined;
  }
}

const keysOf = ({ handles }: Parts): [Handle, sshpk.PrivateKey][] =>
  [...handles.byId.values()].flatMap((handle): [Handle, sshpk.PrivateKey][] => {
    const { lease } = handle.held;
    const key = lease.rules.hosts!.some(isSsh) && parsed.getOrInsertComputed(lease, keyIn);
    return key ? [[handle, key]] : [];
  });

const publicOf = (key: sshpk.PrivateKey): Buffer => key.toPublic().toBuffer('rfc4253');

const listOf = (keys: [Handle, sshpk.PrivateKey][]): Buffer[] => [
  Buffer.of(LISTED),
  int32(keys.length),
  ...keys.flatMap(([{ held }, key]) => [framed(publicOf(key)), framed(Buffer.from(held.lease.name))]),
];

function bindingIn(fields: Fields, parts: Parts): Binding | undefined {
  const [hostKey, session, signed] = [fields.string(), fields.string(), fields.string()];
  const isListed = keysOf(parts).some(([{ held }]) =>
    held.lease.rules.hosts!.some((host) => sshRuleOf(host).keys.includes(hostKey.toString('base64'))),
  );
  if (fields.take(1)[0] !== 0 || !isListed) return undefined;
  const key = sshpk.parseKey(hostKey, 'rfc4253');
  const signature = sshpk.parseSignature(signed, key.type as sshpk.AlgorithmType, 'ssh');
  const verifier = key.createVerify(signature.hashAlgorithm);
  verifier.update(session);
  return verifier.verify(signature) ? { hostKey, session } : undefined;
}

/** The user that the data logs in as, if it is a login in that session and nothing else. */
function userIn(data: Buffer, { hostKey, session }: Binding): string | undefined {
  const fields = new Fields(data);
  if (!fields.string().equals(session) || fields.take(1)[0] !== LOGIN) return undefined;
  const [user, service, method] = [fields.string(), fields.string(), fields.string()].map(String);
  // The flag, the algorithm and the key.
  void [fields.take(1), fields.string(), fields.string()];
  const isLogin =
    method === 'publickey' || (method === 'publickey-hostbound-v00@openssh.com' && fields.string().equals(hostKey));
  return isLogin && service === 'ssh-connection' && fields.rest.length === 0 ? user : undefined;
}

async function sign(fields: Fields, binding: Binding | undefined, client: Socket, parts: Parts): Promise<Buffer[]> {
  const [wanted, data, flags] = [fields.string(), fields.string(), fields.take(4).readUInt32BE()];
  const user = binding && userIn(data, binding);
  const ruleOf = ({ held }: Handle): SshRule | undefined =>
    held.lease.rules
      .hosts!.map(sshRuleOf)
      .find(
        (each) =>
          user !== undefined && (each.user ?? user) === user && each.keys.includes(binding!.hostKey.toString('base64')),
      );
  // One key can be stored under several names, each with its own hosts.
  const copies = keysOf(parts).filter(([, each]) => publicOf(each).equals(wanted));
  const [handle, key] = copies.find(([each]) => ruleOf(each)) ?? copies[0] ?? [];
  if (!handle || !key) return [Buffer.of(FAILURE)];
  const { name, rules } = handle.held.lease;
  const rule = ruleOf(handle);
  const destination = { host: rule?.host ?? 'unlisted', port: rule?.port ?? 22, secure: true };
  const head = { destination, method: 'SSH', path: `/${encodeURIComponent(user ?? '')}` };
  const report = (outcome: Report['outcome'], approval?: string): void =>
    parts.keeper.record({ action: 'request', head, handles: [handle], echoed: [], outcome, approval });
  try {
    const allowed = rules.hosts!.map((text) => text.split('?')[0]).join(', ');
    if (!rule)
      throw new Refusal(
        403,
        `${name} signs only a login at ${allowed}, by OpenSSH 8.9 or later, with the host key of the rule.`,
      );
    await permitConnection(parts, handle, `ssh://${user}@${rule.host}:${rule.port}`, head.path, () =>
      closingOf(client),
    );
  } catch (error) {
    const refusal = asRefusal(error, '');
    report(refusal.code, refusal.approval);
    throw refusal;
  }
  report('ok');
  const signer = key.createSign(
    key.type !== 'rsa' ? key.defaultHashAlgorithm() : flags & ASKS_FOR_SHA256 ? 'sha256' : 'sha512',
  );
  signer.update(data);
  const signature = new Fields(signer.sign().toBuffer('ssh'));
  const algorithm = signature.string();
  // sshpk guesses the curve from the signature's length, and is sometimes wrong.
  const named = key.type === 'ecdsa' ? Buffer.from(`ecdsa-sha2-${key.curve}`) : algorithm;
  return [Buffer.of(SIGNED), framed(framed(named), signature.rest)];
}
