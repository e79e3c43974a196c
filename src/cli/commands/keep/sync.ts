import { appendFileSync, chmodSync, realpathSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { errors } from '../../../errors.js';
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
import { noteSynced, TEAM_FILE, teamFileAbove, teamOf } from '../../synced.js';

export async function sync(invocation: Call<'sync'>): Promise<void> {
  const path = resolve(invocation.args[0] ?? teamFileAbove(process.cwd()) ?? TEAM_FILE);
  const shown = relative(process.cwd(), path);
  const text = textAt(path);
  const named = text === undefined ? undefined : parseTeamFile(text, shown).project;
  const project = named === undefined ? invocation.project : projectFor(invocation, path, named);
  const access = new Access(invocation);
  const isNew = !catalogOf(invocation).team(project);
  const recipient = isNew
    ? await ownRecipient(invocation, (identities) => access.perform('identity-new', { identities }))
    : '';
  const self = { recipient, label: userInfo().username };
  const input = { path: shown, text, self, ours: invocation.list('ours'), theirs: invocation.list('theirs') };

  const isDry = invocation.has('dry-run');
  const mayAsk = !invocation.has('yes') && !invocation.json && canPrompt();
  const isJoining = isNew && text !== undefined;
  const plan = isDry || mayAsk || isJoining ? await access.perform('sync-dry-run', input, project) : undefined;
  // What is sent for the first time cannot be taken back, and a deletion reaches everybody.
  const isWeighty =
    !!plan && (plan.joined || [plan.to_file.added, plan.to_file.deleted, plan.loosened].flat().length > 0);
  // Anybody can make a file for a recipient, so joining one sends nothing unasked, even in a script.
  const sendsToStrangers = isJoining && Object.values(plan!.to_file).flat().length > 0 && !invocation.has('yes');
  const isAsked = !isDry && !!plan && ((mayAsk && isWeighty) || sendsToStrangers);
  if (isAsked && !invocation.json) print(asLines(linesOf(plan)));
  if (isAsked) await requireConsent(invocation, `Sync project ${project} with ${shown}?`);
  const { text: next, ...synced } = isDry ? plan! : await access.perform('sync', input, project);

  const isChanged = synced.file_changed;
  if (!isDry) {
    if (isChanged) replaceText(path, text, next);
    if (text === undefined) prepareForGit(path);
    noteSynced(invocation.folder, project, path, named ?? project, [text ?? '', next]);
    const root = realpathSync(dirname(path));
    if (synced.joined && basename(path) === TEAM_FILE && !readChoices(invocation.folder).folders[root])
      await chooseProject(invocation.folder, project, root);
  }
  if (invocation.json) return printJson({ project, file: path, dry_run: isDry, ...synced });
  if (!isAsked) print(asLines(linesOf(synced)));
  const commit = isChanged ? ` Commit ${shown}${text === undefined ? ' and .gitattributes' : ''}.` : '';
  invocation.note(isDry ? 'Dry run: nothing was changed.' : `Project ${project} and ${shown} are in sync.${commit}`);
}

/** The file names its project, unless the current one has joined that team under another name. */
function projectFor({ folder, project, projectFlag }: Call<'sync'>, path: string, named: string): string {
  const team = teamOf(folder, project, path);
  if (team === named) return project;
  if (projectFlag !== undefined && projectFlag !== named && teamOf(folder, named, path) === named)
    throw errors.usage(
      `${basename(path)} is the file of project ${named}, and not of ${project}.`,
      `Name that project's own file: tvault sync FILE`,
    );
  const bound = readChoices(folder).folders[realpathSync(dirname(path))];
  if (projectFlag === undefined && team !== undefined && bound === project)
    throw errors.denied(
      `${basename(path)} was the file of project ${team}, and now names ${named}. Nothing was synced.`,
      'Find out who replaced it, with `git log -p`. If that is right, name the project with --project.',
    );
  return projectFlag ?? named;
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
  loosened,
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
    ...line('Looser rules', loosened),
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
