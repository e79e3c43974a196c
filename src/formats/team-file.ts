// The team file, as docs/format.md describes it. It is YAML in which each line stands alone, so that git can join two versions
// by keeping the lines of both. A name may then come twice, and conflict markers mean nothing more than that.
import { errors, tvault, type TvaultError } from '../errors.js';
import { isFileName, type Kind, NAME_PATTERN, PROJECT_PATTERN } from '../vault/records.js';

export const MAX_TEAM_BYTES = 64 * 1024 * 1024;

const VERSION = 1;
const FIRST_LINE = '# Secrets for a team, written by `tvault sync`. Change them with tvault, and not here.';
const HEADINGS = { recipients: undefined, secrets: 'value', files: 'file' } as const;

export interface Member {
  readonly recipient: string;
  readonly label: string;
}

export interface Entry {
  readonly kind: Kind;
  readonly name: string;
  /** What anybody can read. */
  readonly details: Readonly<Record<string, unknown>>;
  /** Encrypted, and bound to the rest. */
  readonly value: string;
}

export interface TeamFile {
  readonly project: string;
  readonly members: readonly Member[];
  /** Each is an age file, in base64, with the file's key. There are several only after git has joined two versions. */
  readonly keys: readonly string[];
  readonly entries: readonly Entry[];
  readonly hasConflictMarkers: boolean;
}

export const isTeamFile = (content: string | Buffer): boolean =>
  /^format: tvault-team \d/m.test(
    typeof content === 'string' ? content.slice(0, 1000) : content.toString('latin1', 0, 1000),
  );

export function parseTeamFile(text: string, path: string): TeamFile {
  const [projects, keys, members, entries] = [new Set<string>(), new Set<string>(), [] as Member[], [] as Entry[]];
  const invalid = (problem: string): TvaultError =>
    errors.invalid_input(
      `${path} ${problem}.`,
      'Only `tvault sync` may write it. Get it back with: git checkout -- FILE',
    );
  if (!isTeamFile(text)) throw errors.invalid_input(`${path} is not a team file.`, tvault`docs teams`);
  let heading: keyof typeof HEADINGS | undefined;
  let hasConflictMarkers = false;
  for (const [index, line] of text
    .replace(/^\ufeff/, '')
    .split(/\r\n|\r|\n/)
    .map((each) => each.trimEnd())
    .entries()) {
    const [, indent, key = '', rest = ''] = /^( *)("(?:[^"\\]|\\.)*"|[\w-]+): *(.*)$/s.exec(line) ?? [];
    const strange = (): TvaultError => invalid(`has something that tvault did not write, at line ${index + 1}`);
    if (/^(?:<{7}|={7}|>{7}|\|{7})/.test(line)) hasConflictMarkers = true;
    else if (/^\s*(?:#|$)/.test(line)) continue;
    else if (indent === '' && key === 'format' && rest.replace(/\s+#.*/, '') !== `tvault-team ${VERSION}`)
      throw errors.newer_format(`${path} is in a newer format than this tvault reads.`, 'Upgrade tvault.');
    else if (indent === '' && key === 'format') continue;
    else if (indent === '' && key === 'project' && PROJECT_PATTERN.test(rest)) projects.add(rest);
    else if (indent === '' && key === 'key') keys.add(rest);
    else if (indent === '' && Object.hasOwn(HEADINGS, key) && rest === '') heading = key as keyof typeof HEADINGS;
    else if (!indent || !heading) throw strange();
    else {
      const [name, data] = [key.startsWith('"') ? jsonIn(key) : key, jsonIn(rest)];
      const kind = HEADINGS[heading];
      const { value, ...details } = Object(data) as Record<string, unknown>;
      if (typeof name !== 'string') throw strange();
      if (!kind && typeof data === 'string') members.push({ recipient: name, label: data });
      else if (kind && typeof value === 'string' && (kind === 'file' ? isFileName(name) : NAME_PATTERN.test(name)))
        entries.push({ kind, name, details, value });
      else throw strange();
    }
  }
  if (projects.size !== 1 || keys.size === 0) throw invalid('does not name one project, with its key');
  return { project: [...projects][0]!, members, keys: [...keys], entries, hasConflictMarkers };
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A blank line between any two keeps git from taking changes to neighbours for one. */
export function renderTeamFile({ project, members, keys, entries }: Omit<TeamFile, 'hasConflictMarkers'>): string {
  const inOrder = (lines: string[]): string[] => lines.sort((a, b) => (a < b ? -1 : 1));
  const section = (heading: string, kind: Kind): string[] => [
    `# prettier-ignore\n${heading}:`,
    ...inOrder(
      entries.flatMap(({ kind: own, name, details, value }) =>
        own === kind
          ? `  ${kind === 'file' ? JSON.stringify(name) : name}: ${JSON.stringify({ ...details, value })}`
          : [],
      ),
    ),
  ];
  const recipients = inOrder(members.map(({ recipient, label }) => `  ${recipient}: ${JSON.stringify(label)}`));
  return `${[
    `${FIRST_LINE}\nformat: tvault-team ${VERSION}\nproject: ${project}`,
    ['# prettier-ignore\nrecipients:', ...recipients].join('\n'),
    ...keys.map((key) => `# prettier-ignore\nkey: ${key}`),
    ...section('secrets', 'value'),
    ...section('files', 'file'),
  ].join('\n\n')}\n`;
}
