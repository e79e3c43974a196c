import { damaged, newerFormat, parseSection } from './format.js';
import {
  EXPOSURES,
  NAME_PATTERN,
  PROJECT_PATTERN,
  type ProjectRecord,
  RESERVED_FIELDS,
  type SecretRecord,
} from './records.js';

/** The projects and secrets of a vault. Sections are parsed when first read, and the rest are written back as they came. */
export class Contents {
  private readonly sections: Map<string, Buffer>;
  private readonly lists = new Map<string, ReadonlyMap<string, SecretRecord>>();
  /** Lists that have changed since they were last turned into JSON. */
  private readonly edited = new Map<string, Map<string, SecretRecord>>();
  changed = false;

  constructor(
    private readonly path: string,
    sections: ReadonlyMap<string, Buffer> = new Map(),
  ) {
    this.sections = new Map(sections);
  }

  projectNames(): string[] {
    const names = [...this.sections.keys()].flatMap((key) => (key.startsWith('project/') ? key.slice(8) : []));
    if (!names.every((name) => PROJECT_PATTERN.test(name))) throw damaged(this.path, 'a project name is not valid');
    return names.sort();
  }

  project(name: string): ProjectRecord | undefined {
    const json = this.sections.get(`project/${name}`);
    return json && (this.checkObject(parseSection(this.path, json)) as ProjectRecord);
  }

  putProject(name: string, record: ProjectRecord): void {
    this.put(`project/${name}`, record);
  }

  /** The secrets in use, by name. */
  secrets(project: string): ReadonlyMap<string, SecretRecord> {
    return this.list(`secrets/${project}`);
  }

  /** The last version of each deleted secret, by name. */
  deleted(project: string): ReadonlyMap<string, SecretRecord> {
    return this.list(`deleted/${project}`);
  }

  /** The versions before the last, oldest first. */
  history(project: string, name: string): SecretRecord[] {
    return this.records(`history/${project}/${name}`);
  }

  /** Makes this the secret's last version, in use or deleted as the record says. */
  putSecret(project: string, record: SecretRecord): void {
    const [into, from] = record.deleted_at ? ['deleted', 'secrets'] : ['secrets', 'deleted'];
    if (this.list(`${from}/${project}`).has(record.name)) this.edit(`${from}/${project}`).delete(record.name);
    this.edit(`${into}/${project}`).set(record.name, record);
  }

  putHistory(project: string, name: string, records: readonly SecretRecord[]): void {
    this.put(`history/${project}/${name}`, records);
  }

  /** Replaces every version of every secret. It refuses a section that it does not know, which could hold more. */
  mapRecords(change: (project: string, record: SecretRecord) => SecretRecord): void {
    for (const key of this.serialize().keys()) {
      const [kind = '', project = ''] = key.split('/');
      if (kind === 'project') continue;
      if (!['secrets', 'deleted', 'history'].includes(kind)) throw newerFormat(this.path, 'it has an unknown section');
      const records = this.records(key).map((record) => change(project, record));
      this.put(key, records);
    }
    this.lists.clear();
  }

  serialize(): ReadonlyMap<string, Buffer> {
    for (const [key, list] of this.edited) {
      if (list.size > 0) this.put(key, [...list.values()]);
      else this.sections.delete(key);
    }
    this.edited.clear();
    return this.sections;
  }

  private put(key: string, value: object): void {
    this.sections.set(key, Buffer.from(JSON.stringify(value)));
    this.changed = true;
  }

  private list(key: string): ReadonlyMap<string, SecretRecord> {
    const list = this.lists.get(key) ?? new Map(this.records(key).map((record) => [record.name, record]));
    this.lists.set(key, list);
    return list;
  }

  private edit(key: string): Map<string, SecretRecord> {
    const list = this.edited.get(key) ?? new Map(this.list(key));
    this.edited.set(key, list);
    this.lists.set(key, list);
    this.changed = true;
    return list;
  }

  private records(key: string): SecretRecord[] {
    const json = this.sections.get(key);
    const parsed = json ? parseSection(this.path, json) : [];
    if (!Array.isArray(parsed)) throw damaged(this.path, 'a list of secrets is not a list');
    return parsed.map((item) => this.checkRecord(item));
  }

  /** A locked read has no MAC to rely on, and what it reads goes to terminals and shells. */
  private checkRecord(item: unknown): SecretRecord {
    const record = this.checkObject(item) as SecretRecord;
    const { name, version, exposure, description = '', created_at, updated_at, value } = record;
    const texts = [name, description, created_at, updated_at, value];
    if (
      !texts.every(isText) ||
      !NAME_PATTERN.test(name) ||
      !Number.isInteger(version) ||
      !EXPOSURES.includes(exposure)
    ) {
      throw damaged(this.path, 'the record of a secret is not valid');
    }
    return record;
  }

  private checkObject(item: unknown): object {
    if (typeof item !== 'object' || item === null) throw damaged(this.path, 'a record is not an object');
    const reserved = RESERVED_FIELDS.find((field) => field in item);
    if (reserved) throw newerFormat(this.path, `a record has the field "${reserved}"`);
    return item;
  }
}

const isText = (value: unknown): boolean => typeof value === 'string';
