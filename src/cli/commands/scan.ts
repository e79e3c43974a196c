import { reasonOf, TvaultError } from '../../errors.js';
import { withoutValues } from '../../redact/marker.js';
import { compilePatterns } from '../../redact/index.js';
import { fileSources } from '../../scan/files.js';
import { stagedSources } from '../../scan/git.js';
import { LineFinder } from '../../scan/lines.js';
import { perform } from '../access.js';
import type { Invocation } from '../invocation.js';
import { asLines, counted, note, printable } from '../output.js';
import { unfetchedIn, unfetchedText } from '../unfetched-text.js';

interface Finding {
  readonly file: string;
  readonly line: number;
  readonly name: string;
  readonly project: string;
}

export async function scan(invocation: Invocation): Promise<void> {
  const { args } = invocation;
  const secrets = await perform(invocation, 'scan', {
    everywhere: invocation.projectFlag === undefined,
    sources: invocation.has('sources'),
  });
  const not_scanned_for = unfetchedIn(invocation, invocation.projectFlag);
  const patterns = compilePatterns(secrets);
  const sources = invocation.has('staged')
    ? stagedSources(args)
    : fileSources(args.length > 0 ? args : ['.'], invocation.has('all'));
  const findings: Finding[] = [];
  const unreadable: { file: string; reason: string }[] = [];
  let scanned = 0;

  for (const { path, chunks } of sources) {
    const finder = new LineFinder(patterns);
    try {
      for await (const chunk of chunks) finder.write(chunk);
      scanned++;
    } catch (error) {
      if (error instanceof TvaultError) throw error;
      unreadable.push({ file: withoutValues(path, secrets), reason: reasonOf(error) });
    }
    const hits = finder.end();
    const file = hits.length > 0 ? withoutValues(path, secrets) : '';
    for (const { line, name: qualified } of hits) {
      const [project = '', name = ''] = qualified.split(/\/(.*)/s);
      findings.push({ file, line, name, project });
    }
  }

  const lineOf = ({ file, line, name, project }: Finding): string =>
    `${printable(file)}:${line} ${name}${project === invocation.project ? '' : ` (project ${project})`}`;
  invocation.show({ findings, scanned, unreadable, not_scanned_for }, () => asLines(findings.map(lineOf)));
  // What could not be read cannot be called clean.
  if (findings.length + unreadable.length > 0) process.exitCode = 1;
  if (invocation.json) return;
  if (not_scanned_for.length > 0) note(unfetchedText(not_scanned_for, 'scanned for'));
  for (const { file, reason } of unreadable) note(`tvault: cannot read ${file}: ${reason}.`);
  note(
    `Scanned ${counted(scanned, 'file')}: ${findings.length > 0 ? `secrets in ${counted(findings.length, 'place')}` : 'no secret found'}.`,
  );
}
