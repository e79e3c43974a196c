import { TvaultError } from '../../errors.js';
import { type EnvFiles, readEnvFiles, usualEnvFiles } from '../../formats/env-files.js';
import { resolveReferences } from '../../formats/references.js';
import { STDIN } from '../../formats/text.js';
import { compare } from '../../operations/compare.js';
import type { ImportInput } from '../../operations/import.js';
import { importable } from '../../operations/importable.js';
import { perform } from '../access.js';
import { comparisonText, isInSync } from '../comparison-text.js';
import type { Invocation } from '../invocation.js';
import { asLines, counted, note, printable } from '../output.js';

export async function importFiles(invocation: Invocation): Promise<void> {
  const named = [...invocation.args, ...invocation.list('file')];
  if (named.length > 0 && invocation.has('env')) {
    throw new TvaultError(
      'usage',
      '--env chooses the files, so it cannot go with named ones.',
      'To choose the project, use --project.',
    );
  }
  const sealed = invocation.text('sealed');
  if (sealed !== undefined && (named.length > 0 || invocation.has('env')))
    throw new TvaultError('usage', '--sealed cannot go with other files.', 'Import them one after the other.');
  const files = named.length > 0 || sealed !== undefined ? named : usualEnvFiles('.', invocation.text('env'));
  const { values, repeated } = read(invocation, files);
  const { entries, references } =
    sealed === undefined
      ? importable(values.values())
      : { entries: await sealedEntries(invocation, sealed), references: [] };
  const dryRun = invocation.has('dry-run');
  const input = { entries, overwrite: invocation.has('overwrite'), useOnly: invocation.has('use-only') };
  const report = await perform(invocation, dryRun ? 'import-dry-run' : 'import', input);

  const { project } = invocation;
  const onDisk = files.filter((file) => file !== STDIN && !file.startsWith('/dev/'));
  const groups = {
    Created: report.created,
    Changed: report.changed,
    Unchanged: report.unchanged,
    'Skipped, since the vault has another value (--overwrite replaces it)': report.skipped,
    'Skipped, since they refer to the vault': references,
    'Stored as plain, so not hidden in output': report.plain,
  };
  invocation.show({ project, dry_run: dryRun, files, ...report, references, plaintext_files: onDisk }, () =>
    asLines(
      Object.entries(groups).flatMap(([title, names]) => (names.length > 0 ? `${title}: ${names.join(', ')}` : [])),
    ),
  );
  for (const { name, place } of repeated.slice(0, 10)) note(`${place}: ${name} is set again further down, which wins.`);
  for (const { name, place } of [...values.values()].filter(({ keepsBackslash }) => keepsBackslash).slice(0, 10)) {
    note(`${place}: ${name} keeps its backslashes, as dotenv reads it. If they were escapes, use single quotes.`);
  }
  if (invocation.json) return;
  const stored = counted(report.created.length + report.changed.length, 'value');
  note(
    dryRun
      ? `Dry run: nothing was changed. It would store ${stored} in project ${project}.`
      : `Stored ${stored} in project ${project}.`,
  );
  if (dryRun || onDisk.length === 0) return;
  const advice =
    report.skipped.length + references.length > 0
      ? 'What was skipped is only there.'
      : 'Delete it once `tvault run` works.';
  note(`The plaintext is still there, in ${onDisk.join(', ')}. ${advice}`);
}

export async function diff(invocation: Invocation): Promise<void> {
  const file = invocation.args[0]!;
  const withValues = invocation.has('values');
  const { values } = read(invocation, [file], withValues ? invocation.expand : false);
  const comparison = withValues
    ? await perform(invocation, 'diff', {
        entries: [...values].map(([name, { value }]): [string, string] => [name, value]),
      })
    : compare(namesAlone(await projectNames(invocation)), namesAlone(values.keys()));
  const { project } = invocation;
  const text = await comparisonText(
    comparison,
    `project ${project}`,
    printable(file),
    withValues ? 'the same' : 'in both; --values compares their values too',
  );
  const { only_in_a: only_in_vault, only_in_b: only_in_file, changed, same } = comparison;
  const inBoth = withValues ? { changed, same } : { in_both: same };
  invocation.show({ project, file, only_in_vault, only_in_file, ...inBoth, in_sync: isInSync(comparison) }, () => text);
}

export async function check(invocation: Invocation): Promise<void> {
  const file = invocation.args[0] ?? '.env.example';
  const { project } = invocation;
  const { values } = readEnvFiles([file], { expand: false, isTemplate: true });
  const wanted = new Set<string>();
  for (const { name, value } of values.values()) {
    // A reference needs the secret that it names, not one named like the variable.
    const resolved = resolveReferences(
      value,
      (referred, other = project) => (other === project && wanted.add(referred), ''),
    );
    if (resolved === value) wanted.add(name);
  }
  const present = new Set(await projectNames(invocation));
  const missing = [...wanted].filter((name) => !present.has(name));
  invocation.show({ project, file, ok: missing.length === 0, missing }, () => asLines(missing));
  if (missing.length > 0) process.exitCode = 1;
  if (invocation.json) return;
  const total = `${counted(wanted.size, 'name')} in ${file}`;
  note(
    missing.length > 0
      ? `Project ${project} lacks ${missing.length} of the ${total}. Next: tvault set ${missing[0]}`
      : `Project ${project} has the ${total}.`,
  );
}

const read = (invocation: Invocation, files: readonly string[], expand = invocation.expand): EnvFiles =>
  readEnvFiles(files, { format: invocation.text('format'), expand });

const namesAlone = (names: Iterable<string>): Map<string, null> => new Map([...names].map((name) => [name, null]));

async function projectNames({ folder, project }: Invocation): Promise<string[]> {
  const { readLocked, secretsIn } = await import('../../operations/catalog.js');
  return secretsIn(readLocked(folder), project).map(({ record }) => record.name);
}

async function sealedEntries(invocation: Invocation, path: string): Promise<ImportInput['entries']> {
  const { secrets } = await (await import('../sealed-input.js')).openSealed(invocation, path);
  return secrets.map(({ name, value, ...origin }) => [name, value, origin]);
}
