// One exchange per connection, in lines of JSON: the agent greets, the client asks, the agent answers.
// If the operation needs values from outside vaults, the agent asks for those first, and the client answers.
// Where brokered values are to be hidden, the connection then carries the search for them. One that starts a broker lasts too.
import { join } from 'node:path';
import type { CallerName } from '../audit/log.js';
import type { Network } from '../broker/network.js';
import type { Caller } from '../operations/gate/caller.js';
import type { OperationRequest } from '../operations/gate/table.js';
import type { Sought } from '../redact/search/remote.js';
import type { BrokerOrder } from '../runtime/broker-order.js';
import type { Reference } from '../sources/fetch.js';

/** An agent of another build may hold other rules, and is not used. */
export const BUILD = BUILD_ID;

export const SOCKET_NAME = 'agent.sock';

/** The agent holds this lock for as long as it lives, and writes its process id there. */
export const lockPath = (folder: string): string => join(folder, 'agent.lock');

export interface Timers {
  readonly maxMs: number;
  readonly idleMs?: number;
}

export interface Greeting {
  readonly build: string;
  readonly pid: number;
  readonly expires_at: string;
  /** When it locks if it is not used before then. */
  readonly idle_expires_at: string | null;
  /** The proxy and the roots that brokered secrets go by. */
  readonly network: Network['variables'];
  /** It has let go of the keys, and stays only for the runs that are under way. */
  readonly is_locked?: boolean;
}

/** What an answer has in the place of the parts that stay in the agent. */
export interface Kept {
  readonly ticket?: string;
  readonly sought?: Sought;
}

export interface StartMessage {
  readonly type: 'broker';
  readonly order: BrokerOrder;
  /** It works once. */
  readonly ticket?: string;
  readonly project: string;
  readonly caller: Caller;
  readonly namespace: string;
}

export type BrokerQuestion =
  | StartMessage
  | { readonly type: 'adopt'; readonly ticket: string }
  | { readonly type: 'host'; readonly host: string }
  | { readonly type: 'authority' | 'used' | 'model-use' | 'close' };

/** What only the caller can do for its broker. */
export type CallerQuestion =
  | { readonly type: 'fetch'; readonly references: readonly Reference[] }
  | { readonly type: 'notice'; readonly text: string }
  | { readonly type: 'pasteable'; readonly hint: string; readonly project: string };

export interface FetchRequest {
  readonly fetch: readonly Reference[];
}

export type Message =
  | { readonly type: 'perform'; readonly request: OperationRequest; readonly caller: Caller }
  | {
      readonly type: 'renew';
      readonly passphrase: string;
      readonly timers: Timers;
      readonly network: Network;
      readonly caller: CallerName;
    }
  | { readonly type: 'compare'; readonly network: Network }
  | { readonly type: 'approvals'; readonly areGranted?: boolean }
  | {
      readonly type: 'approve';
      readonly id: string;
      readonly passphrase: string;
      readonly forMs?: number;
      readonly caller: CallerName;
    }
  /** `isWithdrawn` says that the asker will use the passphrase instead. */
  | { readonly type: 'refuse'; readonly id: string; readonly isWithdrawn?: boolean; readonly caller: CallerName }
  // Every version must understand this one. Unless it names this build, the agent gives up its socket too.
  | { readonly type: 'stop'; readonly caller: CallerName; readonly build?: string };
