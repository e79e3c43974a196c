// Apart from index.ts, which only a broker with a model loads.
import { Refusal } from '../refusal.js';

export const MAX_MODEL_BYTES = 64 * 1024 * 1024;

export const tooLargeForModel = (): Refusal =>
  new Refusal(403, 'A request to a model can have up to 64 MiB, since it is searched for secrets.', 'Send less.');
