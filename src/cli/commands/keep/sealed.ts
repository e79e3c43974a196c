import { errors, TvaultError } from '../../../errors.js';
import { checkRecipient } from '../../../formats/age.js';
import type { OutputFormat } from '../../../formats/format-names.js';
import { shellWord } from '../../../formats/quote.js';
import { STDIN } from '../../../formats/text.js';
import { requireProject } from '../../../operations/items/lookup.js';
import { exportValues } from '../../../operations/transfer/export.js';
import { keysInFiles } from '../../../operations/transfer/identities.js';
import { perform } from '../../access.js';
import { catalogOf } from '../../caller.js';
import { openSealed } from '../../input/sealed.js';
import type { Call } from '../../invocation.js';
import { selectorsOf } from '../../options/common.js';
import { contentToLose, outputFile, writeOutput } from '../../options/output-file.js';
import { asLines, counted, isTerminal, note, print, printable } from '../../output.js';

export async function share(invocation: Call<'projects share'>): Promise<void> {
  const { project } = invocation;
  const recipients = await perform(invocation, 'share', {
    recipient: checkRecipient(invocation.args[0]!),
    label: invocation.text('label'),
  });
  invocation.confirm(
    { project, recipients },
    `Project ${project} has ${counted(recipients.length, 'recipient')}. Next: tvault sync`,
  );
}

export async function unshare(invocation: Call<'projects unshare'>): Promise<void> {
  const { project } = invocation;
  const recipients = await perform(invocation, 'unshare', { recipient: invocation.args[0]! });
  invocation.confirm(
    { project, recipients },
    'Removed. They can still read the files sealed so far, so replace those secrets, then sync or seal again.',
  );
}

export function recipients(invocation: Call<'projects recipients'>): void {
  const { recipients: found = [], labels = {} } = requireProject(catalogOf(invocation), invocation.project);
  invocation.show(found, () => asLines(found.map((each) => printable(`${each}  ${labels[each] ?? ''}`.trimEnd()))));
}

export async function seal(invocation: Call<'seal'>): Promise<void> {
  const path = outputFile(invocation);
  const content = contentToLose(invocation, path);
  if (content && !/^\s*(?:-----BEGIN AGE ENCRYPTED FILE|age-encryption\.org)/.test(content.toString()))
    throw errors.exists(
      `${path} is not a sealed file, and what it holds would be lost.`,
      'Give another path, or add --force.',
    );
  const replaced = content && {
    path: path!,
    content: content.toString('base64'),
    keys: keysInFiles(invocation.folder),
  };
  const input = { ...selectorsOf(invocation), recipients: invocation.list('recipient').map(checkRecipient), replaced };
  const { sealed, recipients: to, names, left_out, local } = await perform(invocation, 'seal', input);
  if (left_out.length > 0)
    note(`tvault: left out ${left_out.join(', ')}, since a sealed file cannot set what runs code.`);
  if (local.length > 0)
    note(`tvault: left out ${local.join(', ')}, being your own. \`tvault edit NAME --shared\` changes that.`);
  const summary = { names, count: names.length, recipients: to, left_out: [...left_out, ...local] };
  if (path === undefined) return invocation.show({ ...summary, sealed }, () => sealed);
  writeOutput(path, sealed);
  invocation.confirm(
    { ...summary, path },
    `Sealed ${counted(names.length, 'value')} to ${counted(to.length, 'recipient')} in ${path}.`,
  );
}

export async function open(invocation: Call<'open'>): Promise<void> {
  const path = invocation.text('input') ?? STDIN;
  if (path === STDIN && isTerminal(0)) throw errors.usage('No sealed file was given.', 'tvault open -i FILE');
  const format = (invocation.text('format') ?? (invocation.json ? 'json' : 'dotenv')) as OutputFormat;
  const { context } = await openSealed(invocation, path, { isShown: true });
  try {
    print(exportValues(context, { ...selectorsOf(invocation), format }).finish().text);
  } catch (error) {
    if (!(error instanceof TvaultError && error.code === 'denied')) throw error;
    throw new TvaultError(
      error.code,
      error.message,
      `Choose the others with --only, or: tvault run --sealed ${shellWord(path)}${invocation.has('identity') ? ` --identity ${invocation.text('identity')}` : ''} -- COMMAND`,
    );
  }
}
