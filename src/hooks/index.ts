// The front end that coding agents call round each use of a tool. It reads one event on stdin, and answers on stdout in that
// agent's own words: see integrations/. guards.ts decides what a tool may not do, and redacting.ts hides values in its output.
// A hook that fails lets the work go on, and says so.
import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { asTvaultError } from '../errors.js';
import { shellWord } from '../formats/quote.js';
import { readBytes, STDIN } from '../formats/text.js';
import type { Fields, HookEvent, Hooks } from '../integrations/agent.js';
import { isShellOutput, shellTrapFor } from '../integrations/claude.js';
import { AGENTS } from '../integrations/index.js';
import type { AgentName } from '../integrations/recognize.js';
import { writeAllSync } from '../system/blocking.js';
import { MAX_OUTPUT_BYTES, Redacting } from './redacting.js';

export async function answerEvent(agent: string, folder: string): Promise<void> {
  const { hooks } = AGENTS[agent as AgentName].setup!;
  const redacting = new Redacting(folder, agent);
  let event: HookEvent | undefined;
  let answer: object | undefined;
  try {
    event = hooks.read(JSON.parse(readBytes(STDIN, 'The event', MAX_OUTPUT_BYTES).toString()) as Fields);
    answer = event && (await answerTo(event, hooks, redacting));
    if (event?.phase === 'after') rmSync(toldPath(folder), { force: true });
  } catch (failure) {
    const { code, message, hint } = asTvaultError(failure);
    if (event?.phase === 'shell-failed') return void (process.exitCode = code === 'locked' ? 0 : 1);
    const isToTell = event?.phase !== 'before' && isNewIn(toldPath(folder), `${event?.session} ${code}`);
    answer = isToTell ? hooks.tell(`tvault is hiding nothing from the model. ${message} ${hint}`) : undefined;
  }
  if (answer) writeAllSync(1, `${JSON.stringify(answer)}\n`);
}

async function answerTo(event: HookEvent, hooks: Hooks, redacting: Redacting): Promise<object | undefined> {
  if (event.phase === 'session') return void installShellTrap();
  const stopped = join(redacting.folder, 'hooks-stopped');
  if (event.phase === 'prompt') return hasLine(stopped, event.session) ? hooks.holdBack : undefined;
  if (event.phase === 'shell-failed') {
    const path = (await import('../system/descriptors.js')).pathOfFile(1);
    return void (isShellOutput(path) && (await redacting.inFile(path)));
  }
  if (event.phase === 'before') {
    const reason = await (await import('./guards.js')).whyRefused(event, redacting);
    return reason === undefined ? undefined : hooks.refuse(`tvault: ${reason}`);
  }
  if (event.savedAt) await redacting.inFile(event.savedAt);
  const { clean, hidden } = await redacting.inJson(event.output);
  const warning = `The output of that tool holds ${hidden.join(', ')}, which tvault cannot hide there.`;
  if (hidden.length > 0 && event.phase === 'unchangeable' && hooks.holdBack) isNewIn(stopped, event.session);
  return hidden.length > 0 ? hooks.replace(clean, event, warning) : undefined;
}

/** Claude Code runs that file before each command. */
function installShellTrap(): void {
  const { CLAUDE_ENV_FILE, TVAULT_DIR } = process.env;
  const vault = TVAULT_DIR ? `TVAULT_DIR=${shellWord(TVAULT_DIR)} ` : '';
  const hook = `${vault}TVAULT_NODE=${shellWord(process.execPath)} ${shellWord(join(__dirname, '../bin/tvault'))} hook claude`;
  if (CLAUDE_ENV_FILE) appendFileSync(CLAUDE_ENV_FILE, shellTrapFor(hook));
}

/** It lists the sessions that have been told, until values are hidden again. */
const toldPath = (folder: string): string => join(folder, 'hooks-told');

const hasLine = (path: string, line: string): boolean =>
  existsSync(path) && readFileSync(path, 'utf8').split('\n').includes(line);

/** It adds the line. */
function isNewIn(path: string, line: string): boolean {
  try {
    if (hasLine(path, line)) return false;
    appendFileSync(path, `${line}\n`, { mode: 0o600 });
  } catch {
    // Better often than never.
  }
  return true;
}
