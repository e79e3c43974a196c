// The command table as man pages.
import { asLines } from '../output.js';
import { COMMANDS, SECTIONS, TAGLINE } from '../table/index.js';
import { GLOBAL_OPTIONS } from '../table/shared.js';
import { type CommandSpec, flagsOf, type OptionSpec, usageOf } from '../table/spec.js';
import { EXIT_MEANINGS, exitCodesOf, explain } from './describe.js';
import { wrap } from './help-text.js';

/** Fixed, so that the pages change only when the table does. */
const DATE = '2027-01-02';

type Item = readonly [term: string, text: string];

const ENVIRONMENT: readonly Item[] = [
  ...GLOBAL_OPTIONS.flatMap(({ environment, name }): Item[] =>
    environment ? [[environment, `The same as --${name}.`]] : [],
  ),
  ['TVAULT_PASSPHRASE', 'The passphrase, if no passphrase file is given.'],
  ['TVAULT_NEW_PASSPHRASE', 'The new passphrase for key rotate.'],
  ['TVAULT_RECOVERY_KEY', 'The recovery key, for key rotate and restore.'],
  ['TVAULT_OTHER_PASSPHRASE', "The other copy's passphrase, for restore --merge."],
  ['TVAULT_IDENTITY_KEY', 'The age key that opens sealed files.'],
  ['NO_COLOR', 'Turns colours off.'],
];

/** Each page's text by its file name. */
export function manPages(): Map<string, string> {
  return new Map([
    ['tvault.1', overviewPage()],
    ...COMMANDS.map((spec) => [`${pageOf(spec)}.1`, commandPage(spec)] as const),
  ]);
}

const pageOf = ({ name }: CommandSpec): string => `tvault-${name.replaceAll(' ', '-')}`;

const overviewPage = (): string =>
  asLines([
    ...heading('tvault', TAGLINE, 'tvault <command> [options]'),
    ...paragraph(
      'tvault keeps secrets in one file that a passphrase unlocks. It gives them to the commands that need them, and hides them in what those commands print. `tvault docs` has the manual.',
    ),
    ...Object.entries(SECTIONS).flatMap(([title, specs]) => [
      `.SS ${title}`,
      ...items(specs.map((spec) => [`${pageOf(spec)}(1)`, spec.summary])),
    ]),
    ...section('OPTIONS', optionItems(GLOBAL_OPTIONS)),
    ...section('ENVIRONMENT', ENVIRONMENT),
    ...section('FILES', [['~/.tvault/vault.tvault', 'The vault.']]),
    ...section('EXIT STATUS', Object.entries(EXIT_MEANINGS)),
  ]);

const commandPage = (spec: CommandSpec): string =>
  asLines([
    ...heading(pageOf(spec), spec.summary, usageOf(spec)),
    ...paragraph(`${spec.description}${spec.aliases ? ` Also called ${spec.aliases.join(', ')}.` : ''}`),
    ...items((spec.arguments ?? []).map((argument) => [argument.name, explain(argument)])),
    ...section('OPTIONS', optionItems([...(spec.options ?? []), ...GLOBAL_OPTIONS])),
    ...section(
      'EXIT STATUS',
      exitCodesOf(spec).map(({ code, meaning }) => [String(code), meaning]),
    ),
    ...section('EXAMPLES', spec.examples),
    '.SH SEE ALSO',
    '.BR tvault (1)',
  ]);

const heading = (page: string, summary: string, usage: string): string[] => [
  `.TH ${page.toUpperCase()} 1 ${DATE} tvault "tvault manual"`,
  '.SH NAME',
  ...paragraph(`${page} - ${summary[0]!.toLowerCase()}${summary.slice(1)}`),
  '.SH SYNOPSIS',
  ...paragraph(usage),
  '.SH DESCRIPTION',
];

const optionItems = (options: readonly OptionSpec[]): Item[] =>
  options.map((option) => [flagsOf(option), explain(option)]);

const section = (title: string, list: readonly Item[]): string[] => [`.SH ${title}`, ...items(list)];

const items = (list: readonly Item[]): string[] =>
  list.flatMap(([term, text]) => ['.TP', `.B ${escape(term)}`, ...paragraph(text)]);

const paragraph = (text: string): string[] => wrap(escape(text), 76).map((line) => line.replace(/^\./, '\\&.'));

const ESCAPES: Record<string, string> = {
  '\\': '\\e',
  '-': '\\-',
  "'": '\\(aq',
  '"': '\\(dq',
  '`': '\\(ga',
  '~': '\\(ti',
  '«': '\\(Fo',
  '»': '\\(Fc',
};

const escape = (text: string): string => text.replace(/[\\\-'"`~«»]/g, (character) => ESCAPES[character]!);
