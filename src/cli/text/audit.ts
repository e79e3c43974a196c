import type { Entry } from '../../audit/log.js';
import { localTime, printable } from '../output.js';

const NAMES_SHOWN = 4;

export const AUDIT_HEADING = ['TIME', 'ACTION', 'OUTCOME', 'PROJECT', 'RUN', 'THROUGH', 'FOR', 'NAMES'];

/** `titleOf` gives a scope's label in place of its project. */
export function rowOf(entry: Entry, titleOf: (project: string) => string, key?: string): string[] {
  const { time, action, outcome, project, front_end, client, via, program, method, host, path, status, echoed } = entry;
  const names = [...entry.names, ...(entry.files ?? [])];
  const through = [front_end, entry.agent ?? client, via === 'agent' && 'agent'].filter(Boolean).join(', ');
  const wantedFirst = names.toSorted((a, b) => Number(b === key) - Number(a === key));
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  const request = method && `${method} ${host}${path} ${status ?? ''}${echoed ? ` echoed ${echoed.join(', ')}` : ''}`;
  return [
    localTime(time, true),
    action,
    outcome,
    titleOf(project ?? ''),
    entry.run ?? '',
    through,
    [
      program,
      request,
      entry.hidden && `kept ${entry.hidden.join(', ')} from ${host}`,
      entry.missing_in && `lacks --in ${entry.missing_in.join(' --in ')}`,
      entry.approval && `approval ${entry.approval}`,
    ]
      .filter(Boolean)
      .join(', '),
    wantedFirst.slice(0, NAMES_SHOWN).join(', ') + more,
  ].map(String);
}

/** For entries that come one at a time, and so cannot be aligned. */
export const lineOf = (entry: Entry, titleOf: (project: string) => string): string =>
  `${printable(rowOf(entry, titleOf).filter(Boolean).join('  '))}\n`;
