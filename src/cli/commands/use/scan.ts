import { errors, reasonOf, TvaultError } from '../../../errors.js';
import { compilePatterns, redactText } from '../../../redact/index.js';
import { fileSources } from '../../../scan/files.js';
import { historySources, originsOf, stagedSources, stepToWholeHistory } from '../../../scan/git.js';
import { LineFinder } from '../../../scan/lines.js';
import { type Source, Unreadable } from '../../../scan/source.js';
import { perform } from '../../access.js';
import type { Call, Invocation } from '../../invocation.js';
import { asLines, counted, note, printable } from '../../output.js';
import { unfetchedIn, unfetchedText } from '../../text/unfetched.js';

interface Finding {
  /** With --history. Null for a blob that is in no commit, whose id is then the file. */
  readonly commit?: string | null;
  readonly file: string;
  readonly line: number;
  readonly name: string;
  readonly project: string;
  /** For a value that is no longer in use. */
  readonly version?: number;
  readonly piece?: true;
}

const parsedName = (name: string): [project: string, name: string, version?: number] =>
  JSON.parse(name) as [string, string];

export async function scan(invocation: Call<'scan'>): Promise<void> {
  const sources = invocation.has('transcripts') ? await transcriptSources(invocation) : sourcesOf(invocation);
  const { hidden } = await perform(invocation, 'scan', {
    everywhere: invocation.projectFlag === undefined,
    sources: invocation.has('sources'),
  });
  const patterns = compilePatterns(hidden);
  const not_scanned_for = unfetchedIn(invocation, invocation.projectFlag);
  // A file can be named after a secret.
  const withoutValues = (path: string): string =>
    redactText(path, patterns, (name) => parsedName(name).slice(0, 2).join('/'));
  const found: Finding[] = [];
  const unreadable: { file: string; reason: string }[] = [];
  let scanned = 0;

  for (const { path, chunks } of sources) {
    const finder = new LineFinder(patterns);
    try {
      if (Symbol.iterator in chunks) for (const chunk of chunks) finder.write(chunk);
      else for await (const chunk of chunks) finder.write(chunk);
      scanned++;
    } catch (error) {
      if (error instanceof TvaultError) throw error;
      unreadable.push({
        file: withoutValues(path),
        reason: error instanceof Unreadable ? error.message : reasonOf(error),
      });
    }
    for (const hit of finder.end()) {
      const [project, name, version] = parsedName(hit.name);
      found.push({ file: path, line: hit.line, name, project, version, piece: hit.isPiece || undefined });
    }
  }

  const step = invocation.has('history') && stepToWholeHistory();
  if (step) unreadable.push({ file: '.git', reason: `this clone lacks part of the history; ${step}` });

  const findings = (invocation.has('history') ? inCommits(found) : found).map((each) => ({
    ...each,
    file: withoutValues(each.file),
  }));
  invocation.show({ findings, scanned, unreadable, not_scanned_for }, () =>
    asLines(findings.map((each) => lineOf(each, invocation.project))),
  );
  // What could not be read cannot be called clean.
  if (findings.length + unreadable.length > 0) process.exitCode = 1;
  if (invocation.json) return;
  if (not_scanned_for.length > 0) note(unfetchedText(not_scanned_for, 'scanned for'));
  for (const { file, reason } of unreadable) note(`tvault: cannot read ${file}: ${reason}.`);
  note(
    `Scanned ${counted(scanned, 'file')}: ${findings.length > 0 ? `secrets in ${counted(findings.length, 'place')}` : 'no secret found'}.`,
  );
}

function sourcesOf(invocation: Invocation): Iterable<Source> {
  const { args } = invocation;
  if (invocation.has('staged')) return stagedSources(args);
  if (!invocation.has('history')) return fileSources(args.length > 0 ? args : ['.'], invocation.has('all'));
  if (args.length === 0) return historySources();
  throw errors.usage('--history reads the whole repository, and takes no path.', 'Leave out the paths.');
}

async function transcriptSources({ args }: Invocation): Promise<Iterable<Source>> {
  if (args.length > 0)
    throw errors.usage('--transcripts finds its own files, and takes no path.', 'Leave out the paths.');
  return fileSources((await import('../../setup/transcripts.js')).transcriptPaths(), true);
}

function inCommits(inBlobs: readonly Finding[]): Finding[] {
  const origins = originsOf(new Set(inBlobs.map(({ file }) => file)));
  return inBlobs
    .flatMap((finding) =>
      (origins.get(finding.file) ?? [{ commit: null }]).map((origin): Finding => ({ ...finding, ...origin })),
    )
    .sort((a, b) => (a.file < b.file ? -1 : a.file > b.file ? 1 : 0));
}

function lineOf({ commit, file, line, name, project, version, piece }: Finding, current: string): string {
  const remarks = [
    project !== current && `project ${project}`,
    version !== undefined && `version ${version}, no longer in use`,
    piece && 'a piece',
    commit === null && 'a blob in no commit',
  ].filter(Boolean);
  return `${commit ? `${commit.slice(0, 12)} ` : ''}${printable(file)}:${line} ${printable(name)}${remarks.length > 0 ? ` (${remarks.join('; ')})` : ''}`;
}
