// Each change to an item has an id, and its record lists those of the changes that led to it. Two copies of an item can so tell
// which is the later, or that both have changed, with no clock and no third copy.
import type { ItemRecord } from './records.js';

/** Further back than this, an earlier copy is taken for a rival, which loses nothing. */
const MOST_CHANGES = 64;

type Changed = Pick<ItemRecord, 'changes' | 'version' | 'updated_at' | 'deleted_at'>;

/** It need only differ from the other ids of one item. */
export const newChange = (): string => Math.floor(Math.random() * 36 ** 10).toString(36);

/** The latest first. A record from format 1 has none, and gets one that every copy of it works out alike. */
export const changesOf = ({ changes, version, updated_at, deleted_at }: Changed): string[] =>
  changes?.split(' ') ?? [`${version}@${Date.parse(deleted_at ?? updated_at)}`];

export const asChanges = (...ids: readonly string[]): string => [...new Set(ids)].slice(0, MOST_CHANGES).join(' ');

/** How a purge remembers a change. Items from one import share an id from format 1, so that one is tied to its name. */
export const purgeMarkOf = (id: string, name: string): string =>
  id.includes('@') ? process.getBuiltinModule('node:crypto').hash('sha256', `${id} ${name}`).slice(0, 12) : id;
