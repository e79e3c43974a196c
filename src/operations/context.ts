import type { Contents } from '../vault/contents.js';
import type { Keys } from '../vault/keys.js';

/** Who is asking, for the audit log. */
export interface Caller {
  readonly front_end: string;
  /** The program behind the front end. */
  readonly client?: string;
}

/** What the gate gives an operation: the authenticated vault, as of now. */
export interface Context {
  readonly contents: Contents;
  readonly keys: Keys;
  readonly project: string;
  /** RFC 3339. */
  readonly now: string;
  /** False when the unlock agent stands in for it. */
  readonly hasPassphrase: boolean;
  /** Notes a secret for the audit entry. */
  readonly touch: (project: string, name: string) => void;
}
