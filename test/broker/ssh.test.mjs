// OpenSSH's own client and server.
import { mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { userInfo } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { compilePatterns, redactText } from '../../src/redact/index.ts';
import { freePort } from '../support/counterparts.mjs';
import { base64, newVault, outcomeOf, RUN, VALUE } from '../support/gate.mjs';
import { requireBubblewrap } from '../support/sandbox.mjs';
import { homeWith, PASSPHRASE, requirePrograms } from '../support/tvault.mjs';

const USER = userInfo().username;

async function withServer(context, { type = 'ed25519', flags = '' } = {}) {
  requirePrograms(context, '/usr/sbin/sshd', 'ssh', 'git');
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
  const home = await homeWith({});
  await home.bash(`mkdir .ssh work; for name in key host other; do ssh-keygen -q -t ${type} -N '' -f $name; done`);
  async function start(hostKey) {
    const port = await freePort();
    const options = [
      `ListenAddress=127.0.0.1:${port}`,
      `AuthorizedKeysFile=${home.dir}/key.pub`,
      'StrictModes=no',
      'PidFile=none',
    ];
    home.start([
      '/usr/sbin/sshd',
      '-D',
      '-f',
      '/dev/null',
      '-h',
      `${home.dir}/${hostKey}`,
      ...options.flatMap((each) => ['-o', each]),
    ]);
    await expect
      .poll(async () => (await home.bash(`ssh-keyscan -H -p ${port} 127.0.0.1 | tee -a .ssh/known_hosts`)).stdout)
      .not.toBe('');
    return port;
  }
  const port = await start('host');
  await home.ok('unlock');
  onTestFinished(() => home.tvault('lock'));
  delete home.env.TVAULT_PASSPHRASE;
  await home.ok(`file add key --host ssh://${USER}@127.0.0.1:${port} ${flags}`.trim());
  const ssh = (at = port) =>
    `ssh -F none -o UserKnownHostsFile=.ssh/known_hosts -o IdentityFile=none -o BatchMode=yes -p ${at} 127.0.0.1`;
  return { home, port, start, ssh, sh: (script) => home.tvault(['run', '-c', script]) };
}

test.for(['ed25519', 'ecdsa', 'ecdsa -b 521', 'rsa'])(
  'a key of the type %s logs in, and the command never has it',
  async (type, context) => {
    const { home, sh, ssh } = await withServer(context, { type });
    const { stdout } = await sh(
      `${ssh()} echo in; env >environment; grep -rl PRIVATE "$(dirname "$SSH_AUTH_SOCK")/.." --include=key`,
    );
    expect([stdout, home.read('environment')]).toEqual(['in\n', expect.not.stringContaining('PRIVATE')]);
    expect(await home.json('audit --action request')).toMatchObject([{ names: ['key'], method: 'SSH', outcome: 'ok' }]);
    expect(await home.error('file get key')).toMatchObject({ code: 'denied' });
  },
);

test('it signs for no other server, user or purpose', async (context) => {
  const { home, port, sh, ssh, start } = await withServer(context);
  const elsewhere = await sh(`${ssh(await start('other'))} true`);
  expect(elsewhere).toMatchObject({ status: 255, stderr: expect.stringContaining('signs only a login at') });
  expect((await sh('echo text | ssh-keygen -Y sign -n git -U -f key.pub')).status).not.toBe(0);
  await home.ok(`file add key --host ssh://somebody@127.0.0.1:${port}`, { env: { TVAULT_PASSPHRASE: PASSPHRASE } });
  expect((await sh(`${ssh()} true`)).status).toBe(255);
});

test('a claim of the right host key needs its signature', async (context) => {
  const { home, sh } = await withServer(context);
  home.write(
    'claim.cjs',
    `const blob = (name) => Buffer.from(fs.readFileSync(name, 'utf8').split(' ')[1], 'base64');
    const string = (...parts) => ((all) => Buffer.concat([Buffer.from(all.length.toString(16).padStart(8, '0'), 'hex'), all]))(Buffer.concat(parts.map((each) => Buffer.from(each))));
    const login = string(string('session'), [50], ...['${USER}', 'ssh-connection', 'publickey'].map((each) => string(each)), [1], string('ssh-ed25519'), string(blob('key.pub')));
    const socket = net.connect(process.env.SSH_AUTH_SOCK);
    socket.write(string([27], string('session-bind@openssh.com'), string(blob('host.pub')), string('session'), string(string('ssh-ed25519'), string(Buffer.alloc(64, 1))), [0]));
    socket.once('data', () => socket.once('data', (answer) => socket.end(() => console.log(answer[4]))).write(string([13], string(blob('key.pub')), login, [0, 0, 0, 0])));`,
  );
  expect((await sh('node -e "$(cat claim.cjs)"')).stdout).toBe('5\n');
});

test('a login can wait for a person, and none is signed after a lock', async (context) => {
  const { home, sh, ssh } = await withServer(context, { flags: '--ask /' });
  const held = sh(`${ssh()} echo in; tvault lock; ${ssh()} echo again`);
  await expect.poll(() => home.json('approve')).toHaveLength(1);
  await home.ok(['approve', (await home.json('approve'))[0].id, '--for', '1h'], {
    env: { TVAULT_PASSPHRASE: PASSPHRASE },
  });
  expect(await held).toMatchObject({ stdout: 'in\n', stderr: expect.stringContaining('revoked') });
});

test('git push works from the sandbox', async (context) => {
  requireBubblewrap(context);
  const { home, port } = await withServer(context);
  const commit =
    'git init -q -b main && git -c user.name=Shop -c user.email=hello@example.com commit -q --allow-empty -m first';
  const push = `tvault run --sandbox bwrap -- git push -q ssh://${USER}@127.0.0.1:${port}${home.dir}/bare.git main`;
  const { stdout, stderr } = await home.bash(
    `git init -q --bare bare.git; cd work; ${commit}; ${push}; git -C ../bare.git log --format=%s main`,
  );
  expect([stdout, stderr]).toEqual(['first\n', '']);
});

test('invariant 10: the key stays in the agent, and only a person adds a host or makes it a plain file', async () => {
  const { person, agent } = await newVault();
  const file = { name: 'key', content: base64(VALUE) };
  await person('file-add', { ...file, hosts: ['ssh://a.test?key=AAAA'] });
  const { files, hidden, ...rest } = await agent('run', RUN);
  expect([files, JSON.stringify(rest).includes(VALUE), redactText(VALUE, compilePatterns(hidden))]).toEqual([
    [],
    false,
    VALUE,
  ]);
  for (const change of [{ hosts: ['ssh://a.test?key=BBBB'] }, { exposure: 'use-only' }])
    expect(await outcomeOf(agent('file-add', { ...file, ...change }))).toBe('approval_required');
  await agent('file-add', { name: 'key', content: base64('another key') });
  expect(await agent('file-rollback', { name: 'key', version: 1 })).toMatchObject({
    exposure: 'brokered',
    hosts: ['ssh://a.test:22?key=AAAA'],
  });
  await person('file-add', { ...file, hosts: ['ssh://b.test?key=BBBB'] });
  expect(await outcomeOf(agent('file-rollback', { name: 'key', version: 1 }))).toBe('denied');
});

test('with a true signature of the server, it signs only a login in that session, and not when forwarded', async (context) => {
  const { home, sh } = await withServer(context);
  home.write(
    'bind.cjs',
    `const blob = (name) => Buffer.from(fs.readFileSync(name, 'utf8').split(' ')[1], 'base64');
    const string = (...parts) => ((all) => Buffer.concat([Buffer.from(all.length.toString(16).padStart(8, '0'), 'hex'), all]))(Buffer.concat(parts.map((each) => Buffer.from(each))));
    const signer = require(${JSON.stringify(createRequire(import.meta.url).resolve('sshpk'))}).parsePrivateKey(fs.readFileSync('host')).createSign('sha512');
    signer.update('session');
    const signature = signer.sign().toBuffer('ssh');
    const bind = (isForwarded) => string([27], string('session-bind@openssh.com'), string(blob('host.pub')), string('session'), string(signature), [isForwarded]);
    const sign = (session, service = 'ssh-connection') => string([13], string(blob('key.pub')),
      string(string(session), [50], ...['${USER}', service, 'publickey'].map((each) => string(each)), [1], string('ssh-ed25519'), string(blob('key.pub'))), [0, 0, 0, 0]);
    async function say(label, ...messages) {
      const socket = net.connect(process.env.SSH_AUTH_SOCK);
      let answer;
      for (const message of messages) [answer] = await events.once((socket.write(message), socket), 'data');
      socket.destroy();
      if (answer[4] === 14) console.log(label);
    }
    say('a login', bind(0), sign('session'));
    say('another session', bind(0), sign('other'));
    say('another service', bind(0), sign('session', 'other'));
    say('forwarded', bind(1), sign('session'));
    say('a second hop', bind(1), bind(0), sign('session'));`,
  );
  expect((await sh('node -e "$(cat bind.cjs)"')).stdout).toBe('a login\n');
});
