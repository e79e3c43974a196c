import type { Entry } from '../../../audit/log.js';
import { errors } from '../../../errors.js';
import { didYouMean } from '../../../names.js';
import { type Usage, usageOf } from '../../../operations/activity.js';
import { type AuditQuery, followLog, readLog } from '../../../operations/gate/locked.js';
import { requireVault } from '../../../vault/folder.js';
import { catalogOf, cliCaller, projectTitles } from '../../caller.js';
import type { Call, Invocation } from '../../invocation.js';
import { timeRangeOf } from '../../options/common.js';
import { asLines, counted, note, painter, print, printJson, table } from '../../output.js';
import { AUDIT_HEADING, lineOf, rowOf } from '../../text/audit.js';

const BARS = '▁▂▃▄▅▆▇█';
const BAR_WIDTH = 40;
const POLL_MS = 200;
/** The actions that are logged outside the gate's table. A refused MCP call has its tool's name. */
const OTHER_ACTIONS =
  'init unlock lock rotate recovery merge backup restore scope-create refresh model request echo send reach handle-new handle-revoke approve approval-refuse approval-withdraw'.split(
    ' ',
  );

export async function audit(invocation: Call<'audit'>): Promise<void> {
  requireVault(invocation.folder);
  const query = {
    ...timeRangeOf(invocation),
    action: invocation.text('action'),
    key: invocation.text('key'),
    project: invocation.projectFlag,
    run: invocation.text('run'),
  };
  if (invocation.has('follow')) return follow(invocation, query);
  const limit = invocation.count('limit') ?? (query.since === undefined ? 200 : Infinity);
  const entries: Entry[] = [];
  for (const entry of readLog(invocation.folder, cliCaller(), query)) if (entries.push(entry) > limit) break;
  const titleOf = projectTitles(invocation);
  const isCut = entries.splice(limit).length > 0;

  if (entries.length === 0) await requireKnownAction(query.action);
  if (invocation.json) printJson(entries);
  else if (entries.length === 0) note('No entry matches.');
  else
    await invocation.showTable(entries, [AUDIT_HEADING, ...entries.map((entry) => rowOf(entry, titleOf, query.key))]);
  if (isCut && !invocation.has('limit')) note(`These are the newest ${limit}. For more, add --since or --limit.`);
}

async function follow(invocation: Invocation, query: AuditQuery): Promise<never> {
  await requireKnownAction(query.action);
  const newEntries = followLog(invocation.folder, cliCaller(), query);
  const earlier = query.since === undefined ? [] : [...readLog(invocation.folder, cliCaller(), query)].reverse();
  if (!invocation.json) note('Following the audit log. Ctrl-C stops it.');
  for (let entries = earlier; ; entries = newEntries()) {
    for (const entry of entries)
      print(invocation.json ? `${JSON.stringify(entry)}\n` : lineOf(entry, projectTitles(invocation)));
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

async function requireKnownAction(action?: string): Promise<void> {
  if (action === undefined || action.startsWith('vault_')) return;
  const known = [...Object.keys((await import('../../../operations/gate/table.js')).OPERATIONS), ...OTHER_ACTIONS];
  if (known.includes(action)) return;
  throw errors.usage(
    `There is no such action.${didYouMean(action, known)}`,
    `The actions are: ${known.sort().join(', ')}.`,
  );
}

export async function usage(invocation: Call<'usage'>): Promise<void> {
  const days = invocation.count('days')!;
  if (days < 1 || days > 366) throw errors.usage('--days must be from 1 to 366.', 'tvault usage --days 30');
  const [name] = invocation.args;
  const secrets = usageOf(invocation.folder, catalogOf(invocation), invocation.project, days, name);
  if (invocation.json) return printJson(name === undefined ? secrets : secrets[0]);
  if (name !== undefined) return print(barChart(secrets[0]!));
  const rows = secrets.map((secret) => [secret.name, String(secret.total), sparkline(secret)]);
  print(table([['NAME', 'USES', `LAST ${counted(days, 'day').toUpperCase()}, TODAY LAST`], ...rows], await painter(1)));
}

const busiest = ({ days }: Usage): number => Math.max(1, ...days.map(({ count }) => count));

function sparkline(secret: Usage): string {
  const most = busiest(secret);
  return secret.days.map(({ count }) => BARS[Math.ceil((count / most) * BARS.length) - 1] ?? '·').join('');
}

function barChart(secret: Usage): string {
  const most = busiest(secret);
  const rows = secret.days.map(
    ({ date, count }) =>
      `${date}  ${count === 0 ? '·' : `${'█'.repeat(Math.ceil((count / most) * BAR_WIDTH))} ${count}`}`,
  );
  return asLines([...rows, `${secret.name}: ${counted(secret.total, 'use')} in ${counted(secret.days.length, 'day')}`]);
}
