import { closeSync, statSync } from 'node:fs';
import { release, type } from 'node:os';
import { version } from '../../../package.json';
import { checkLog } from '../../audit/log.js';
import { agentState } from '../../client/absence.js';
import { BUILD } from '../../daemon/protocol.js';
import { asTvaultError, errors } from '../../errors.js';
import { shellWord } from '../../formats/quote.js';
import { readPolicy } from '../../mcp/policy-file.js';
import { itemsOf } from '../../operations/items/lookup.js';
import { checkFetched } from '../../operations/items/references.js';
import { openPipe } from '../../system/descriptors.js';
import { existingRealPaths } from '../../system/files.js';
import { isWindows } from '../../system/platform.js';
import { vaultPath } from '../../vault/folder.js';
import { Access } from '../access.js';
import { catalogOf } from '../caller.js';
import { exitSoon } from '../exit.js';
import { suppliedPassphrase } from '../input/passphrase.js';
import { shellQuoted } from '../../formats/quote.js';
import { olderCopiesIn } from '../../vault/older-format.js';
import type { Call, Invocation } from '../invocation.js';
import { asLines, counted, painter, printable } from '../output.js';
import { selfTest } from '../self-test.js';
import { findingFor } from '../setup/findings.js';
import { agentsInUse } from '../setup/parts.js';
import { untilWhen } from '../text/agent.js';
import { forkNotices } from '../text/forks.js';

interface Finding {
  readonly name: string;
  readonly status: 'ok' | 'skipped' | 'warning' | 'failed';
  readonly detail: string;
  readonly hint?: string;
}

/** Returns what it found, nothing if it does not apply, or '' if it has added its own findings. It fails by throwing. */
type Check = () => string | undefined | Promise<string | undefined>;

export async function doctor(invocation: Call<'doctor'>): Promise<void> {
  const findings: Finding[] = [];
  async function check(name: string, run: Check, whenSkipped = 'not needed'): Promise<boolean> {
    try {
      const detail = await run();
      if (detail !== '') findings.push({ name, status: detail ? 'ok' : 'skipped', detail: detail ?? whenSkipped });
      return true;
    } catch (failure) {
      const { message, remedy } = asTvaultError(failure);
      findings.push({ name, status: 'failed', detail: message, hint: invocation.hintOf(remedy) });
      return false;
    }
  }

  const { folder } = invocation;
  const access = new Access(invocation);
  const passphraseFile = invocation.setting('passphrase-file');
  if ((await check('install', checkInstall)) && !isWindows) await check('self-test', () => runSelfTest(findings));
  await check('passphrase file', () => passphraseFile && requirePrivate(passphraseFile, '600'), 'none is set');
  if (
    await check(
      'vault',
      () => `${counted(catalogOf(invocation).projectNames().length, 'project')} in ${vaultPath(folder)}`,
    )
  ) {
    await check('folder mode', () => requirePrivate(folder, '700'));
    await check('file mode', () => requirePrivate(vaultPath(folder), '600'));
    await check(
      'project',
      () => `${invocation.project}, ${counted(itemsOf(catalogOf(invocation), invocation.project).size, 'secret')}`,
    );
    await check(
      'mcp policy',
      () => readPolicy(folder).then((policy) => (policy.is_default ? undefined : `valid, ${policy.access_mode}`)),
      'none, so MCP clients get no secrets; see `tvault mcp init`',
    );
    for (const name of isWindows ? [] : agentsInUse())
      await check(name, async () => {
        const { hint, ...finding } = findingFor(invocation, name, !(await agentState(folder)).agent);
        findings.push({ name, ...finding, hint: hint && invocation.pasteable(hint) });
        return '';
      });
    await check('audit log', () => `can be written, ${Math.ceil(checkLog(folder) / 1024)} KiB`);
    await check('identities', () => checkIdentities(invocation, findings), 'there is no identity file');
    for (const path of olderCopiesIn(folder)) {
      const detail = 'it is the vault from before format 2, with the values and the passphrase of that time';
      findings.push({
        name: 'old copy',
        status: 'warning',
        detail,
        hint: `Once you will not go back: rm ${shellQuoted(path)}`,
      });
    }
    await check('fork', async () => {
      for (const { detail, hint } of await forkNotices(folder))
        findings.push({ name: 'fork', status: 'failed', detail, hint: invocation.pasteable(hint) });
      return '';
    });
    await check('agent', () => checkAgent(folder), 'not running');
    await check(
      'values',
      () => checkValues(invocation, access),
      'no passphrase is at hand; set TVAULT_PASSPHRASE_FILE to check them',
    );
    await check('settings', () => checkSettings(invocation, findings, access), 'the vault is locked');
    if (invocation.has('sources'))
      await check('sources', () => checkSources(invocation, check), 'there is no reference');
  }

  const ok = findings.every(({ status }) => status !== 'failed');
  const paint = await painter(1);
  const marks = {
    ok: paint('green', 'ok  '),
    skipped: paint('dim', 'skip'),
    warning: paint('yellow', 'warn'),
    failed: paint('red', 'FAIL'),
  };
  invocation.show({ ok, checks: findings }, () =>
    asLines(
      findings.flatMap(({ name, status, detail, hint }) => [
        `${marks[status]}  ${name.padEnd(20)} ${printable(detail)}`,
        ...(hint ? [`${'next:'.padStart(26)} ${printable(hint)}`] : []),
      ]),
    ),
  );
  if (!ok) process.exitCode = 1;
  exitSoon();
}

