import { TvaultError } from '../errors.js';
import { type Assignment, errorAt } from '../formats/dotenv.js';
import { hasReference } from '../formats/references.js';
import { checkName, checkValue } from './validate.js';

/** Splits a file's assignments into values to store, and names that only refer to the vault. Errors give the place. */
export function importable(assignments: Iterable<Assignment>): { entries: [string, string][]; references: string[] } {
  const entries: [string, string][] = [];
  const references: string[] = [];
  for (const { name, value, place } of assignments) {
    try {
      checkValue(checkName(name), value);
    } catch (error) {
      throw error instanceof TvaultError
        ? new TvaultError(error.code, `${place}: ${error.message}`, error.hint)
        : error;
    }
    if (/^encrypted:[A-Za-z0-9+/=]{100,}$/.test(value))
      throw errorAt(place, `the value of ${name} is encrypted by dotenvx`, 'dotenvx get | tvault import -');
    if (value.includes('«vault:'))
      throw errorAt(place, `the value of ${name} has been redacted`, 'Use the original file.');
    if (hasReference(value)) references.push(name);
    else entries.push([name, value]);
  }
  return { entries, references };
}
