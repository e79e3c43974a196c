import { errors, type Remedy } from '../errors.js';
import { chosenProject, type CurrentProject } from '../operations/projects/current-project.js';
import { projectOfScope, type Scope } from '../operations/projects/scope-name.js';
import { hintOf, type Wording } from '../remedies.js';
import { requireTextArguments } from '../system/launch.js';
import { folderFrom } from '../vault/folder.js';
import { PROJECT_PATTERN } from '../vault/records.js';
import { commandLine, type Whereabouts, withWhereabouts } from './hints.js';
import { note, painter, print, printJson, table } from './output.js';
import type { CommandName, ListOption, OptionName, TextOption } from './table/index.js';
import { GLOBAL_OPTIONS, type GlobalOption } from './table/shared.js';
import type { CommandSpec, OptionValue } from './table/spec.js';

type GlobalText = TextOption<never>;

/** An invocation of one command, which knows no option but its own. */
export type Call<Name extends CommandName> = Invocation<OptionName<Name>, TextOption<Name>, ListOption<Name>>;

/** One call of a command: what was typed, and how to answer. Options go by their long names. */
export class Invocation<
  Option extends string = OptionName,
  Text extends string = TextOption,
  List extends string = ListOption,
> {
  /** To be said once the change has been made. */
  readonly remarks: string[] = [];
  private knownFolder?: string;
  private knownProject?: string;

  constructor(
    readonly args: readonly string[],
    private readonly options: ReadonlyMap<string, OptionValue>,
    private readonly spec?: CommandSpec,
  ) {}

  has(name: Option | GlobalOption['name']): boolean {
    return this.options.has(name);
  }

  text(name: Text | GlobalText): string | undefined {
    return this.options.get(name) as string | undefined;
  }

  list(name: List): string[] {
    return this.givenList(name) ?? [];
  }

  givenList(name: List): string[] | undefined {
    return this.options.get(name) as string[] | undefined;
  }

  count(name: Text): number | undefined {
    const text = this.text(name);
    if (text === undefined || /^\d{1,9}$/.test(text)) return text === undefined ? undefined : Number(text);
    throw errors.usage(`--${name} takes a whole number.`, `For example: --${name} 10`);
  }

  /** 0, for a free one, if none is given. */
  port(name: Text | List, text = this.text(name as Text) ?? '0'): number {
    if (/^\d{1,5}$/.test(text) && Number(text) < 65_536) return Number(text);
    throw errors.usage(`--${name} takes a number up to 65535.`, `For example: --${name} 8181`);
  }

  /** A global option, from its flag or else its variable. */
  setting(name: GlobalText): string | undefined {
    // An unset shell variable must not quietly select the default vault or project.
    if (this.text(name) === '') throw errors.usage(`--${name} is empty.`, 'Give it a value, or leave it out.');
    const variable = GLOBAL_OPTIONS.find((option) => option.name === name)?.environment ?? '';
    return this.text(name) ?? (process.env[variable] || undefined);
  }

  get folder(): string {
    return (this.knownFolder ??= folderFrom(this.setting('vault')));
  }

  get scope(): Scope | undefined {
    const [label, profile] = [this.setting('scope'), this.setting('profile')];
    if (label === undefined && profile !== undefined)
      throw errors.usage('--profile goes with --scope.', 'Add --scope PLATFORM:ID, or use --project.');
    if (label === undefined) return undefined;
    if (this.has('project')) throw errors.usage('--scope and --project exclude each other.', 'Leave one of them out.');
    // Two ids that differ only in bytes that are not text must not become one.
    requireTextArguments();
    return { label, profile };
  }

  get currentProject(): CurrentProject {
    const { scope } = this;
    if (scope) return { project: projectOfScope(scope.label), chosen_by: 'scope' };
    const project = this.setting('project');
    return project === undefined
      ? chosenProject(this.folder)
      : { project, chosen_by: this.has('project') ? 'flag' : 'environment' };
  }

  get project(): string {
    return (this.knownProject ??= this.currentProject.project);
  }

  /** For the commands that span all projects unless one is named. */
  get projectFlag(): string | undefined {
    return this.has('project') || this.scope ? this.project : undefined;
  }

  get mayUseAgent(): boolean {
    return !this.has('no-agent') && /^(?:0|false)?$/.test(process.env.TVAULT_NO_AGENT ?? '');
  }

  get json(): boolean {
    return this.has('json');
  }

  /** Answers with data on stdout. */
  show(data: unknown, asText: () => string): void {
    if (this.json) printJson(data);
    else print(asText());
  }

  /** The same, where the text is a table. The first row is its heading. */
  async showTable(data: unknown, rows: readonly (readonly string[])[]): Promise<void> {
    if (this.json) printJson(data);
    else print(table(rows, await painter(1)));
  }

  /** Answers a change: with a sentence on stderr, or with data on stdout under --json. */
  confirm(data: unknown, sentence: string): void {
    if (this.json) printJson(data);
    else this.note(sentence);
    this.remarks.forEach(note);
  }

  /** Says something on stderr that may hold a hint. */
  note(text: string): void {
    note(this.pasteable(text));
  }

  /** This call as a command line, with some options added, changed or, by `false`, left out. */
  again(changes: Partial<Record<OptionName, OptionValue>>, args = this.args): string {
    return commandLine(
      this.spec!,
      args,
      new Map([...this.options, ['json', false], ...Object.entries<OptionValue>(changes)]),
    );
  }

  hintOf(remedy: Remedy): string {
    const repeated: Wording = (each) =>
      each.kind === 'repeat-in' ? this.again({ project: each.project, scope: false, profile: false }) : undefined;
    return this.pasteable(hintOf(remedy, repeated));
  }

  /** Makes the commands in a text lead to this call's vault, and to its project or to the given one. */
  pasteable(text: string, project?: string): string {
    if (!text.includes('tvault ')) return text;
    try {
      return withWhereabouts(text, this.whereabouts(project));
    } catch {
      // The options themselves are at fault, and the error says so.
      return text;
    }
  }

  private whereabouts(other?: string): Whereabouts {
    const { folder, scope, currentProject } = this;
    const passphraseFile = this.text('passphrase-file');
    const vault =
      this.setting('vault') === undefined || (folder === folderFrom() && !process.env.TVAULT_DIR)
        ? []
        : ['--vault', folder];
    const unlock =
      passphraseFile === undefined || /^-$|^\/dev\//.test(passphraseFile) ? [] : ['--passphrase-file', passphraseFile];
    if (scope)
      return {
        vault,
        unlock,
        project: ['--scope', scope.label, ...(scope.profile ? ['--profile', scope.profile] : [])],
      };
    const project = other || currentProject.project;
    // What is not a project's name may be a value in the wrong place.
    const isNamed =
      (project !== currentProject.project || currentProject.chosen_by !== 'default') && PROJECT_PATTERN.test(project);
    return { vault, unlock, project: isNamed ? ['--project', project] : [] };
  }
}
