import { Contents } from '../vault/contents.js';
import type { ItemRecord } from '../vault/records.js';
import type { ReadContext } from './context.js';

/** A vault of records that are not encrypted, so that they get the same selectors, refusals and redaction as a real one's. */
export function contextInMemory(records: readonly ItemRecord[], project: string): ReadContext {
  const contents = new Contents('the secrets in memory');
  contents.putProject(project, { created_at: '' });
  for (const record of records) contents.putItem({ kind: 'value', project, record });
  return {
    contents,
    project,
    keys: { decrypt: ({ record }) => Buffer.from(record.value), decryptText: ({ record }) => record.value },
    touch: () => undefined,
    needsPerson: () => undefined,
  };
}