async function checkInstall(): Promise<string> {
  const { deriveKey } = await import('../../vault/derive.js');
  await deriveKey('', { algorithm: 'argon2id', memory_kib: 8, passes: 1, lanes: 1, salt: 'A'.repeat(22) });
  if (!isWindows) for (const fd of Object.values(openPipe())) closeSync(fd);
  const shell = isWindows ? '' : `, sh is ${existingRealPaths(['/private/var/select/sh', '/bin/sh'])[0]}`;
  return `tvault ${version} (${BUILD}), Node ${process.versions.node} on ${type()} ${release()} ${process.arch}${shell}; native addons load`;
}

async function runSelfTest(findings: Finding[]): Promise<string> {
  const statuses = { passed: 'ok', failed: 'failed', unfinished: 'warning' } as const;
  const hints = {
    passed: undefined,
    failed: 'This is a bug in tvault. Report it with this output, which holds no value.',
    unfinished: 'If the machine is not busy, report this output, which holds no value.',
  };
  for (const { name, outcome, detail } of await selfTest())
    findings.push({ name: `self-test ${name}`, status: statuses[outcome], detail, hint: hints[outcome] });
  return '';
}

async function checkIdentities(invocation: Invocation, findings: Finding[]): Promise<string | undefined> {
  const files = await (await import('../../operations/transfer/identities.js')).listIdentities(invocation.folder);
  if (files.length === 0) return undefined;
  const detail = `any program of yours can read these private keys: ${files.map(({ name }) => name).join(', ')}`;
  findings.push({ name: 'identities', status: 'warning', detail, hint: invocation.pasteable('tvault identity move') });
  return '';
}

async function checkAgent(folder: string): Promise<string | undefined> {
  const { agent, obstacle } = await agentState(folder);
  if (obstacle?.code === 'agent_unreachable') throw obstacle;
  return agent && `unlocked ${untilWhen(agent)}`;
}

async function checkSettings(invocation: Invocation, findings: Finding[], access: Access): Promise<string | undefined> {
  if (await access.isLocked()) return undefined;
  const found = await access.perform('review', { everywhere: invocation.projectFlag === undefined });
  for (const { project, names } of found) {
    findings.push({
      name: 'settings',
      status: 'warning',
      detail: `stored as secrets in project ${project}, but they look like settings: ${names.join(', ')}`,
      hint: invocation.pasteable(`tvault edit ${names.join(' ')} --plain --project ${project}`),
    });
  }
  return found.length > 0 ? '' : 'no secret looks like a setting';
}

function requirePrivate(path: string, mode: string): string | undefined {
  if (isWindows) return undefined;
  if ((statSync(path).mode & 0o077) === 0) return `only you can read ${path}`;
  throw errors.failed(`Others have access to ${path}.`, `chmod ${mode} ${shellWord(path)}`);
}

async function checkValues(invocation: Invocation, access: Access): Promise<string | undefined> {
  if (suppliedPassphrase(invocation) === undefined) return undefined;
  await access.perform('verify', {});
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
