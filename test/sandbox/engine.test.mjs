import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { homeWith, KEY, requirePrograms, TVAULT } from '../support/tvault.mjs';

const LINES = 'first-dummy-line\nsecond-dummy-line';
const folder = mkdtempSync(join(tmpdir(), 'tvault-engine-'));
const DOCKER_HOST = `unix://${folder}/socket`;
const docker = (...args) =>
  spawnSync('docker', args, { env: { PATH: process.env.PATH, HOME: folder, DOCKER_HOST }, encoding: 'utf8' });
let daemon;
let starting;

afterAll(async () => {
  if (daemon?.exitCode === null) await once((daemon.kill(), daemon), 'exit');
  rmSync(folder, { recursive: true, force: true });
});

/** A Docker engine of the tests' own, in network and mount namespaces of its own, with BusyBox as the image `tiny`. */
async function startEngine() {
  writeFileSync(
    join(folder, 'daemon.json'),
    JSON.stringify({
      hosts: [DOCKER_HOST],
      'data-root': `${folder}/data`,
      'exec-root': `${folder}/exec`,
      pidfile: `${folder}/pid`,
      iptables: false,
      'storage-driver': 'vfs',
      'shutdown-timeout': 1,
    }),
  );
  daemon = spawn(
    'unshare',
    ['-n', '-m', 'sh', '-c', `busybox ip link set lo up; exec dockerd --config-file ${folder}/daemon.json`],
    { stdio: 'ignore' },
  );
  for (let tries = 0; tries < 100 && daemon.exitCode === null && docker('version').status !== 0; tries++)
    await sleep(200);
  cpSync('/bin/busybox', join(folder, 'image/bin/busybox'));
  mkdirSync(join(folder, 'image/tmp'));
  for (const name of 'sh cat cmp ls rm sleep touch wget env grep'.split(' '))
    symlinkSync('busybox', join(folder, 'image/bin', name));
  execFileSync('tar', ['-C', join(folder, 'image'), '-cf', join(folder, 'image.tar'), '.']);
  docker('import', join(folder, 'image.tar'), 'tiny');
  return docker('run', '-d', '--init', '--name', 'app', 'tiny', 'sleep', '600').status === 0;
}

async function homeWithEngine(context, secrets) {
  requirePrograms(context, 'docker', 'dockerd', 'busybox', 'nsenter');
  context.skip(
    process.getuid() !== 0 || !(await (starting ??= startEngine())),
    'needs root, and a kernel on which Docker runs',
  );
  const home = await homeWith(secrets);
  Object.assign(home.env, { DOCKER_HOST, HOST_TOKEN: 'host-dummy-token' });
  home.besideEngine = (...argv) => home.start(['nsenter', '-n', '-t', String(daemon.pid), ...argv]);
  return home;
}

test.for(['image:tiny', 'container:app'])(
  '%s on a real engine: variables, redaction, input and status',
  async (mode, context) => {
    const home = await homeWithEngine(context, {
      KEY,
      LINES,
      DOCKER_HOST: { value: 'for-the-guest', exposure: 'plain' },
    });
    const script = 'echo $KEY "$LINES" $DOCKER_HOST "[$HOST_TOKEN]"; cat; exit 3';
    expect(await home.tvault(['run', '--sandbox', mode, 'sh', '-c', script], { input: 'data' })).toMatchObject({
      stdout: '«vault:KEY» «vault:LINES» for-the-guest []\ndata',
      status: 3,
    });
    expect((await home.tvault(['run', '--sandbox', `${mode}/Missing`, 'sh'])).status).toBe(125);
  },
);

