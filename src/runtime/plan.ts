// What a run is to do, as plain data. A front end says what it was asked for, and all that follows from that is decided here.
import { errors, inShell } from '../errors.js';
import { PLACEHOLDER_START } from '../formats/placeholders.js';
import type { CodingAgent } from '../integrations/agent.js';
import type { Recognized } from '../integrations/recognize.js';
import { type Policy, policyDenies, simpleCommandWords } from '../operations/gate/policy.js';
import type { Selectors } from '../operations/items/selection.js';
import type { RunRequest } from '../operations/use/grant.js';
import type { Secret } from '../redact/secret.js';
import type { Command } from '../run/command.js';
import { INSIDE_RUN, UNDER_POLICY } from '../run/environment.js';
import type { ShellCommand } from '../run/shell-text.js';
import type { Sandbox } from '../sandbox/guest.js';
import { isWindows, requireUnix } from '../system/platform.js';
import { isScope } from '../vault/records.js';
import type { BrokerSettings } from './broker-order.js';
import type { Template } from './templates.js';

export interface RunWishes extends Selectors {
  /** A program with its arguments, or shell text. */
  readonly command: readonly string[] | string;
  readonly folder: string;
  /** Absent for a sealed file. */
  readonly project?: string;
  readonly policy?: Policy;
  /** Without selectors, it gets no item at all. */
  readonly selectsNothing?: boolean;
  readonly settings?: RunRequest['settings'];
  readonly templates?: readonly Template[];
  readonly allowedProjects?: readonly string[];
  readonly redact?: boolean;
  /** Passphrases and keys that the caller has. */
  readonly alsoHidden: readonly Secret[];
  /** The caller's variables, and the names of those that win over the vault's, even in a clean environment or a sandbox. */
  readonly inherited: ReadonlyMap<string, string>;
  readonly kept?: readonly string[];
  readonly cleanEnvironment?: boolean;
  readonly process: Pick<Command, 'descriptors' | 'ignoredSignals' | 'cwd'>;
  readonly broker: BrokerSettings;
  readonly sandbox: Sandbox;
  /** The command is a coding agent, or talks to a model at these hosts. */
  readonly agent?: Recognized;
  readonly modelHosts?: readonly string[];
}

export interface RunPlan extends RunWishes {
  /** It only ties entries of the audit log together, so it need not be secret. */
  readonly id: string;
  /** What to ask the vault for. */
  readonly request: RunRequest;
  /** What a tvault inside the command is told. */
  readonly ownVariables: readonly [string, string][];
  readonly codingAgent?: CodingAgent;
  /** About the shell text, and about a model that cannot be kept from values. */
  readonly warnings: readonly string[];
}

export async function planRun(wishes: RunWishes): Promise<RunPlan> {
  const { policy, only, prefix, stripPrefix, files, settings = [], allowedProjects = [], redact = true } = wishes;
  const { warnings, placeholders = wishes.selectsNothing ? [] : undefined, ...command } = await commandOf(wishes);
  const selectors = { only, prefix, stripPrefix, files, placeholders };
  const codingAgent = wishes.agent && (await import('../integrations/index.js')).AGENTS[wishes.agent.name];
  const whyUncovered = codingAgent && (isWindows ? 'the broker does not run on Windows' : codingAgent.whyUncovered);
  const hasModel = !!wishes.modelHosts?.length || (!!codingAgent && !whyUncovered);
  const argv = withExtraArgument(command.argv, codingAgent?.extraArgument, wishes.agent?.argumentsAt);
  const request = {
    ...command,
    ...selectors,
    argv,
    settings,
    inTemplates: wishes.templates?.flatMap(({ names }) => names),
    allowedProjects,
    redact,
    hasModel,
    mode: wishes.sandbox.mode,
  };
  const uncovered = whyUncovered
    ? `What ${codingAgent.title} sends to its model does not come through tvault, since ${whyUncovered}. The model can receive any value that is not brokered, whatever the screen shows: see \`tvault docs agents\`.`
    : [];
  const isInScope = isScope(wishes.project ?? '');
  const id = Math.floor(Math.random() * 16 ** 12)
    .toString(16)
    .padStart(12, '0');
  const ownVariables: [string, string][] = [[INSIDE_RUN, id]];
  // Neither a scope's command nor a model's may reach the rest of the vault by way of the unlock agent.
  if (policy || isInScope) ownVariables.push(['TVAULT_NO_AGENT', '1']);
  if (policy) ownVariables.push([UNDER_POLICY, wishes.folder]);
  return {
    ...wishes,
    id,
    cleanEnvironment: isInScope || wishes.cleanEnvironment,
    request,
    ownVariables,
    codingAgent,
    warnings: warnings.concat(uncovered),
  };
}

const withExtraArgument = (argv: readonly string[], extra?: string, at?: number): readonly string[] =>
  extra === undefined || at === undefined || argv.includes(extra) ? argv : argv.toSpliced(at, 0, extra);

async function commandOf({ command, policy }: RunWishes): Promise<ShellCommand> {
  if (typeof command === 'string' && !policy?.commands_allow) {
    requireUnix('Shell text, with -c,');
    return (await import('../run/shell-text.js')).shellCommand(command);
  }
  if ([command].flat().some((word) => PLACEHOLDER_START.test(word))) {
    if (policy)
      throw policyDenies(policy, 'placeholders, since commands run without a shell; name the secrets instead');
    const message = 'A placeholder works only in shell text: here it would put the value in an argument list.';
    throw errors.usage(message, inShell(`tvault run -c 'COMMAND "{{vault:NAME}}"'`));
  }
  const argv = typeof command === 'string' ? simpleCommandWords(policy!, command) : command;
  return { argv, program: argv[0]!, warnings: [] };
}
