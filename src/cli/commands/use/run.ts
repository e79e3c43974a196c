import { asTvaultError, errnoOf, errors, ledBy, reasonOf, tvault } from '../../../errors.js';
import type { Secret } from '../../../redact/secret.js';
import { isInsideSandbox } from '../../../run/environment.js';
import { type Outcome, runCommand } from '../../../run/index.js';
import { alteredNotice } from '../../../run/output/redacted-output.js';
import { carryOut, type RunNotices, type RunServices } from '../../../runtime/index.js';
import { planRun } from '../../../runtime/plan.js';
import { inheritedDescriptors, requireTextArguments } from '../../../system/launch.js';
import { dieBy, exitNow, shieldMemory } from '../../../system/process.js';
import { hasVault } from '../../../vault/folder.js';
import { Access } from '../../access.js';
import type { GuestService } from '../../guest-service.js';
import type { Call, Invocation } from '../../invocation.js';
import { runWishesOf } from '../../options/run.js';
import { isTerminal, note } from '../../output.js';
import { TEAM_FILE, teamFileAbove, teamNotice } from '../../synced.js';
import { explainRun } from '../../text/run.js';

export async function run(invocation: Call<'run'>): Promise<void> {
  requireTextArguments();
  // Before Node opens any more of its own.
  const descriptors = inheritedDescriptors();
  const isInside = isInsideSandbox();
  const { keys, access, ...source } = await (
    isInside ? insideSource : invocation.has('sealed') ? sealedSource : vaultSource
  )(invocation);
  const wishes = await runWishesOf(invocation, descriptors, keys);
  // There, the outer run's broker sees to the model.
  const plan = await planRun(isInside ? { ...wishes, agent: undefined } : wishes);
  let service: Promise<GuestService> | undefined;
  const serveGuest: RunServices<Outcome>['serveGuest'] = (client, grant, broker) => {
    client.on('error', () => undefined);
    service ??= import('../../guest-service.js').then(
      ({ GuestService }) => new GuestService(invocation, plan, grant, broker, access),
    );
    void service.then((each) => each.serve(client));
  };
  const warn = (text: string): void => note(`tvault: ${text}`);
  plan.warnings.forEach(warn);
  const notify = (notices: RunNotices): void => explainRun(invocation, notices);
  endLikeChild(await carryOut(plan, { ...source, notify, warn, serveGuest, start: runCommand }));
}

type Source = Pick<RunServices<unknown>, 'grant' | 'startBroker'> & {
  readonly keys?: Secret[];
  readonly access?: Access;
};

function vaultSource(invocation: Invocation): Source {
  if (!hasVault(invocation.folder) && teamFileAbove(process.cwd()))
    throw errors.no_vault(
      `This project's secrets are in ${TEAM_FILE}. To join its team, make a vault, send a teammate the recipient that it prints, and run \`tvault sync\`.`,
      process.env.TVAULT_IDENTITY_KEY ? ledBy('In CI', tvault`run --sealed ${TEAM_FILE} -- COMMAND`) : tvault`init`,
    );
  const notice = teamNotice(invocation.folder, invocation.project);
  if (notice && !invocation.json) invocation.note(`tvault: ${notice}`);
  const access = new Access(invocation, shieldMemory);
  return { grant: (request) => access.perform('run', request), startBroker: access.startBroker, access };
}

async function insideSource(invocation: Invocation): Promise<Source> {
  const [{ contextInside }, { grantToChild }] = await Promise.all([
    import('../../../client/inside.js'),
    import('../../../operations/use/grant.js'),
  ]);
  const context = await contextInside(invocation.project, { forUse: true });
  return {
    grant(request) {
      try {
        return grantToChild(context, request).finish();
      } catch (failure) {
        const { message, subject } = asTvaultError(failure);
        if (!subject.isUnknown) throw failure;
        throw errors.not_found(
          `${message} A sandbox has only what it was given.`,
          ledBy('To have a person enter it', tvault`request ${subject.names![0]!}`),
        );
      }
    },
    startBroker: () =>
      Promise.reject(
        errors.denied("A sandbox has its run's broker, and can start no other.", 'Leave out the options about hosts.'),
      ),
  };
}

async function sealedSource(invocation: Invocation): Promise<Source> {
  if (invocation.scope) throw errors.usage('--scope and --sealed exclude each other.', 'Leave one of them out.');
  shieldMemory();
  const { sealedInput } = await import('../../input/sealed.js');
  const { kept, open } = sealedInput(invocation, invocation.text('sealed')!);
  if (kept) {
    const access = new Access(invocation);
    return {
      grant: (request) => access.perform('run-sealed', { ...request, ...kept }),
      startBroker: access.startBroker,
    };
  }
  const { grantToChild } = await import('../../../operations/use/grant.js');
  const { context, keys } = await open();
  return {
    grant: (request) => grantToChild(context, request).finish(),
    startBroker: async (order, custody) => (await import('../../../runtime/hosting.js')).hostBroker(order, custody),
    keys,
  };
}

function endLikeChild({ ending, outputs }: Outcome): void {
  const redirected = outputs.filter(({ fd }) => !isTerminal(fd));
  const succeeded = 'status' in ending && ending.status === 0;

  const { failure } =
    redirected.find((output) => output.failure && !['EPIPE', 'ECONNRESET'].includes(errnoOf(output.failure)!)) ?? {};
  if (failure)
    throw errors.failed(`Cannot write the command's output: ${reasonOf(failure)}.`, 'Check where it is redirected.');

  const spoiled = redirected.find(({ redactor }) => redactor?.binary && redactor.hidden.size > 0)?.redactor;
  if (spoiled && succeeded) {
    throw errors.binary_altered(
      `Redaction replaced ${[...spoiled.hidden].join(', ')} in binary output, so that output is not what the command wrote.`,
      'Have the command write the file itself, or add --no-redact.',
    );
  }
  const hidden = redirected.find(({ fd }) => fd === 1)?.redactor?.hidden;
  // A program that reads stderr may be an AI agent, which should not be taught the way round.
  if (hidden?.size) note(`${alteredNotice(hidden)}${isTerminal(2) ? '; --no-redact leaves it as it is' : ''}.`);

  if ('status' in ending) exitNow(ending.status);
  else dieBy(ending.signal);
}
