/** From the loosest to the strictest. */
export const EXPOSURES = ['plain', 'secret', 'use-only', 'brokered'] as const;

export type Exposure = (typeof EXPOSURES)[number];

export const isStricter = (a: Exposure, b: Exposure): boolean => EXPOSURES.indexOf(a) > EXPOSURES.indexOf(b);

export const NAME_PATTERN = /^[A-Za-z_][A-Za-z0-9_]{0,254}$/;
export const PROJECT_PATTERN = /^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$/;
export const DEFAULT_PROJECT = 'default';
/** The identity that a person joins teams with, apart from any that was made for a CI job. */
export const OWN_IDENTITY = 'me';
/** In a project's place, for what belongs to the whole vault. */
export const ALL_PROJECTS = '*';
/** In a project's place, for an identity. */
export const NO_PROJECT = '-';

/** Whether a project is one that --scope selects. */
export const isScope = (project: string): boolean => /^scope-[\da-f]{40}$/.test(project);

export const isFileName = (name: string): boolean =>
  Buffer.byteLength(name) <= 255 &&
  name.isWellFormed() &&
  !/[\p{Cc}\\]|^~|^[a-z]:/iu.test(name) &&
  name.split('/').every((part) => !/^\.{0,2}$/.test(part));

/** Where a brokered value may be sent, by which methods (any, if absent), and where besides credential headers. */
export interface Rules {
  readonly hosts?: readonly string[];
  readonly methods?: readonly string[];
  readonly places?: readonly string[];
  /** Each is `[METHOD ]/path`: requests that wait for a person, and requests that are refused. */
  readonly ask?: readonly string[];
  readonly deny?: readonly string[];
}

export const rulesOf = ({ hosts, methods, places, ask, deny }: Rules): Rules => ({ hosts, methods, places, ask, deny });

export const hasRules = (rules: Rules): boolean => Object.values(rulesOf(rules)).some((list) => list != null);

/** A brokered secret has hosts, and no other has any rule. */
export function hasValidRules(record: Rules & { exposure: unknown }): boolean {
  if (record.exposure !== 'brokered') return !hasRules(record);
  const { hosts, methods, places, ask, deny } = record;
  return [hosts, methods ?? [], places ?? [], ask ?? [], deny ?? []].every(
    (list) => Array.isArray(list) && list.every((item) => typeof item === 'string'),
  );
}

/** An item is a value, which a command gets in a variable, or a credential file, whose name is a relative path. */
export const KINDS = ['value', 'file'] as const;

export type Kind = (typeof KINDS)[number];

/** One version of an item. Times are RFC 3339, in UTC. */
export interface ItemRecord extends Rules {
  readonly name: string;
  readonly version: number;
  readonly exposure: Exposure;
  readonly description?: string;
  readonly created_at: string;
  readonly updated_at: string;
  readonly deleted_at?: string;
  /** When a change first found it deleted for over 30 days. */
  readonly expired_at?: string;
  /** Where an outside vault has the value. What is encrypted is then this URI too. */
  readonly ref?: string;
  /** The ids of this change and of those before it: see ancestry.ts. */
  readonly changes?: string;
  /** A personal override, which goes into no shared file. */
  readonly local?: true;
  /** For a token from `tvault login`: when it expires, and the login that can refresh it. */
  readonly expires_at?: string;
  readonly login?: string;
  /** For a file: the variable that is set to its path. */
  readonly variable?: string;
  /** Encrypted. */
  readonly value: string;
}

/** A record with the project that holds it, which for an inherited one is not the project asked about. */
export interface Item {
  readonly kind: Kind;
  readonly project: string;
  readonly record: ItemRecord;
}

export interface ProjectRecord {
  readonly created_at: string;
  readonly description?: string;
  /** The project whose secrets this one inherits. */
  readonly extends?: string;
  /** The age public keys that its use-only secrets may be sealed to. */
  readonly recipients?: readonly string[];
  /** What people call those recipients. */
  readonly labels?: Readonly<Record<string, string>>;
  /** No guest may have its secrets. */
  readonly host_only?: true;
}

/** The vault key, in a libsodium sealed box to the public half of the recovery key. Both are base64. */
export interface RecoverySlot {
  readonly public: string;
  readonly key: string;
  readonly created_at: string;
}
