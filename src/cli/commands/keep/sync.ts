import { appendFileSync, chmodSync, realpathSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { replaceText, textAt } from '../../../formats/settings-file.js';
import { parseTeamFile } from '../../../formats/team-file.js';
import { chooseProject } from '../../../operations/projects/choose-project.js';
import { readChoices } from '../../../operations/projects/current-project.js';
import type { Synced } from '../../../operations/team/index.js';
import { Access } from '../../access.js';
import { catalogOf } from '../../caller.js';
import { requireConsent } from '../../input/consent.js';
import { ownRecipient } from '../../input/own-recipient.js';
import { canPrompt } from '../../input/prompt.js';
import type { Call } from '../../invocation.js';
import { asLines, listed, print, printable, printJson } from '../../output.js';
import { isSyncedWith, noteSynced, TEAM_FILE, teamFileAbove } from '../../synced.js';

export async function sync(invocation: Call<'sync'>): Promise<void> {
  const path = resolve(invocation.args[0] ?? teamFileAbove(process.cwd()) ?? TEAM_FILE);
  const shown = relative(process.cwd(), path);
  const text = textAt(path);
  const named = text === undefined ? undefined : parseTeamFile(text, shown).project;
  // The file names its project, unless this folder's own has joined that team under another name.
  const project =
    invocation.projectFlag ??
    (named && !isSyncedWith(invocation.folder, invocation.project, path, named) ? named : invocation.project);
  const access = new Access(invocation);
  const isNew = !catalogOf(invocation).team(project);
  const recipient = isNew
    ? await ownRecipient(invocation, (identities) => access.perform('identity-new', { identities }))
    : '';
  const self = { recipient, label: userInfo().username };
  const input = { path: shown, text, self, ours: invocation.list('ours'), theirs: invocation.list('theirs') };

  const isDry = invocation.has('dry-run');
  const mayAsk = !invocation.has('yes') && !invocation.json && canPrompt();
  const plan = isDry || mayAsk ? await access.perform('sync-dry-run', input, project) : undefined;
  // What is sent for the first time cannot be taken back, and a deletion reaches everybody.
  const isAsked = !isDry && plan && (plan.joined || plan.to_file.added.length + plan.to_file.deleted.length > 0);
  if (isAsked) print(asLines(linesOf(plan)));
  if (isAsked) await requireConsent(invocation, `Sync project ${project} with ${shown}?`);
  const { text: next, ...synced } = isDry ? plan! : await access.perform('sync', input, project);

  const isChanged = next !== text?.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
  if (!isDry) {
    if (isChanged) replaceText(path, text, next);
    if (text === undefined) prepareForGit(path);
    noteSynced(invocation.folder, project, path, named ?? project, [text ?? '', next]);
    const root = realpathSync(dirname(path));
    if (synced.joined && basename(path) === TEAM_FILE && !readChoices(invocation.folder).folders[root])
      await chooseProject(invocation.folder, project, root);
  }
  if (invocation.json) return printJson({ project, file: path, dry_run: isDry, file_changed: isChanged, ...synced });
  if (!isAsked) print(asLines(linesOf(synced)));
  const commit = isChanged ? ` Commit ${shown}${text === undefined ? ' and .gitattributes' : ''}.` : '';
  invocation.note(isDry ? 'Dry run: nothing was changed.' : `Project ${project} and ${shown} are in sync.${commit}`);
}

/** git then joins two versions by keeping the lines of both, and the next sync sorts those out. */
function prepareForGit(path: string): void {
  chmodSync(path, 0o644);
  const attributes = join(dirname(path), '.gitattributes');
  const [before = '', line] = [textAt(attributes), `${basename(path).replaceAll(' ', '[[:space:]]')} merge=union\n`];
  if (!before.includes(line)) appendFileSync(attributes, `${/[^\n]$/.test(before) ? '\n' : ''}${line}`);
}

const REASONS = {
  local: 'your own (`tvault edit NAME --shared` changes that)',
  inherited: 'inherited',
  runs_code: 'able to make a program run code',
  login: 'from your own login',
};

function linesOf({
  to_vault,
  to_file,
  left_out,
  recipients,
  key_changed,
  known_to_removed,
}: Omit<Synced, 'text'>): string[] {
  const line = (heading: string, names: readonly string[]): string[] =>
    names.length > 0 ? [printable(`${heading}: ${listed(names, 100)}`)] : [];
  return [
    ...Object.entries(to_vault).flatMap(([move, names]) => line(`In your vault, ${move}`, names)),
    ...Object.entries(to_file).flatMap(([move, names]) => line(`In the file, ${move}`, names)),
    ...line('New recipients', recipients.added),
    ...line('Removed recipients', recipients.removed),
    ...(key_changed ? ['The file has a new key.'] : []),
    ...[...Map.groupBy(left_out, ({ reason }) => reason)].flatMap(([reason, left]) =>
      line(
        `Left out, being ${REASONS[reason]}`,
        left.map(({ name }) => name),
      ),
    ),
    ...known_to_removed.flatMap(({ label, names }) => line(`Replace these, which ${label} knew`, names)),
  ];
}
