// Each test runs tvault where another project's `env` is bound over the system's.
import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { brokered } from '../support/broker.mjs';
import { sandboxIn } from '../support/sandbox.mjs';
import { homeWith, KEY, requirePrograms, TVAULT } from '../support/tvault.mjs';

const BINDING = 'mount --bind "$0" /usr/bin/env && exec "$@"';

describe.for([
  ['BusyBox', 'busybox'],
  ['uutils', 'coreutils'],
])('with the env of %s', ([, multiCall]) => {
  function starterIn(context, home) {
    requirePrograms(context, multiCall, 'unshare', 'mount');
    const { cwd } = sandboxIn(context, home);
    const env = execFileSync('sh', ['-c', 'command -v "$0"', multiCall], { encoding: 'utf8' }).trim();
    const bound = ['unshare', '--map-root-user', '--mount', 'sh', '-c', BINDING, env];
    return (args, { launcher = [], isBound = true, ...options } = {}) =>
      home.start([...(isBound ? bound : []), ...launcher, TVAULT, 'run', '--sandbox', 'bwrap', ...args], {
        cwd,
        ...options,
      });
  }

  test("the command has the signals, descriptors, variables and input that it has with the system's", async (context) => {
    const home = await homeWith({ KEY, NODE_OPTIONS: '--require /no/such/dummy/file' });
    const start = starterIn(context, home);
    for (const [args, options] of [
      [['grep', '^Sig[IB]', '/proc/self/status']],
      [['grep', '^Sig[IB]', '/proc/self/status'], { launcher: ['nohup'] }],
      [['ls', '/proc/self/fd']],
      [['sort', '-z', '/proc/self/environ']],
      [['sh', '-c', 'cat; printf "[%s]" "$@" >&2; exit 3', 'sh', '', '--env-file=x', 'é\n'], { input: 'data' }],
    ]) {
      const expected = await start(['--', ...args], { ...options, isBound: false }).result;
      expect(expected.stdout).not.toBe('');
      expect(await start(['--', ...args], options).result).toEqual(expected);
    }
  });

  test('a signal reaches the command, and a brokered call works', async (context) => {
    requirePrograms(context, 'curl');
    const { api, home } = await brokered();
    const start = starterIn(context, home);
    const script = `trap 'echo bye; exit 7' INT TERM; curl -s -o /dev/null -H "Authorization: $KEY" ${api.url}
      echo up; while :; do sleep 0.05; done`;
    for (const signal of ['SIGTERM', 'SIGINT']) {
      const child = start(['sh', '-c', script]);
      await expect.poll(child.text).toBe('up\n');
      process.kill(signal === 'SIGINT' ? -child.pid : child.pid, signal);
      expect(await child.result).toMatchObject({ stdout: 'up\nbye\n', status: 7 });
    }
    expect(api.requests.map(({ headers }) => headers.authorization)).toEqual([KEY, KEY]);
  });

  test('a command that cannot start gives the status of a shell', async (context) => {
    const home = await homeWith();
    const start = starterIn(context, home);
    home.write('work/data', 'text');
    chmodSync(home.write('work/orphan', '#!/no/such/interpreter\n'), 0o755);
    expect(await start(['./data']).result).toMatchObject({ status: 126, stderr: expect.stringContaining('./data') });
    expect(await start(['./orphan']).result).toMatchObject({ status: 127 });
  });
});
