import { errors } from '../../../errors.js';
import type { Plan } from '../../../operations/items/protecting.js';
import { checkName } from '../../../operations/items/validate.js';
import { Access } from '../../access.js';
import { requireConsent } from '../../input/consent.js';
import type { Call } from '../../invocation.js';
import { wrap } from '../../manual/help-text.js';
import { withRootsPinned } from '../../options/hosts.js';
import { asLines, counted, isTerminal, print, printable, printJson } from '../../output.js';
import { projectTitle } from '../../text/project.js';

export async function protect(invocation: Call<'protect'>): Promise<void> {
  const input = { names: invocation.args.map(checkName), hosts: invocation.givenList('host') };
  if (input.hosts && input.names.length === 0)
    throw errors.usage('--host needs the names of the secrets that may go there.', 'tvault protect NAME --host HOST');
  const access = new Access(invocation);
  const plan = await access.perform('protect-dry-run', input);
  const count = counted(plan.protected.length, 'secret');
  const isActing = !invocation.has('dry-run') && plan.protected.length > 0;
  if (!invocation.json) print(asLines(linesOf(plan)));
  if (isActing && !invocation.has('yes'))
    await requireConsent(
      invocation,
      `Broker ${count} in ${projectTitle(invocation)}? Undoing that takes the passphrase.`,
    );
  const pinned = isActing
    ? plan.protected.flatMap(({ hosts }) => hosts!.map((host) => [host, withRootsPinned(host)] as const))
    : [];
  if (isActing) await access.perform('protect', { ...input, pinned, agreed: JSON.stringify(plan.protected) });
  // A script that names a secret must not go on as if it were safe.
  if (input.names.length > 0 && plan.left.some(({ code }) => code !== 'already_brokered')) process.exitCode = 1;
  if (invocation.json) return printJson({ project: invocation.project, dry_run: invocation.has('dry-run'), ...plan });
  invocation.note(
    isActing
      ? `Brokered ${count}. Under \`tvault run\`, a command now gets a handle for each.`
      : plan.protected.length > 0
        ? 'Dry run: nothing was changed.'
        : 'There is nothing to protect.',
  );
  if (plan.left.some(({ code }) => code === 'needs_host'))
    invocation.note('Commands still get the values that were left. To broker one: tvault protect NAME --host HOST');
}

function linesOf(plan: Plan): string[] {
  const width = isTerminal(1) ? (process.stdout.columns || 80) - 2 : 10_000;
  const indented = (text: string): string[] => wrap(printable(text), width).map((line) => `  ${line}`);
  const reasons = Map.groupBy(plan.left, ({ reason }) => reason);
  return [
    ...plan.protected.flatMap(({ name, service, hosts, places, ask }) => [
      `${name}${service ? ` (${service})` : ''}`,
      ...indented(`goes only to ${hosts!.join(', ')}${places ? `, also in ${places.join(' or ')}` : ''}`),
      ...(ask
        ? indented(
            `asks you before a request that could make another key (${counted(ask.length, 'rule')}, which --json lists)`,
          )
        : []),
    ]),
    ...[...reasons].flatMap(([reason, left]) => [
      ...wrap(printable(`Left, since ${reason}:`), width),
      ...indented(left.map(({ name }) => name).join(', ')),
    ]),
  ];
}
