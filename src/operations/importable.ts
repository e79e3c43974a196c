import { TvaultError } from '../errors.js';
import { type Assignment, errorAt } from '../formats/dotenv.js';
import { hasReference } from '../formats/references.js';
import type { ImportEntry } from './import.js';
import { checkName, checkValue } from './validate.js';

/** Splits a file's assignments into values to store, and names that only refer to the vault. Errors give the place. */
export function importable(assignments: Iterable<Assignment>): { entries: ImportEntry[]; references: string[] } {
  const entries: ImportEntry[] = [];
  const references: string[] = [];
  for (const { name, value, place, uses } of assignments) {
    try {
      checkValue(checkName(name), value);
    } catch (error) {
      throw error instanceof TvaultError
        ? new TvaultError(error.code, `${place}: ${error.message}`, error.hint)
        : error;
    }
    if (/^encrypted:[A-Za-z0-9+/=]{100,}$/.test(value))
      throw errorAt(place, `the value of ${name} is encrypted by dotenvx`, 'dotenvx get | tvault import -');
    if (hasReference(value)) references.push(name);
    else entries.push(uses?.length ? [name, value, { uses }] : [name, value]);
  }
  return { entries, references };
}
