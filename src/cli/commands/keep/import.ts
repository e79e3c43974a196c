import { existsSync } from 'node:fs';
import { isPostgres, passwordIn } from '../../../broker/postgres/rule.js';
import { errors } from '../../../errors.js';
import {
  readEnvFiles,
  readingsOf,
  type ReadOptions,
  requireAgreedOrder,
  textsOf,
  usualEnvFiles,
} from '../../../formats/env-files.js';
import { hasPlaceholder, placeholdersOf } from '../../../formats/placeholders.js';
import { placeText } from '../../../formats/problems.js';
import { readReplacedFile, type ReplacedFile } from '../../../formats/replaced-file.js';
import { STDIN } from '../../../formats/text.js';
import { didYouMean } from '../../../names.js';
import { itemsOf } from '../../../operations/items/lookup.js';
import { checkName } from '../../../operations/items/validate.js';
import { compare } from '../../../operations/projects/compare.js';
import type { ImportInput } from '../../../operations/transfer/import.js';
import { readImportable } from '../../../operations/transfer/importable.js';
import { childEnvironment } from '../../../run/environment.js';
import { callerEnvironment } from '../../../system/launch.js';
import { perform } from '../../access.js';
import { catalogOf } from '../../caller.js';
import { namesIfTeamFile, secretsShownIn, teamFileChosen } from '../../input/team-file.js';
import type { Call, Invocation } from '../../invocation.js';
import { readingOf } from '../../options/common.js';
import { asLines, counted, printable } from '../../output.js';
import { comparisonText, isInSync } from '../../text/comparison.js';
import { reportImport } from '../../text/import.js';

export async function importFiles(invocation: Call<'import'>): Promise<void> {
  const mcp = invocation.text('mcp');
  if (mcp !== undefined) return (await import('./import-mcp.js')).importMcp(invocation, mcp);
  const named = [...invocation.args, ...invocation.list('file')];
  const sealed = invocation.text('sealed');
  if (sealed !== undefined && (named.length > 0 || invocation.has('env')))
    throw errors.usage('--sealed cannot go with other files.', 'Import them one after the other.');
  const files = sealed === undefined ? filesOf(invocation, named) : [];
  const read = readImportable(files, readOptionsOf(invocation));
  if (invocation.has('env'))
    requireAgreedOrder(read, files, invocation.text('env')!, (others) => invocation.again({ env: false }, others));
  const { entries, references } =
    sealed === undefined ? read : { entries: await sealedEntries(invocation, sealed), references: [] };
  const report = await perform(invocation, invocation.has('dry-run') ? 'import-dry-run' : 'import', {
    entries,
    overwrite: invocation.has('overwrite'),
    useOnly: invocation.has('use-only'),
    ...sortedByCaller(invocation, entries),
  });
  const hidden = new Set(report.hidden);
  const { knownKeyOf } = await import('../../../providers/index.js');
  const brokered = new Set(
    [...itemsOf(catalogOf(invocation), invocation.project).values()].flatMap(({ record }) =>
      record.exposure === 'brokered' ? record.name : [],
    ),
  );
  const used = [...read.values.values()].flatMap(({ uses = [] }) => uses);
  await reportImport(invocation, {
    files,
    ...report,
    references,
    protectable: entries.flatMap(([name, value, origin]) =>
      hidden.has(name) &&
      origin?.exposure !== 'brokered' &&
      (knownKeyOf(name, value) || name === 'PGPASSWORD' || (isPostgres(value) && passwordIn(value))) &&
      !brokered.has(name)
        ? name
        : [],
    ),
    overridden: read.overridden.map((each) => ({
      name: each.name,
      at: placeText(each),
      by: placeText(read.values.get(each.name)!),
    })),
    from_environment: [...new Set(used)].filter((name) => !read.values.has(name) && name in process.env),
    plaintext_files: files.filter((file) => file !== STDIN && !file.startsWith('/dev/')),
  });
}

function filesOf(invocation: Invocation, named: readonly string[]): string[] {
  if (named.length === 0) return usualEnvFiles('.', invocation.text('env'));
  if (!invocation.has('env')) return [...named];
  throw errors.usage(
    '--env chooses the files, so it cannot go with named ones.',
    'To choose the project, use --project.',
  );
}

