import { Contents } from '../vault/contents.js';
import type { ItemRecord, Kind } from '../vault/records.js';
import type { ReadContext } from './context.js';

/** A vault of records that are not encrypted, so that they get the same selectors, refusals and redaction as a real one's. A file is in base64. */
export function contextInMemory(records: readonly (ItemRecord & { kind?: Kind })[], project: string): ReadContext {
  const contents = new Contents('the secrets in memory');
  contents.putProject(project, { created_at: '' });
  for (const { kind = 'value', ...record } of records) contents.putItem({ kind, project, record });
  return {
    contents,
    project,
    keys: {
      decrypt: ({ kind, record }) => Buffer.from(record.value, kind === 'file' ? 'base64' : 'utf8'),
      decryptText: ({ record }) => record.value,
    },
    touch: () => undefined,
    needsPerson: () => undefined,
  };
}
