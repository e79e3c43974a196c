// One run, for the command line and for MCP alike. plan.ts decides what to do, and `carryOut` below does it, from top to bottom.
// provide.ts sets up what a command needs besides variables: a broker, credential files and a sandbox.
// The front ends differ only in where the output goes, and in how they word the notices.
import type { Socket } from 'node:net';
import { asTvaultError, TvaultError } from '../errors.js';
import type { Grant, RunRequest } from '../operations/use/grant.js';
import { type Hidden, hidingAlso } from '../redact/hidden.js';
import type { Command, Ending } from '../run/command.js';
import { childEnvironment, INSIDE_RUN, isWithheld } from '../run/environment.js';
import { release, type RunningBroker, type StartBroker } from './broker-order.js';
import type { RunPlan } from './plan.js';
import { Provisions } from './provide.js';

export interface RunServices<Result> {
  readonly grant: (request: RunRequest & { run: string }) => Promise<Grant> | Grant;
  readonly startBroker: StartBroker;
  /** Called before the command starts. */
  readonly notify: (notices: RunNotices) => void;
  /** Called while it runs. */
  readonly warn: (text: string) => void;
  /** Answers a tvault inside a coding agent's sandbox. */
  readonly serveGuest?: (client: Socket, grant: Grant, broker: RunningBroker) => void;
  /** Starts the command, redacts its output, and resolves when it has ended. */
  readonly start: (command: Command, hidden: Hidden) => Promise<Result>;
}

/** Where the command does not get what its caller may expect. */
export interface RunNotices extends Pick<Grant, 'withheld' | 'unselected' | 'filesLeftOut' | 'isEmpty'> {
  /** The caller's variables that would open an outside vault. */
  readonly withheldLogins: readonly string[];
  /** The caller's variables that the vault's replace. */
  readonly replaced: readonly string[];
}

const AGENT_LOST =
  'The unlock agent has ended, so requests through the broker fail, and brokered values are no longer hidden in the output. Run `tvault unlock`, and start the command again.';

export async function carryOut<Result extends { readonly ending: Ending }>(
  plan: RunPlan,
  services: RunServices<Result>,
): Promise<Result> {
  // 1. The vault says what the command gets, and what to hide. If anything is missing, the run ends here.
  const grant = await services.grant({ ...plan.request, run: plan.id });
  try {
    return await runWith(grant, plan, services);
  } finally {
    release(grant);
  }
}

async function runWith<Result extends { readonly ending: Ending }>(
  grant: Grant,
  plan: RunPlan,
  services: RunServices<Result>,
): Promise<Result> {
  const { request, kept = [], cleanEnvironment = false } = plan;

  // 2. Its variables go over the caller's, but for those that the caller keeps.
  const logins =
    grant.references.length > 0
      ? (await import('./source-logins.js')).loginsAmong(plan.inherited, grant.references)
      : [];
  const withheldLogins = logins.flatMap(({ name }) => (kept.includes(name) ? [] : name));
  const inherited = new Map([...plan.inherited].filter(([name]) => !withheldLogins.includes(name)));
  const injected = [...grant.variables, ...[...inherited].filter(([name]) => kept.includes(name) && !isWithheld(name))];
  const environment = [...childEnvironment(inherited, injected, cleanEnvironment), ...plan.ownVariables];
  const unchanged = new Map(request.mode === 'host' ? childEnvironment(inherited, [], cleanEnvironment) : []);
  services.notify({
    ...grant,
    withheldLogins: request.mode === 'host' && !cleanEnvironment ? withheldLogins : [],
    replaced: environment.flatMap(([name, value]) =>
      name === INSIDE_RUN || (unchanged.get(name) ?? value) === value ? [] : name,
    ),
  });

  for (const text of grant.expired) services.warn(text);

  // 3. What the caller holds is hidden too, since the command could read it from this process or from a file.
  const hiddenLogins = logins.flatMap(({ name, value, isSecret }) =>
    isSecret ? { name, value, isGiven: kept.includes(name) } : [],
  );
  const alsoHidden = [...plan.alsoHidden, ...hiddenLogins];
  const hidden = hidingAlso(grant.hidden, request.redact ? alsoHidden : []);

  // 4. The command gets its broker, files and sandbox, and runs. All of that is cleared away on every way out.
  const notices: Promise<void>[] = [];
  let isWarned = false;
  function onAgentLost(): void {
    if (!isWarned) services.warn(AGENT_LOST);
    isWarned = true;
  }
  if (hidden.remote) hidden.remote.onLost = onAgentLost;
  const provisions = new Provisions(
    plan,
    grant,
    services.startBroker,
    {
      onLost: onAgentLost,
      onGuestCall: (client, broker) => services.serveGuest?.(client, grant, broker),
      onNotice: (text) => void notices.push(cleanOf(text, hidden).then(services.warn)),
    },
    alsoHidden,
  );
  try {
    const launch = await provisions.provide({ ...plan.process, argv: request.argv, environment }, injected);
    const result = await services.start(launch.command, hidden);
    launch.requireStarted?.('status' in result.ending ? result.ending.status : undefined);
    const hasFailed = 'status' in result.ending && result.ending.status !== 0;
    if (hasFailed && (await provisions.isBrokerUnused()) && notices.length === 0)
      services.warn(neverUsed(grant.handles.map(({ name }) => name)));
    const use = await provisions.modelUse();
    if (use?.hidden.length) services.warn(`kept ${use.hidden.join(', ')} from the model.`);
    if (use && !use.wasCalled && !request.argv.some(asksForHelp)) services.warn(noModelSeen(plan));
    return result;
  } catch (failure) {
    // An error may name the program, as after `tvault run -- $KEY`.
    const { code, message, remedy } = asTvaultError(failure);
    throw new TvaultError(code, await cleanOf(message, hidden), remedy);
  } finally {
    await provisions.clear();
    await Promise.all(notices);
  }
}

async function cleanOf(text: string, hidden: Hidden): Promise<string> {
  const { compileInSlices, redactText } = await import('../redact/index.js');
  return redactText(text, await compileInSlices(hidden));
}

const neverUsed = (names: readonly string[]): string =>
  `No request with ${names.length > 3 ? 'any of its handles' : names.join(' or ')} reached the broker. If the command failed for want of a key, it may have bypassed the broker: see \`tvault docs broker\`.`;

const asksForHelp = (word: string): boolean => /^(?:-h|-[vV]|--help|--version)$/.test(word);

const noModelSeen = ({ codingAgent }: RunPlan): string =>
  `No request to a model came through the broker. If ${codingAgent?.title ?? 'the command'} used a model, that got values as they are, whatever the screen showed. Name its host with --model-host HOST.`;
