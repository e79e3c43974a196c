// The commands as they are inside a coding agent's sandbox, where there is no vault.
import { setTimeout as sleep } from 'node:timers/promises';
import { connectToRun, contextInside } from '../../client/inside.js';
import { errors } from '../../errors.js';
import type { RunningBroker } from '../../runtime/broker-order.js';
import type { Offered } from '../../web/links.js';
import { useCatalog } from '../caller.js';
import type { Invocation } from '../invocation.js';
import { askingOf, lifeOf } from '../options/link-address.js';
import { asLines, counted, note } from '../output.js';
import { announceLink } from '../text/link.js';

const AS_OUTSIDE = ['help', 'docs', 'completion', 'hook', 'run'];
const FROM_THE_CATALOG = ['list', 'search', 'check'];
const POLL_MS = 300;

/** False if the command goes on as it does outside. */
export async function answerInside(name: string, invocation: Invocation): Promise<boolean> {
  if (name === 'request') await (invocation.has('allow-host') ? askForHost : askForSecrets)(invocation);
  else if (name === 'status') await status(invocation);
  else if (FROM_THE_CATALOG.includes(name))
    useCatalog((await contextInside(invocation.project, { forUse: false })).contents);
  else if (!AS_OUTSIDE.includes(name))
    throw errors.denied(
      `This is a sandbox, where \`tvault ${name}\` does not work: it has only status, list, search, check, run, request, help and docs.`,
      'Ask your human to do it outside.',
    );
  return name === 'request' || name === 'status';
}

async function status(invocation: Invocation): Promise<void> {
  const { project } = invocation;
  const secrets = (await contextInside(project, { forUse: false })).contents.items(project).size;
  invocation.show({ project, secrets, locked: false, sandbox: true }, () =>
    asLines([`Project   ${project} (${counted(secrets, 'secret')} in this sandbox)`]),
  );
}

async function askForSecrets(invocation: Invocation): Promise<void> {
  const ask = connectToRun();
  const link = await ask({ type: 'request', asking: askingOf(invocation), lifeMs: lifeOf(invocation) });
  announceLink(invocation, link as Omit<Offered, 'stored'>);
  const names = (await ask({ type: 'wait' })) as string[];
  const sentence = `Stored ${names.join(', ')}. Use it with: tvault run --only ${names.join()} -- COMMAND`;
  invocation.confirm({ stored: names, project: invocation.project }, sentence);
}

async function askForHost(invocation: Invocation): Promise<void> {
  if (invocation.args.length > 0) throw errors.usage('--allow-host goes with no name.', 'Ask for one after the other.');
  const [ask, host] = [connectToRun(), invocation.list('allow-host')];
  const deadline = Date.now() + lifeOf(invocation);
  for (const each of host) {
    for (let isTold = false; ; isTold = true) {
      const refusal = (await ask({ type: 'host', host: each })) as Awaited<ReturnType<RunningBroker['askForHost']>>;
      if (!refusal) break;
      if (!refusal.approval)
        throw errors.denied(`${refusal.message}${isTold ? ' The approval was refused.' : ''}`, refusal.hint);
      if (Date.now() > deadline) throw errors.approval_required(refusal.message, refusal.hint);
      if (!isTold) note(`Waiting for a person. ${refusal.hint}`);
      await sleep(POLL_MS);
    }
  }
  invocation.confirm(
    { allowed: host },
    `This run may now reach ${host.join(', ')}.${/localhost|127\.0\.0\.1|::1/.test(host.join()) ? " For the host's loopback, start the client with NO_PROXY= no_proxy= before it." : ''}`,
  );
}
