import { errors } from '../../errors.js';
import { hasBrokenPlaceholder } from '../../formats/placeholders.js';
import { agentIn } from '../../integrations/recognize.js';
import type { Secret } from '../../redact/secret.js';
import { childEnvironment } from '../../run/environment.js';
import type { RunWishes } from '../../runtime/plan.js';
import { callerEnvironment, ignoredSignals } from '../../system/launch.js';
import { passphrasesToHide } from '../input/passphrase.js';
import type { Invocation } from '../invocation.js';
import { brokerSettingsOf } from './broker.js';
import { readingOf, selectorsOf } from './common.js';
import { sandboxOf } from './sandbox.js';

/** `keys` are those that opened a sealed file. */
export async function runWishesOf(
  invocation: Invocation,
  descriptors: number[],
  keys: readonly Secret[] = [],
): Promise<RunWishes> {
  const { args, folder } = invocation;
  const shellText = invocation.text('command');
  if ((shellText === undefined) === (args.length === 0))
    throw errors.usage('Give either a command, or shell text as one argument of -c.', 'tvault run -- COMMAND');
  const inherited = callerEnvironment();
  // So that a tvault inside the child works where this one did.
  if (invocation.setting('vault')) inherited.set('TVAULT_DIR', folder);
  if (invocation.scope || invocation.setting('project')) inherited.set('TVAULT_PROJECT', invocation.project);
  return {
    command: shellText ?? args,
    folder,
    project: invocation.has('sealed') ? undefined : invocation.project,
    ...selectorsOf(invocation),
    files: invocation.list('file'),
    sandbox: sandboxOf(invocation),
    broker: brokerSettingsOf(invocation),
    agent: agentIn(shellText ?? args),
    modelHosts: invocation.list('model-host'),
    settings: await settingsOf(invocation),
    templates: invocation.givenList('template')?.map((await import('../../runtime/templates.js')).readTemplate),
    allowedProjects: invocation.list('allow-project'),
    redact: !invocation.has('no-redact'),
    alsoHidden: [...keys, ...passphrasesToHide(invocation)],
    inherited,
    kept: invocation.list('keep-env'),
    cleanEnvironment: invocation.has('clean-env'),
    process: { descriptors, ignoredSignals: ignoredSignals() },
  };
}

async function settingsOf(invocation: Invocation): Promise<[string, string][]> {
  const files = invocation.list('env-file');
  if (files.length === 0) return [];
  const { readEnvFiles } = await import('../../formats/env-files.js');
  const { values } = readEnvFiles(files, {
    ...readingOf(invocation),
    // A committed file must not draw the caller's other variables into a clean environment or a sandbox.
    environment: new Map(childEnvironment(callerEnvironment(), [], true)),
    check(assignment, problems) {
      const { name, value } = assignment;
      if (!hasBrokenPlaceholder(value) && !value.includes('\0') && /^[\w.-]+$/.test(name)) return;
      const remedy = 'Write a reference as {{vault:NAME}}, ${tvault://NAME} or ${tvault://PROJECT/NAME}.';
      problems.add(assignment, { what: 'this variable or its reference is not well formed', remedy });
    },
  });
  return [...values].map(([name, { value }]) => [name, value]);
}
