import { damaged, newerFormat, parseSection } from './format.js';
import { checkObject, checkRecords, requireStorable } from './record-checks.js';
import {
  ALL_PROJECTS,
  type FileRecord,
  isScope,
  PROJECT_PATTERN,
  type ProjectRecord,
  type SecretRecord,
} from './records.js';

type List = ReadonlyMap<string, SecretRecord>;

/** Which projects and secrets a caller can see. */
export interface Visibility {
  readonly project: (name: string) => boolean;
  readonly secret: (name: string) => boolean;
}

/** Parsed sections by their JSON, which never changes. Copies of a vault's contents share them. */
const parsedLists = new WeakMap<Buffer, List>();
const parsedHistories = new WeakMap<Buffer, readonly SecretRecord[]>();
const parsedProjects = new WeakMap<Buffer, ProjectRecord>();

let lastSections = { of: '', project: '', secrets: '', deleted: '' };

/** The names of a project's sections. Building and hashing them anew for each secret would dominate a large import. */
function sectionsOf(of: string): typeof lastSections {
  if (lastSections.of !== of)
    lastSections = { of, project: `project/${of}`, secrets: `secrets/${of}`, deleted: `deleted/${of}` };
  return lastSections;
}

const NO_SECRETS: List = new Map();
/** A scope is there, and empty, before its first change. */
const UNUSED_SCOPE: ProjectRecord = { created_at: '' };

/** The sections whose records are named and sealed as files. */
const FILE_KINDS = ['files', 'file-history', 'oauth'];
const OAUTH_SECTION = `oauth/${ALL_PROJECTS}`;

type History = 'history' | 'file-history';

/** A section's name is ASCII without spaces, which a file's name need not be. */
const historySection = (kind: History, project: string, name: string): string =>
  `${kind}/${project}/${encodeURIComponent(name)}`;

/** The projects and secrets of a vault. Sections are parsed when first read, and the rest are written back as they came. */
export class Contents {
  /** Copied before the first change. */
  private sections: ReadonlyMap<string, Buffer>;
  private visibility?: Visibility;
  private ownSections?: Map<string, Buffer>;
  /** Lists that have changed since they were last turned into JSON. */
  private readonly edited = new Map<string, Map<string, SecretRecord>>();

  constructor(
    private readonly path: string,
    sections: ReadonlyMap<string, Buffer> = new Map(),
  ) {
    this.sections = sections;
  }

  copy(): Contents {
    const sections = this.serialize();
    this.ownSections = undefined;
    return new Contents(this.path, sections);
  }

  /** From now on, reads behave as if the rest were not there. Changes leave the rest as it is. */
  restrictTo(visibility: Visibility | undefined): this {
    this.visibility = visibility;
    return this;
  }

  /** Whether the caller may see a secret or a file of this name. */
  shows(project: string, name: string): boolean {
    return !this.visibility || (this.visibility.project(project) && this.visibility.secret(name));
  }

  /** For the rules that must hold for what a caller cannot see too. */
  unrestricted<Result>(read: () => Result): Result {
    const { visibility } = this;
    this.visibility = undefined;
    try {
      return read();
    } finally {
      this.visibility = visibility;
    }
  }

  get changed(): boolean {
    return this.ownSections !== undefined || this.edited.size > 0;
  }

  /** Rises with each commit. */
  get revision(): number {
    return Number(this.sections.get('revision')?.toString() ?? 0);
  }

  set revision(revision: number) {
    this.put('revision', revision);
  }

  projectNames(): string[] {
    return this.projectsWith('project/').filter((name) => this.visibility?.project(name) ?? true);
  }

  projectsWithDeleted(): string[] {
    return this.projectsWith('deleted/');
  }

  projectsWithRemovedFiles(): string[] {
    return this.projectsWith('files/').filter((name) => this.sections.get(`files/${name}`)!.includes('"deleted_at"'));
  }

  hasProject(name: string): boolean {
    return this.sections.has(sectionsOf(name).project);
  }

  project(name: string): ProjectRecord | undefined {
    const json = this.sections.get(sectionsOf(name).project);
    if (!json) return isScope(name) ? UNUSED_SCOPE : undefined;
    const record = parsedProjects.get(json) ?? (checkObject(this.path, parseSection(this.path, json)) as ProjectRecord);
    parsedProjects.set(json, record);
    return record;
  }

  putProject(name: string, record: ProjectRecord): void {
    this.put(sectionsOf(name).project, record);
  }

  removeProject(name: string): void {
    this.own().delete(sectionsOf(name).project);
  }

  /** The secrets in use, by name. */
  secrets(project: string): List {
    return this.visible(project, this.list(sectionsOf(project).secrets));
  }

  /** One secret in use or, with `deleted`, its last version before it was deleted. */
  secret(project: string, name: string, kind: 'secrets' | 'deleted' = 'secrets'): SecretRecord | undefined {
    return this.shows(project, name) ? this.list(sectionsOf(project)[kind]).get(name) : undefined;
  }

  /** The last version of each deleted secret, by name. */
  deleted(project: string): List {
    return this.visible(project, this.list(sectionsOf(project).deleted));
  }

