import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '../../../client/connection.js';
import type { Message } from '../../../daemon/protocol.js';
import { errors, TvaultError } from '../../../errors.js';
import { DAY_MS, parseDuration } from '../../../formats/time.js';
import type { Approval } from '../../../operations/gate/approvals.js';
import { Gate } from '../../../operations/gate/index.js';
import { followLog } from '../../../operations/gate/locked.js';
import { shieldMemory } from '../../../system/process.js';
import { requireVault } from '../../../vault/folder.js';
import { cliCaller, projectTitles } from '../../caller.js';
import { askPassphrase, suppliedPassphrase } from '../../input/passphrase.js';
import { askFreshYesNo, canPrompt, tell } from '../../input/prompt.js';
import { withSpinner } from '../../input/spinner.js';
import type { Call, Invocation } from '../../invocation.js';
import { asLines, localTime, note, print, printable } from '../../output.js';
import { lineOf } from '../../text/audit.js';

const POLL_MS = 200;
const NOTICING_MS = 10_000;

export async function approve(invocation: Call<'approve'>): Promise<void> {
  const [id] = invocation.args;
  requireVault(invocation.folder);
  if (id === undefined ? invocation.has('for') || invocation.has('refuse') : invocation.has('watch'))
    throw errors.usage('--for and --refuse go with an id, and --watch without one.', 'tvault approve');
  if (invocation.has('watch')) return watch(invocation);
  if (id === undefined) return list(invocation);
  const caller = cliCaller().name;
  if (invocation.has('refuse'))
    return invocation.confirm(await askAgent(invocation, { type: 'refuse', id, caller }), `Refused ${id}.`);

  const forMs = invocation.has('for') ? parseDuration(invocation.text('for')!, '--for') : undefined;
  if (forMs !== undefined && forMs > DAY_MS)
    throw errors.usage('An approval lasts at most a day.', 'For example: --for 1h');
  const approval = (await waiting(invocation)).find((each) => each.id === id);
  if (!approval)
    throw errors.not_found('No such approval waits. It may have expired, or its run may have ended.', 'tvault approve');
  // On the terminal itself, since whoever types the passphrase must see what it is for, wherever stderr goes.
  if (suppliedPassphrase(invocation) === undefined && canPrompt()) tell(asLines(describe(approval)));
  else if (!invocation.json) describe(approval).forEach(note);
  const passphrase = await passphraseOfPerson(invocation, 'Passphrase, to grant that: ');
  const granted = (await askAgent(invocation, { type: 'approve', id, passphrase, forMs, caller })) as Approval;
  const until = localTime(granted.expires_at);
  invocation.confirm(
    granted,
    `Granted ${id} ${approval.action === 'reach' ? 'for the rest of that run' : `${forMs === undefined ? 'for one use, ' : ''}until ${until}`}. The asker can try again.`,
  );
}

async function list(invocation: Invocation): Promise<void> {
  const approvals = await waiting(invocation);
  invocation.show(approvals, () => asLines(approvals.flatMap(describe)));
  if (invocation.json) return;
  invocation.note(approvals[0] ? `To grant one: tvault approve ${approvals[0].id}` : 'Nothing waits for approval.');
  for (const { id, what, expires_at } of await waiting(invocation, { areGranted: true }))
    invocation.note(
      printable(`Granted until ${localTime(expires_at)}: ${what[0]}. To end that: tvault approve ${id} --refuse`),
    );
}

async function watch(invocation: Invocation): Promise<never> {
  const { folder } = invocation;
  const caller = cliCaller();
  if (!canPrompt()) throw errors.usage('--watch needs a terminal.', 'tvault approve');
  await askAgent(invocation, { type: 'approvals' });
  const passphrase = await passphraseOfPerson(invocation, 'Passphrase: ');
  await withSpinner('Unlocking', Gate.unlock(folder, passphrase, caller.name));
  note('Watching. Ctrl-C stops it.');
  const newEntries = followLog(folder, caller, {});
  const waitingNow = async (): Promise<Approval[]> => (await askAgent(invocation, { type: 'approvals' })) as Approval[];
  for (let changedAt = 0; ; await sleep(POLL_MS)) {
    for (const entry of newEntries()) print(lineOf(entry, projectTitles(invocation)));
    // A request is held for only a minute, so those come first.
    const mostUrgentOf = (all: Approval[]): Approval | undefined =>
      all.find(({ action }) => action === 'send') ?? all[0];
    const next = mostUrgentOf(await waitingNow());
    if (!next) continue;
    tell(asLines(describe(next)));
    const outdated = new AbortController();
    const timer = setInterval(() => {
      void waitingNow().then(
        (all) => mostUrgentOf(all)?.id === next.id || outdated.abort(),
        () => outdated.abort(),
      );
    }, POLL_MS);
    try {
      // The asker can withdraw one question and put another just as the person answers.
      const isGranted =
        (await askFreshYesNo('Grant it?', outdated.signal)) &&
        (Date.now() - changedAt > NOTICING_MS ||
          (await askFreshYesNo('The question changed a moment ago. Grant this one?', outdated.signal)));
      const decision = { id: next.id, caller: caller.name };
      await askAgent(
        invocation,
        isGranted ? { type: 'approve', passphrase, ...decision } : { type: 'refuse', ...decision },
      );
    } catch (error) {
      const isGone = error instanceof TvaultError && error.code === 'not_found';
      if (!isGone && !outdated.signal.aborted) throw error;
      changedAt = Date.now();
      note(`Left ${next.id} undecided here: it has ended, or another is more urgent.`);
    } finally {
      clearInterval(timer);
    }
  }
}

/** The asker chose much of this text, so none of it may act on the terminal or start a line. */
const describe = ({ id, asker, folder, project, action, what }: Approval): string[] =>
  [
    `${id}  ${action}, asked by ${asker.agent ?? asker.client ?? asker.front_end}${asker.run ? ` in run ${asker.run}` : ''}, in project ${project}, from ${folder}`,
    ...what.map((step) => `  ${step}.`),
  ].map(printable);

async function passphraseOfPerson(invocation: Invocation, question: string): Promise<string> {
  shieldMemory();
  const refusal = errors.passphrase_required(
    'Granting takes the passphrase itself.',
    'Run this command yourself in a terminal. An AI agent should ask its human to.',
  );
  return suppliedPassphrase(invocation) ?? askPassphrase(question, refusal, true);
}

async function waiting({ folder }: Invocation, { areGranted = false } = {}): Promise<Approval[]> {
  return ((await (await Connection.open(folder))?.ask({ type: 'approvals', areGranted })) ?? []) as Approval[];
}

async function askAgent({ folder }: Invocation, message: Message): Promise<unknown> {
  const agent = await Connection.open(folder);
  if (agent) return agent.ask(message);
  throw errors.locked('Approvals wait in the unlock agent, and none is running.', 'tvault unlock');
}
