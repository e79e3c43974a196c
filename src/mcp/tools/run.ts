import { array, boolean, number, string } from 'zod';
import { errors } from '../../errors.js';
import { runCaptured } from '../../run/captured.js';
import { KEPT_BYTES } from '../../run/output/excerpt.js';
import { carryOut } from '../../runtime/index.js';
import { planRun } from '../../runtime/plan.js';
import { callerEnvironment } from '../../system/launch.js';
import { requireUnix } from '../../system/platform.js';
import { startedAnywhere } from '../paths.js';
import { brokerSettingsUnder, selecting, tool } from '../tool.js';

const inherited = callerEnvironment();

export const RUN_TOOL = tool({
  name: 'vault_run_with_secrets',
  description: `Run shell text with secrets as environment variables; {{vault:NAME}} works bare or in double quotes. Output is redacted, then cut to ${(2 * KEPT_BYTES) / 1024} KiB a stream. What it leaves running is ended.`,
  right: 'exec',
  input: {
    command: string(),
    secrets: array(string()).describe('Default: the placeholders, else all').optional(),
    prefix: string().optional(),
    files: array(string()).describe('Credential files').optional(),
    timeout_seconds: number().min(0.001).max(3600).describe('Default 300').optional(),
    cwd: string().optional(),
  },
  output: {
    exit_code: number(),
    stdout: string(),
    stderr: string(),
    timed_out: boolean(),
    truncated: boolean(),
    note: string().optional(),
  },
  async act(
    { command, secrets, prefix, files, timeout_seconds = 300, cwd },
    { setup, perform, paths, signal, startBroker, project },
  ) {
    requireUnix('Running a command over MCP');
    if (command.trim() === '' || command.includes('\0'))
      throw errors.usage('The command is empty, or is not text.', 'Give shell text.');
    const { policy } = setup;
    const folder = cwd ? (await paths()).folder(cwd) : startedAnywhere() ? (await paths()).start : undefined;
    const mode = policy.sandbox ?? 'host';
    // The whole root, so that its repository is there, and guarded, from any folder below.
    const mounts = mode === 'bwrap' && folder ? (await paths()).rootsOver(folder).map((root) => `${root}:rw`) : [];
    const plan = await planRun({
      command,
      folder: setup.folder,
      project,
      policy,
      ...selecting(secrets),
      selectsNothing: secrets !== undefined,
      prefix: prefix === undefined ? [] : [prefix],
      files,
      alsoHidden: setup.alsoHidden(),
      inherited,
      process: { descriptors: [], cwd: folder },
      broker: brokerSettingsUnder(policy, mode === 'bwrap'),
      sandbox: { mode, target: '', mounts, concealed: mode === 'host' ? [] : setup.concealed() },
    });
    const notes = [...plan.warnings];
    const result = await carryOut(plan, {
      grant: (request) => perform('run', request),
      startBroker,
      warn: (text) => void notes.push(text),
      notify({ filesLeftOut, isEmpty, withheld, withheldLogins }) {
        const names = [...withheld, ...withheldLogins];
        for (const { name, reason } of filesLeftOut) notes.push(`Left out the file ${name}: ${reason}.`);
        if (isEmpty) notes.push(`No secret was injected, since project ${project} has none for you.`);
        if (names.length > 0) notes.push(`Withheld from the command: ${names.join(', ')}.`);
      },
      start: (provided, hidden) => runCaptured(provided, hidden, timeout_seconds * 1000, signal),
    });
    return { ...result, ending: undefined, note: notes.join(' ') || undefined };
  },
});
