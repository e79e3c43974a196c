import { lastUses } from '../../../audit/usage.js';
import { deletedIn, historyOf, itemsIn, type Query, summariesOf } from '../../../operations/items/catalog.js';
import type { Item, Kind } from '../../../vault/records.js';
import { catalogOf } from '../../caller.js';
import { secretsShownIn, teamFileChosen } from '../../input/team-file.js';
import type { Call, Invocation } from '../../invocation.js';
import { timeRangeOf } from '../../options/common.js';
import { asLines, localTime, painter, print, printJson, table } from '../../output.js';

export function list(invocation: Call<'list'>): Promise<void> {
  const teamFile = teamFileChosen(invocation);
  if (teamFile !== undefined) return listTeamFile(invocation, teamFile);
  const { project } = invocation;
  const contents = catalogOf(invocation);
  // A scope that has not started yet has what it will be given.
  const shown = (!contents.hasProject(project) && invocation.scope?.profile) || project;
  const secrets = invocation.has('deleted') ? deletedIn(contents, project) : itemsIn(contents, shown);
  return show(invocation, secrets, { prefix: invocation.text('prefix') }, 'FROM');
}

async function listTeamFile(invocation: Call<'list'>, path: string): Promise<void> {
  const secrets = secretsShownIn(path).filter(({ name }) => name.startsWith(invocation.text('prefix') ?? ''));
  const names = secrets.map(({ name }) => name);
  if (invocation.has('names-only')) return invocation.show(names, () => asLines(names));
  const rows = secrets.map(({ name, exposure, description }) => [
    name,
    ...[exposure, description].map((text) => (typeof text === 'string' ? text : '')),
  ]);
  await invocation.showTable(secrets, [['NAME', 'EXPOSURE', 'DESCRIPTION'], ...rows]);
}

export function search(invocation: Call<'search'>): Promise<void> {
  const query = {
    text: invocation.args[0],
    nameLike: invocation.text('name-like'),
    prefix: invocation.text('prefix'),
    ...timeRangeOf(invocation),
    minVersion: invocation.count('min-version'),
    limit: invocation.count('limit'),
  };
  return show(invocation, itemsIn(catalogOf(invocation), invocation.projectFlag), query, 'PROJECT');
}

export const showingHistory =
  (kind: Kind) =>
  async (invocation: Invocation): Promise<void> => {
    const versions = historyOf(catalogOf(invocation), invocation.project, invocation.args[0]!, kind);
    const rows = versions.map(({ version, exposure, updated_at, deleted_at }, index) => [
      String(version),
      exposure,
      localTime(updated_at, true),
      deleted_at ? `deleted ${localTime(deleted_at)}` : index === 0 ? 'current' : '',
    ]);
    await invocation.showTable(versions, [['VERSION', 'EXPOSURE', 'CHANGED', ''], ...rows]);
  };

async function show(
  invocation: Invocation,
  secrets: readonly Item[],
  query: Query,
  holderHeading: string,
): Promise<void> {
  const summaries = summariesOf(secrets, query);
  if (invocation.has('names-only')) {
    const names = [...new Set(summaries.map(({ name }) => name))];
    return invocation.show(names, () => asLines(names));
  }
  const last = lastUses(invocation.folder);
  const found = summaries.map((secret) => ({
    ...secret,
    last_used_at: last.get(`${secret.project}/${secret.name}`) ?? null,
  }));
  if (invocation.json) return printJson(found);
  if (found.length === 0) {
    const isEmpty = secrets.length === 0 && !invocation.has('deleted');
    return invocation.note(
      isEmpty
        ? `Project ${invocation.project} has no secrets. Add some with \`tvault set NAME\` or \`tvault import\`.`
        : 'No secret matches.',
    );
  }
  const showHolder = found.some(({ project }) => project !== invocation.project);
  const holder = (text: string): string[] => (showHolder ? [text] : []);
  const showSource = found.some(({ ref }) => ref);
  const source = (text = ''): string[] => (showSource ? [text] : []);
  const heading = [
    'NAME',
    ...holder(holderHeading),
    'EXPOSURE',
    invocation.has('deleted') ? 'DELETED' : 'CHANGED',
    'LAST USED',
    ...source('SOURCE'),
    'DESCRIPTION',
  ];
  const rows = found.map((secret) => [
    secret.name,
    ...holder(secret.project),
    secret.hosts
      ? `brokered to ${secret.hosts[0]}${secret.hosts.length > 1 ? ` +${secret.hosts.length - 1}` : ''}`
      : `${secret.exposure}${secret.local ? ', local' : ''}`,
    localTime(secret.deleted_at ?? secret.updated_at),
    secret.last_used_at ? localTime(secret.last_used_at) : 'never',
    ...source(secret.ref),
    secret.description,
  ]);
  print(table([heading, ...rows], await painter(1)));
}
