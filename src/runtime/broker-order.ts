// What a front end asks of a broker, and gets back. It is the same in the unlock agent and in a process that has the passphrase.
import type { Limits } from '../broker/handles.js';
import type { ModelHosts, ModelUse } from '../broker/model/index.js';
import type { Network } from '../broker/network.js';
import type { Custody } from '../operations/use/lease.js';
import type { Hidden } from '../redact/hidden.js';
import type { Secret } from '../redact/secret.js';

export interface BrokerSettings {
  /** Refuse what is on no list. */
  readonly listed: boolean;
  readonly allowed: readonly string[];
  readonly tunnelled: readonly string[];
  readonly limits: Limits;
}

export interface BrokerOrder {
  readonly settings: BrokerSettings;
  /** The caller's own. The unlock agent sends no value that way. */
  readonly network: Network;
  /** By default, a free port on loopback. */
  readonly listen?: { readonly host?: string; readonly port?: number; readonly path?: string };
  /** Where its SSH agent listens, if it has a key for one. */
  readonly sshSocket?: string;
  /** Where the command's model is, and the caller's own values to keep from it. */
  readonly model?: ModelHosts & { readonly alsoHidden: readonly Secret[] };
  /** The port that a relay leads to that path. */
  readonly relayPort?: number;
  readonly purpose:
    | { readonly kind: 'request' }
    | { readonly kind: 'run'; readonly id: string }
    /** `tvault broker` makes more handles when asked: for these names, if it was started for some. */
    | { readonly kind: 'project'; readonly names?: readonly string[] };
}

export interface RunningBroker {
  readonly proxyUrl: string;
  readonly listsLoopback: boolean;
  /** Its certificate. */
  authority(): Promise<string>;
  /** The secrets that requests have carried. */
  used(): Promise<string[]>;
  modelUse(): Promise<ModelUse | undefined>;
  /** Takes in the handles of a later grant. */
  adopt(custody: Custody): Promise<void>;
  /** Nothing if the host may be reached. Otherwise why not, with the approval that waits for it, if one does. */
  askForHost(host: string): Promise<{ message: string; hint: string; approval?: string } | null>;
  /** Its handles are dead when this resolves. */
  close(): Promise<void>;
  /** Called if the unlock agent ends under it. */
  onLost?: () => void;
  /** Called with what the user should know now. */
  onNotice?: (text: string) => void;
}

export type StartBroker = (order: BrokerOrder, custody?: Custody) => Promise<RunningBroker>;

/** Lets the unlock agent drop what it has kept for an operation's result. */
export function release({ custody, hidden }: { readonly custody?: Custody; readonly hidden?: Hidden }): void {
  if (custody && 'ticket' in custody) custody.release?.();
  hidden?.remote?.close();
}