  /** The versions before the last, oldest first. */
  history(project: string, name: string, kind: History = 'history'): readonly SecretRecord[] {
    const key = historySection(kind, project, name);
    const json = this.sections.get(key);
    if (json && !parsedHistories.has(json)) parsedHistories.set(json, this.records(key));
    return json ? parsedHistories.get(json)! : [];
  }

  /** The last version of each credential file, in use or removed, by name. */
  files(project: string): ReadonlyMap<string, FileRecord> {
    return this.visible(project, this.list(`files/${project}`));
  }

  putFile(project: string, record: FileRecord): void {
    requireStorable(record, true);
    this.edit(`files/${project}`).set(record.name, record);
  }

  purgeFile(project: string, name: string): void {
    this.remove(`files/${project}`, name);
    this.own().delete(historySection('file-history', project, name));
  }

  /** By provider. */
  oauthClients(): List {
    return this.list(OAUTH_SECTION);
  }

  putOAuthClient(provider: string, record: SecretRecord | undefined): void {
    if (!record) return this.remove(OAUTH_SECTION, provider);
    requireStorable(record, true);
    this.edit(OAUTH_SECTION).set(provider, record);
  }

  /** Makes this the secret's last version, in use or deleted as the record says. */
  putSecret(project: string, record: SecretRecord): void {
    requireStorable(record, false);
    const [into, from] = record.deleted_at ? (['deleted', 'secrets'] as const) : (['secrets', 'deleted'] as const);
    this.remove(sectionsOf(project)[from], record.name);
    this.edit(sectionsOf(project)[into]).set(record.name, record);
  }

  putHistory(project: string, name: string, records: readonly SecretRecord[]): void {
    if (records.length > 0) this.put(historySection('history', project, name), records);
  }

  addToHistory(project: string, record: SecretRecord, kind: History = 'history'): void {
    const key = historySection(kind, project, record.name);
    const earlier = this.sections.get(key);
    if (!earlier) return this.put(key, [record]);
    // Spliced in as text, so that a long history is not parsed for each change.
    const open = earlier.subarray(0, earlier.lastIndexOf(']'));
    this.own().set(
      key,
      Buffer.concat([open, Buffer.from(`${open.includes('{') ? ',' : ''}${JSON.stringify(record)}]`)]),
    );
  }

  /** Removes every version. */
  purge(project: string, name: string): void {
    this.remove(sectionsOf(project).secrets, name);
    this.remove(sectionsOf(project).deleted, name);
    this.own().delete(historySection('history', project, name));
  }

  /** Replaces every version of every secret and file. It refuses a section that it does not know, which could hold more. */
  mapRecords(change: (project: string, record: SecretRecord, isFile: boolean) => SecretRecord): void {
    for (const key of [...this.serialize().keys()]) {
      const [kind = '', project = ''] = key.split('/');
      if (kind === 'project' || kind === 'revision') continue;
      if (!['secrets', 'deleted', 'history', ...FILE_KINDS].includes(kind))
        throw newerFormat(this.path, 'it has an unknown section');
      const records = this.records(key).map((record) => change(project, record, FILE_KINDS.includes(kind)));
      this.put(key, records);
    }
  }

  serialize(): ReadonlyMap<string, Buffer> {
    for (const [key, list] of this.edited) {
      if (list.size === 0) {
        this.own().delete(key);
      } else {
        this.put(key, [...list.values()]);
        parsedLists.set(this.sections.get(key)!, list);
      }
    }
    this.edited.clear();
    return this.sections;
  }

  private visible(project: string, list: List): List {
    const { visibility } = this;
    if (!visibility) return list;
    return visibility.project(project) ? new Map([...list].filter(([name]) => visibility.secret(name))) : NO_SECRETS;
  }

  private own(): Map<string, Buffer> {
    return (this.sections = this.ownSections ??= new Map(this.sections));
  }

  private put(key: string, value: object | number): void {
    this.own().set(key, Buffer.from(JSON.stringify(value)));
  }

  private projectsWith(prefix: string): string[] {
    const names = [...this.sections.keys()]
      .filter((key) => key.startsWith(prefix))
      .map((key) => key.slice(prefix.length));
    if (!names.every((name) => PROJECT_PATTERN.test(name))) throw damaged(this.path, 'a project name is not valid');
    return names.sort();
  }

  private list(key: string): List {
    const json = this.sections.get(key);
    const known = this.edited.get(key) ?? (json ? parsedLists.get(json) : NO_SECRETS);
    if (known) return known;
    const list = new Map(this.records(key).map((record) => [record.name, record]));
    parsedLists.set(json!, list);
    return list;
  }

  private edit(key: string): Map<string, SecretRecord> {
    const list = this.edited.get(key) ?? new Map(this.list(key));
    this.edited.set(key, list);
    return list;
  }

  private remove(key: string, name: string): void {
    if (this.list(key).has(name)) this.edit(key).delete(name);
  }

  private records(key: string): SecretRecord[] {
    const json = this.sections.get(key);
    return json
      ? checkRecords(this.path, parseSection(this.path, json), FILE_KINDS.includes(key.split('/', 1)[0]!))
      : [];
  }
}
