import { asChanges, changesOf, newChange, purgeMarkOf } from './ancestry.js';
import { damaged, newerFormat, parseSection } from './format.js';
import { checkObject, checkRecords, requireStorable } from './record-checks.js';
import {
  ALL_PROJECTS,
  isScope,
  type Item,
  type ItemRecord,
  type Kind,
  NO_PROJECT,
  PROJECT_PATTERN,
  type ProjectRecord,
  type RecoverySlot,
} from './records.js';

type List = ReadonlyMap<string, ItemRecord>;

/** Which projects and secrets a caller can see. */
export interface Visibility {
  readonly project: (name: string) => boolean;
  readonly secret: (name: string) => boolean;
}

/** Parsed sections by their JSON, which never changes. Copies of a vault's contents share them. */
const parsedLists = new WeakMap<Buffer, List>();
const parsedHistories = new WeakMap<Buffer, readonly ItemRecord[]>();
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

/** The sections whose records are named and encrypted as files. */
const FILE_SECTIONS = ['files', 'file-history', 'oauth', 'logins', 'teams', 'identities'];
const OAUTH_SECTION = `oauth/${ALL_PROJECTS}`;
const LOGINS_SECTION = `logins/${ALL_PROJECTS}`;
const TEAMS_SECTION = `teams/${ALL_PROJECTS}`;
/** These hold no record. */
const PLAIN_SECTIONS = ['project', 'revision', 'purged', 'recovery'];
const IDENTITIES_SECTION = `identities/${NO_PROJECT}`;

/** Deleted values have a section of their own, and deleted files stay among the others. */
const listSection = (kind: Kind, project: string, isDeleted: boolean): string =>
  kind === 'file' ? `files/${project}` : sectionsOf(project)[isDeleted ? 'deleted' : 'secrets'];

/** A section's name is ASCII without spaces, which a file's name need not be. */
const historySection = (kind: Kind, project: string, name: string): string =>
  `${kind === 'file' ? 'file-history' : 'history'}/${project}/${encodeURIComponent(name)}`;

/** The projects and secrets of a vault. Sections are parsed when first read, and the rest are written back as they came. */
export class Contents {
  /** Copied before the first change. */
  private sections: ReadonlyMap<string, Buffer>;
  private visibility?: Visibility;
  private ownSections?: Map<string, Buffer>;
  /** Lists that have changed since they were last turned into JSON. */
  private readonly edited = new Map<string, Map<string, ItemRecord>>();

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

  projectsWithDeleted(kind: Kind): string[] {
    if (kind === 'value') return this.projectsWith('deleted/');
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
    this.remove(TEAMS_SECTION, `team.${name}`);
  }

  /** Those in use, by name. */
  items(project: string, kind: Kind = 'value'): List {
    return this.visible(project, this.listIn(kind, project, false));
  }

  /** The last version of each deleted one, by name. */
  deletedItems(project: string, kind: Kind = 'value'): List {
    return this.visible(project, this.listIn(kind, project, true));
  }

  item(project: string, name: string, kind: Kind = 'value'): ItemRecord | undefined {
    return this.shows(project, name) ? this.listIn(kind, project, false).get(name) : undefined;
  }

  deletedItem(project: string, name: string, kind: Kind = 'value'): ItemRecord | undefined {
    return this.shows(project, name) ? this.listIn(kind, project, true).get(name) : undefined;
  }

  /** The versions before the last, oldest first. */
  history(project: string, name: string, kind: Kind): readonly ItemRecord[] {
    const key = historySection(kind, project, name);
    const json = this.sections.get(key);
    if (json && !parsedHistories.has(json)) parsedHistories.set(json, this.records(key));
    return json ? parsedHistories.get(json)! : [];
  }

  /** By provider. */
  oauthClients(): List {
    return this.list(OAUTH_SECTION);
  }

  putOAuthClient(provider: string, record: ItemRecord | undefined): void {
    if (!record) return this.remove(OAUTH_SECTION, provider);
    requireStorable(record, true);
    this.edit(OAUTH_SECTION).set(provider, record);
  }

  /** By id. */
  logins(): List {
    return this.list(LOGINS_SECTION);
  }

  putLogin(record: ItemRecord): void {
    requireStorable(record, true);
    this.edit(LOGINS_SECTION).set(record.name, record);
  }

  /** Removes each login to which no version of any secret leads. */
  dropUnusedLogins(): void {
    for (const id of [...this.logins().keys()]) {
      const isUsed = this.serialize()
        .values()
        .some((json) => json.includes(`"login":"${id}"`));
      if (!isUsed) this.remove(LOGINS_SECTION, id);
    }
  }