/** A misspelt --secret must not leave its value plain. */
function sortedByCaller(
  invocation: Invocation,
  entries: ImportInput['entries'],
): Pick<ImportInput, 'plain' | 'secret'> {
  const [plain = [], secret = []] = (['plain', 'secret'] as const).map((option) =>
    invocation
      .list(option)
      .flatMap((names) => names.split(','))
      .map(checkName),
  );
  for (const name of [...plain, ...secret]) {
    const names = entries.map(([each]) => each);
    if (!names.includes(name))
      throw errors.not_found(
        `A name after --plain or --secret is not in the files.${didYouMean(name, names)}`,
        'Check its spelling.',
      );
    if (plain.includes(name) && secret.includes(name))
      throw errors.usage(`${name} cannot be both plain and secret.`, 'Leave one of them out.');
  }
  return { plain, secret };
}

export async function diff(invocation: Call<'diff'>): Promise<void> {
  const files = filesOf(invocation, invocation.args);
  const withValues = invocation.has('values');
  const texts = textsOf(files);
  const shared = texts.length === 1 ? namesIfTeamFile(files[0]!, texts[0]![1]) : undefined;
  if (shared && withValues) throw errors.usage('--values cannot compare a team file.', 'tvault sync --dry-run');
  const readings = shared
    ? new Map(shared.map((name) => [name, []]))
    : readingsOf(texts, { ...readOptionsOf(invocation), ...(!withValues && { expand: false }) });
  const comparison = withValues
    ? await perform(invocation, 'diff', { entries: [...readings] })
    : compare(namesAlone(projectNames(invocation)), namesAlone(readings.keys()));
  const { project } = invocation;
  const text = await comparisonText(
    comparison,
    `project ${project}`,
    printable(files.join(' and ')),
    withValues ? 'the same' : 'in both; --values compares their values too',
  );
  const { only_in_a: only_in_vault, only_in_b: only_in_file, changed, same } = comparison;
  const inBoth = withValues ? { changed, same } : { in_both: same };
  const in_sync = isInSync(comparison);
  invocation.show({ project, file: files[0], files, only_in_vault, only_in_file, ...inBoth, in_sync }, () => text);
  if (!in_sync && !invocation.json && files.join() === '.env' && existsSync('.env.local'))
    invocation.note('This leaves out .env.local, which an import reads too. To compare both: tvault diff --values');
}

/** For `export`, which is about to write over this file. */
export const readReplaced = (path: string): ReplacedFile =>
  readReplacedFile(path, textsOf([path])[0]![1], environment());

export function check(invocation: Call<'check'>): void {
  const file = invocation.args[0] ?? '.env.example';
  const { project } = invocation;
  const { values } = readEnvFiles([file], { expand: false, isTemplate: true });
  // A placeholder needs the secret that it names, not one named like the variable.
  const wanted = new Set(
    [...values.values()].flatMap(({ name, value }) =>
      hasPlaceholder(value)
        ? placeholdersOf(value).flatMap((each) => ((each.project ?? project) === project ? each.name : []))
        : name,
    ),
  );
  const teamFile = teamFileChosen(invocation);
  const present = new Set(
    teamFile === undefined ? projectNames(invocation) : secretsShownIn(teamFile).map(({ name }) => name),
  );
  const holder = teamFile ?? `Project ${project}`;
  const missing = [...wanted].filter((name) => !present.has(name));
  invocation.show({ project, file, ok: missing.length === 0, missing }, () => asLines(missing));
  if (missing.length > 0) process.exitCode = 1;
  if (invocation.json) return;
  const total = `${counted(wanted.size, 'name')} in ${file}`;
  invocation.note(
    missing.length > 0
      ? `${holder} lacks ${missing.length} of the ${total}. Next: tvault set ${missing[0]}`
      : `${holder} has the ${total}.`,
  );
}

/** Without tvault's own variables, one of which may be the passphrase. */
const environment = (): Map<string, string> => new Map(childEnvironment(callerEnvironment(), [], false));

const readOptionsOf = (invocation: Invocation): ReadOptions => ({
  ...readingOf(invocation),
  format: invocation.text('format'),
  environment: environment(),
});

const namesAlone = (names: Iterable<string>): Map<string, null> => new Map([...names].map((name) => [name, null]));

const projectNames = (invocation: Invocation): string[] => [
  ...itemsOf(catalogOf(invocation), invocation.project).keys(),
];

async function sealedEntries(invocation: Invocation, path: string): Promise<ImportInput['entries']> {
  const { secrets } = await (await import('../../input/sealed.js')).openSealed(invocation, path);
  const file = secrets.find(({ kind }) => kind === 'file');
  if (file) throw errors.usage(`${path} has a credential file, which an import cannot take.`, 'tvault sync');
  return secrets.map(({ name, value, ...origin }) => [name, value, origin]);
}