test('image mode on a real engine: files one by one, mounts that hide the vault, and signals', async (context) => {
  const home = await homeWithEngine(context);
  for (const name of ['gcloud-adc.json', '.ssh/a,b'])
    await home.ok(['file', 'add', home.write('source', LINES), '--as', name]);
  const script =
    'cmp source $GOOGLE_APPLICATION_CREDENTIALS; cmp source ~/.ssh/a,b; echo changed > ~/.ssh/a,b; ls -A .tvault; touch made';
  expect(await home.tvault(['run', '--sandbox', 'image:tiny', '--mount', '.:rw', 'sh', '-c', script])).toMatchObject({
    stdout: '',
    stderr: '',
    status: 0,
  });
  expect([existsSync(join(home.dir, 'made')), await home.ok('file get .ssh/a,b')]).toEqual([true, LINES]);
  const child = home.start([
    TVAULT,
    'run',
    '--sandbox',
    'image:tiny',
    'sh',
    '-c',
    "trap 'echo bye; exit 7' TERM; echo up; while :; do sleep 0.1; done",
  ]);
  await expect.poll(child.text).toBe('up\n');
  child.kill('SIGTERM');
  expect(await child.result).toMatchObject({ stdout: 'up\nbye\n', status: 7 });
});

test.for(['image:tiny', 'container:app'])(
  '%s on a real engine: a handle works through the broker',
  async (mode, context) => {
    const home = await homeWithEngine(context, { KEY: { value: KEY, hosts: ['http://localhost:8000'] } });
    const server = home.besideEngine(
      'node',
      '-e',
      'http.createServer((q, r) => (console.log(q.headers.authorization), r.end(q.headers.authorization))).listen(8000, "127.0.0.1", () => console.log("up"))',
    );
    await expect.poll(server.text).toBe('up\n');
    const script = 'grep -q BEGIN $SSL_CERT_FILE && wget -qO- --header "Authorization: $KEY" http://localhost:8000/';
    expect((await home.besideEngine(TVAULT, 'run', '--sandbox', mode, 'sh', '-c', script).result).stdout).toMatch(
      /^sec_handle_\w+$/,
    );
    expect(server.text()).toBe(`up\n${KEY}\n`);
    expect(docker('exec', 'app', 'ls', '/tmp').stdout).toBe('');
  },
);

test('the real client gives a recording engine values and private files, with none in its arguments', async (context) => {
  requirePrograms(context, 'docker', 'ps');
  const home = await homeWith({ KEY, LINES, BROKERED: { value: 'brokered-dummy', hosts: ['api.test'] } });
  await home.ok(['file', 'add', home.write('gws.json', 'file-dummy-content')]);
  const created = [];
  const engine = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    if (request.url.includes('/networks/')) return response.end('{"Name":"bridge","IPAM":{"Config":[]}}');
    if (!request.url.includes('/containers/create')) return response.setHeader('api-version', '1.44').end('OK');
    const { Env, HostConfig } = JSON.parse(body);
    const { Source, Target } = HostConfig.Mounts.at(-1);
    const processes = execFileSync('ps', ['-eww', '-o', 'args'], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.includes('recorded-image'));
    created.push({
      Env,
      Source,
      Target,
      content: readFileSync(Source, 'utf8'),
      mode: statSync(Source).mode & 0o777,
      processes,
    });
    response.writeHead(500).end('{"message":"only recording"}');
  }).listen(join(home.dir, 'engine'));
  onTestFinished(() => engine.close());
  home.env.DOCKER_HOST = `unix://${home.dir}/engine`;
  expect((await home.tvault('run --sandbox image:recorded-image --only KEY,LINES --file gws.json true')).status).toBe(
    125,
  );
  expect(created).toMatchObject([
    { Target: '/run/tvault/home/.config/gws/credentials.json', content: 'file-dummy-content', mode: 0o600 },
  ]);
  expect(created[0].Env.sort()).toEqual(['HOME=/run/tvault/home', `KEY=${KEY}`, `LINES=${LINES}`]);
  expect(created[0].processes.join()).toMatch(/^(?!.*dummy).*--env KEY/);
  expect(existsSync(created[0].Source)).toBe(false);
  expect(await home.error('run --sandbox image:recorded-image true')).toMatchObject({
    code: 'denied',
    message: expect.stringMatching(/BROKERED.* image mode/),
  });
  expect(created).toHaveLength(1);
});
