// The rules of an unlocked vault. An operation is a function from a context and plain data to plain data, and does no I/O.
// gate/ is the only way in. items/ keeps values and files, projects/ groups them, use/ gives them to commands,
// transfer/ moves them in and out, and links/ stores what a person enters at another's request.
import type { TvaultError } from '../errors.js';
import type { Remedy } from '../remedies.js';
import type { Contents } from '../vault/contents.js';
import type { Keys } from '../vault/keys.js';
import type { Item, Kind } from '../vault/records.js';
import type { Policy } from './gate/policy.js';

/** What the gate gives an operation: the authenticated vault, as of now. */
export interface Context extends ReadContext {
  readonly keys: Keys;
  /** RFC 3339. */
  readonly now: string;
  /** The caller has the passphrase itself, and the right to decide by it. */
  readonly isPerson: boolean;
}

/** Enough to use and reveal items, which a sealed file can supply too. */
export interface ReadContext {
  readonly contents: Contents;
  readonly keys: Pick<Keys, 'decrypt' | 'decryptText'>;
  readonly project: string;
  /** For an MCP client. `contents` then shows only what it allows. */
  readonly policy?: Policy;
  /** This is the unlock agent, whose results go to another process. */
  readonly isDelegated?: boolean;
  readonly isSealed?: boolean;
  /** The values from outside vaults that the operation has asked for, by their URIs. */
  readonly fetched?: ReadonlyMap<string, string>;
  /** Why the logins that were due, by their ids, could not be refreshed. */
  readonly refreshFailures?: ReadonlyMap<string, TvaultError>;
  /** Values are shown to this caller only with a person's approval. */
  readonly mustAskToSee?: boolean;
  /**
   * Notes a step that only a person may allow. The operation goes on, so that one approval can name all such steps,
   * but the gate then neither commits its changes nor gives out its result until that is granted.
   */
  readonly needsPerson: (need: Need) => void;
  /** Notes an item for the audit entry. */
  readonly touch: (project: string, name: string, kind?: Kind) => void;
}

export interface Need {
  /** Exactly what would happen, as an order such as "Show A (version 2)". */
  readonly what: string;
  readonly names?: readonly string[];
  /** What else must stay as it was, such as the encrypted values: another secret can be put under a name. */
  readonly about?: readonly string[];
  /** The particulars, which bind an approval for one use, and not one for a time. */
  readonly thisTime?: { readonly what: readonly string[]; readonly about: readonly string[] };
  /** A way that needs nobody. */
  readonly instead?: Remedy;
}

/**
 * What an operation returns if some of its values may be in outside vaults. By then it has made its refusals, so nothing
 * is fetched in vain. The gate has the caller fetch those among the items, and then calls `finish`.
 */
export class NeedsValues<Result> {
  constructor(
    readonly items: readonly Item[],
    readonly finish: () => Result,
  ) {}
}
