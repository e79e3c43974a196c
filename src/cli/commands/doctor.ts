import { closeSync, statSync } from 'node:fs';
import { agentStatus } from '../../agent/client.js';
import { checkLog } from '../../audit/log.js';
import { asTvaultError, TvaultError } from '../../errors.js';
import { readPolicy } from '../../mcp/policy-file.js';
import { readLocked } from '../../operations/catalog.js';
import { secretsOf } from '../../operations/lookup.js';
import { checkFetched } from '../../operations/references.js';
import { openPipe } from '../../system/descriptors.js';
import { isWindows } from '../../system/platform.js';
import { vaultPath } from '../../vault/folder.js';
import { Access, cliCaller } from '../access.js';
import { untilWhen } from '../agent-text.js';
import { exitSoon } from '../exit.js';
import type { Invocation } from '../invocation.js';
import { asLines, counted, painter, printable } from '../output.js';
import { suppliedPassphrase } from '../passphrase.js';

interface Finding {
  readonly name: string;
  readonly status: 'ok' | 'skipped' | 'failed';
  readonly detail: string;
  readonly hint?: string;
}

/** Returns what it found, or nothing if it does not apply. It fails by throwing. */
type Check = () => string | undefined | Promise<string | undefined>;

export async function doctor(invocation: Invocation): Promise<void> {
  const findings: Finding[] = [];
  async function check(name: string, run: Check, whenSkipped = 'not needed'): Promise<boolean> {
    try {
      const detail = await run();
      findings.push({ name, status: detail ? 'ok' : 'skipped', detail: detail ?? whenSkipped });
      return true;
    } catch (failure) {
      const { message, hint } = asTvaultError(failure);
      findings.push({ name, status: 'failed', detail: message, hint });
      return false;
    }
  }

  const { folder } = invocation;
  const passphraseFile = invocation.setting('passphrase-file');
  await check('install', checkInstall);
  await check('passphrase file', () => passphraseFile && requirePrivate(passphraseFile, '600'), 'none is set');
  if (
    await check(
      'vault',
      () => `${counted(readLocked(folder).projectNames().length, 'project')} in ${vaultPath(folder)}`,
    )
  ) {
    await check('folder mode', () => requirePrivate(folder, '700'));
    await check('file mode', () => requirePrivate(vaultPath(folder), '600'));
    await check(
      'project',
      () => `${invocation.project}, ${counted(secretsOf(readLocked(folder), invocation.project).size, 'secret')}`,
    );
    await check(
      'mcp policy',
      () => readPolicy(folder).then((policy) => (policy.is_default ? undefined : `valid, ${policy.access_mode}`)),
      'none, so MCP clients get no secrets; see `tvault mcp init`',
    );
    await check('audit log', () => `can be written, ${Math.ceil(checkLog(folder) / 1024)} KiB`);
    await check(
      'agent',
      () => agentStatus(folder).then((agent) => agent && `unlocked ${untilWhen(agent)}`),
      'not running',
    );
    await check(
      'values',
      () => checkValues(invocation),
      'no passphrase is at hand; set TVAULT_PASSPHRASE_FILE to check them',
    );
    if (invocation.has('sources'))
      await check('sources', () => checkSources(invocation, check), 'there is no reference');
  }

  const ok = findings.every(({ status }) => status !== 'failed');
  const paint = await painter(1);
  const marks = { ok: paint('green', 'ok  '), skipped: paint('dim', 'skip'), failed: paint('red', 'FAIL') };
  invocation.show({ ok, checks: findings }, () =>
    asLines(
      findings.flatMap(({ name, status, detail, hint }) => [
        `${marks[status]}  ${name.padEnd(16)} ${printable(detail)}`,
        ...(hint ? [`${'next:'.padStart(22)} ${printable(hint)}`] : []),
      ]),
    ),
  );
  if (!ok) process.exitCode = 1;
  exitSoon();
}

async function checkInstall(): Promise<string> {
  await import('../../vault/derive.js');
  if (!isWindows) for (const fd of Object.values(openPipe())) closeSync(fd);
  return `Node ${process.versions.node} on ${process.platform}-${process.arch}, native addons load`;
}

function requirePrivate(path: string, mode: string): string | undefined {
  if (isWindows) return undefined;
  if ((statSync(path).mode & 0o077) === 0) return `only you can read ${path}`;
  throw new TvaultError('failed', `Others have access to ${path}.`, `chmod ${mode} ${path}`);
}

async function checkValues(invocation: Invocation): Promise<string | undefined> {
  if (suppliedPassphrase(invocation) === undefined) return undefined;
  await (await new Access(invocation).direct()).verifyAll(cliCaller());
  return 'the vault is authentic and every value opens';
}

async function checkSources(
  invocation: Invocation,
  check: (name: string, run: Check) => Promise<boolean>,
): Promise<string | undefined> {
  const references = await new Access(invocation).perform('sources', {
    everywhere: invocation.projectFlag === undefined,
  });
  if (references.length === 0) return undefined;
  const values = await (await import('../../sources/fetch.js')).fetchEach(references);
  for (const [index, { project, name, uri, exposure }] of references.entries()) {
    await check(`${project}/${name}`, () => {
      const value = values[index]!;
      if (typeof value !== 'string') throw value;
      checkFetched(name, value, exposure);
      return uri;
    });
  }
  return `${counted(references.length, 'reference')} tried`;
}
