// `import --mcp`. The vault is written first and the file is then replaced all at once, so an interruption leaves both or the
// file as it was, and the command can be run again.
import { errors } from '../../../errors.js';
import { replaceText, SettingsFile, textAt } from '../../../formats/settings-file.js';
import { isTooShortToHide } from '../../../guess/hiding.js';
import { looksLikeSetting } from '../../../guess/index.js';
import { type McpServer, serversIn, startUnder } from '../../../formats/mcp-servers.js';
import { itemsOf } from '../../../operations/items/lookup.js';
import { Access } from '../../access.js';
import { catalogOf } from '../../caller.js';
import { requireConsent } from '../../input/consent.js';
import type { Call } from '../../invocation.js';
import { asLines, counted, print, printable, printJson } from '../../output.js';
import { launcherOf, projectOptions } from '../../setup/launcher.js';

interface Move {
  readonly server: McpServer;
  readonly variable: string;
  readonly value: string;
  /** In the vault. */
  name: string;
}

const MAX_RENAMINGS = 20;

export async function importMcp(invocation: Call<'import'>, path: string): Promise<void> {
  if (invocation.args.length > 0)
    throw errors.usage('--mcp cannot go with other files.', 'Import them one after the other.');
  const before = textAt(path);
  if (before === undefined) throw errors.not_found('There is no such file after --mcp.', 'Check the path.');
  const file = new SettingsFile(path, before);
  const servers = serversIn(file);
  const moves = movesFor(invocation, servers);
  const access = new Access(invocation);
  const inputOf = (): Parameters<typeof access.perform<'import'>>[1] => {
    const entries = [...new Map(moves.map(({ name, value }) => [name, value]))];
    return { entries, overwrite: false, useOnly: invocation.has('use-only'), secret: entries.map(([name]) => name) };
  };
  const existing = itemsOf(catalogOf(invocation), invocation.project);
  // A name that holds another value, in the vault or for another server, gives way to one with the server's in it.
  for (let round = 0; moves.length > 0; round++) {
    const { created, skipped } = await access.perform('import-dry-run', inputOf());
    // An override of an inherited secret would change what other commands get.
    const taken = [...skipped, ...created.filter((name) => existing.has(name))];
    const first = new Map(moves.toReversed().map(({ name, value }) => [name, value]));
    const clashing = moves.filter(({ name, value }) => first.get(name) !== value);
    const renamed = clashing.length > 0 ? clashing : moves.filter(({ name }) => taken.includes(name));
    if (renamed.length === 0) break;
    if (round > MAX_RENAMINGS)
      throw errors.exists(`No name is free for ${renamed[0]!.variable}.`, 'Choose another --project.');
    for (const move of renamed) move.name = nextName(move);
  }

  for (const [server, own] of Map.groupBy(moves, (move) => move.server)) {
    const only = own.map(({ variable, name }) => (variable === name ? name : `${variable}=${name}`)).join();
    const launcher = launcherOf(invocation, ['run', ...projectOptions(invocation), '--only', only, '--']);
    startUnder(
      file,
      server,
      launcher,
      own.map(({ variable }) => variable),
    );
  }
  const moved = moves.map(({ server, variable, name }) => ({ server: server.name, variable, name }));
  const left = [
    ...new Set(
      moves.flatMap(({ name, value }) => (file.text.includes(value) ? `${name} is elsewhere in the file too` : [])),
    ),
    ...servers.flatMap(({ name, unmovable }) => unmovable.map((where) => `${name} has a secret in its ${where}`)),
  ];
  if (!invocation.json)
    print(
      asLines(
        moved.map(({ server, variable, name }) =>
          printable(`${server}: ${variable}${name === variable ? '' : `, stored as ${name}`}`),
        ),
      ),
    );
  const isActing = moves.length > 0 && !invocation.has('dry-run');
  const what = `${counted(inputOf().entries.length, 'secret')} from ${printable(path)} to project ${invocation.project}`;
  if (isActing && !invocation.has('yes')) await requireConsent(invocation, `Move ${what}, and rewrite that file?`);
  if (isActing) {
    const { skipped } = await access.perform('import', inputOf());
    if (skipped.length > 0) throw errors.exists(`${skipped[0]} has just been given another value.`, 'Try again.');
    replaceText(path, before, file.text);
  }
  if (invocation.json)
    return printJson({ file: path, project: invocation.project, dry_run: invocation.has('dry-run'), moved, left });
  if (isActing)
    invocation.note(
      `Moved ${what}. Run \`tvault unlock\` before you start the client. If the file was ever committed or shared, replace those keys.`,
    );
  else
    invocation.note(
      moves.length > 0
        ? 'Dry run: nothing was changed.'
        : left.length > 0
          ? 'No secret can be moved.'
          : "No server's env holds a secret.",
    );
  for (const text of left) invocation.note(`Not moved: ${printable(text)}.`);
}

function movesFor(invocation: Call<'import'>, servers: readonly McpServer[]): Move[] {
  const [plain = [], secret = []] = (['plain', 'secret'] as const).map((option) =>
    invocation.list(option).flatMap((names) => names.split(',')),
  );
  const all = servers.flatMap((server) =>
    server.variables.map(([variable, value]) => ({ server, variable, value, name: variable })),
  );
  const unknown = [...plain, ...secret].some((name) => !all.some(({ variable }) => variable === name));
  if (unknown) throw errors.not_found("A name after --plain or --secret is in no server's env.", 'Check its spelling.');
  return all.filter(
    ({ variable, value }) =>
      secret.includes(variable) ||
      !(plain.includes(variable) || isTooShortToHide(value) || looksLikeSetting(variable, value)),
  );
}

function nextName({ server, variable, name }: Move): string {
  const prefixed = `${server.name
    .toUpperCase()
    .replace(/\W+/g, '_')
    .replace(/^(?=\d)/, '_')}_${variable}`;
  return name === variable ? prefixed : `${prefixed}_${Number(name.slice(prefixed.length + 1) || 1) + 1}`;
}
