import type { Contents } from '../vault/contents.js';
import type { Keys } from '../vault/keys.js';

/** What the gate gives an operation: the authenticated vault, as of now. */
export interface Context {
  readonly contents: Contents;
  readonly keys: Keys;
  readonly project: string;
  /** RFC 3339. */
  readonly now: string;
}