  /** What a project knows of its team file. */
  team(project: string): ItemRecord | undefined {
    return this.list(TEAMS_SECTION).get(`team.${project}`);
  }

  putTeam(record: ItemRecord): void {
    requireStorable(record, true);
    this.edit(TEAMS_SECTION).set(record.name, record);
  }

  get recovery(): RecoverySlot | undefined {
    const json = this.sections.get('recovery');
    return json && (checkObject(this.path, parseSection(this.path, json)) as RecoverySlot);
  }

  set recovery(slot: RecoverySlot | undefined) {
    if (slot) this.put('recovery', slot);
    else this.own().delete('recovery');
  }

  /** The ids of the changes to what has been purged, so that a merge does not bring it back. */
  purgedChanges(project: string): Set<string> {
    const json = this.sections.get(`purged/${project}`);
    return new Set(json ? [parseSection(this.path, json)].flat().map(String) : []);
  }

  /** The last version, in use or deleted, whatever the caller may see. */
  lastOf(project: string, name: string, kind: Kind): ItemRecord | undefined {
    return (
      this.list(listSection(kind, project, false)).get(name) ?? this.list(listSection(kind, project, true)).get(name)
    );
  }

  /** By name. Each has its recipient for a description. */
  identities(): List {
    return this.list(IDENTITIES_SECTION);
  }

  putIdentity(record: ItemRecord): void {
    requireStorable(record, true);
    this.edit(IDENTITIES_SECTION).set(record.name, record);
  }

  /** Makes this the item's last version, in use or deleted as the record says. It is a new change, unless `changes` says which it is. */
  putItem({ kind, project, record: given }: Item, changes?: string): void {
    const last = changes === undefined ? this.lastOf(project, given.name, kind) : undefined;
    const record = { ...given, changes: changes ?? (last ? asChanges(newChange(), ...changesOf(last)) : newChange()) };
    requireStorable(record, kind === 'file');
    const isDeleted = record.deleted_at !== undefined;
    if (kind === 'value') this.remove(listSection(kind, project, !isDeleted), record.name);
    this.edit(listSection(kind, project, isDeleted)).set(record.name, record);
  }

  putHistory(project: string, name: string, records: readonly ItemRecord[]): void {
    if (records.length > 0) this.put(historySection('value', project, name), records);
    else this.own().delete(historySection('value', project, name));
  }

  addToHistory({ kind, project, record: whole }: Item): void {
    const record = { ...whole, changes: whole.changes?.split(' ', 1)[0] };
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

  notePurged(project: string, name: string, changes: readonly string[]): void {
    this.put(`purged/${project}`, [...this.purgedChanges(project), ...changes.map((id) => purgeMarkOf(id, name))]);
  }

  /** Removes every version. */
  purge(project: string, name: string, kind: Kind): void {
    const last = this.lastOf(project, name, kind);
    // An override follows from the team's value, which must outlive it.
    if (last && !last.local) this.notePurged(project, name, changesOf(last));
    for (const isDeleted of [false, true]) this.remove(listSection(kind, project, isDeleted), name);
    this.own().delete(historySection(kind, project, name));
  }

  /** Replaces every version of every item. It refuses a section that it does not know, which could hold more. */
  mapRecords(change: (item: Item) => ItemRecord): void {
    for (const key of [...this.serialize().keys()]) {
      const [section = '', project = ''] = key.split('/');
      if (PLAIN_SECTIONS.includes(section)) continue;
      if (!['secrets', 'deleted', 'history', ...FILE_SECTIONS].includes(section))
        throw newerFormat(this.path, 'it has an unknown section');
      const kind = FILE_SECTIONS.includes(section) ? 'file' : 'value';
      const records = this.records(key).map((record) => change({ kind, project, record }));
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

  private listIn(kind: Kind, project: string, isDeleted: boolean): List {
    const list = this.list(listSection(kind, project, isDeleted));
    return kind === 'value' ? list : new Map([...list].filter(([, record]) => !record.deleted_at !== isDeleted));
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

  private edit(key: string): Map<string, ItemRecord> {
    const list = this.edited.get(key) ?? new Map(this.list(key));
    this.edited.set(key, list);
    return list;
  }

  private remove(key: string, name: string): void {
    if (this.list(key).has(name)) this.edit(key).delete(name);
  }

  private records(key: string): ItemRecord[] {
    const json = this.sections.get(key);
    return json
      ? checkRecords(this.path, parseSection(this.path, json), FILE_SECTIONS.includes(key.split('/', 1)[0]!))
      : [];
  }
}
