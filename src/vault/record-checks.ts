// A locked read has no MAC to rely on, and what it reads goes to terminals and shells.
import { errors } from '../errors.js';
import { damaged } from './format.js';
import { EXPOSURES, hasValidRules, isFileName, type ItemRecord, NAME_PATTERN } from './records.js';

const isText = (value: unknown): boolean => typeof value === 'string';

export function checkRecords(path: string, parsed: unknown, areFiles: boolean): ItemRecord[] {
  if (!Array.isArray(parsed)) throw damaged(path, 'a list of secrets is not a list');
  return parsed.map((item) => {
    const record = checkObject(path, item) as ItemRecord;
    if (isValidRecord(record, areFiles)) return record;
    throw damaged(path, 'the record of a secret is not valid');
  });
}

/** Whatever a caller sent, nothing is written that could not be read back. */
export function requireStorable(record: ItemRecord, isFile: boolean): void {
  if (isValidRecord(record, isFile)) return;
  throw errors.invalid_input('A field of the request has the wrong type.', 'Use the tvault command.');
}

function isValidRecord(record: ItemRecord, isFile: boolean): boolean {
  const { name, version, exposure, description = '', ref = '', created_at, updated_at, value } = record;
  const { expires_at = '', login = '', changes = '' } = record;
  return (
    [name, description, ref, created_at, updated_at, expires_at, login, changes, value].every(isText) &&
    (isFile ? isFileName(name) : NAME_PATTERN.test(name)) &&
    Number.isInteger(version) &&
    EXPOSURES.includes(exposure) &&
    hasValidRules(record)
  );
}

export function checkObject(path: string, item: unknown): object {
  if (typeof item !== 'object' || item === null) throw damaged(path, 'a record is not an object');
  return item;
}
