import type { CallerName } from '../audit/log.js';
import type { Lease } from '../broker/handles.js';
import type { ModelSecrets } from '../broker/model/index.js';
import type { Person } from '../broker/questions.js';
import type { Fetch } from '../operations/gate/index.js';
import type { Rules } from '../vault/records.js';

/** The vault behind a broker. A sealed file that is opened without the vault has none. */
export interface VaultLink {
  readonly folder: string;
  readonly project: string;
  readonly caller: CallerName;
  /** Through the gate, without a prompt. */
  readonly lease: (project: string, name: string) => Promise<Lease>;
  readonly keepRotated: (last: Lease, value: string, limit: Rules) => Promise<void>;
  readonly hiddenFromModel: (project: string) => Promise<ModelSecrets>;
  readonly fetch: Fetch;
  /** Only in the unlock agent. */
  readonly ask?: Person['ask'];
  /** Makes the commands in a hint lead to this vault, and to the project. */
  readonly pasteable: (hint: string, project: string) => Promise<string> | string;
  readonly onLock?: () => void;
  /** Only in the unlock agent. */
  readonly lock?: (reason: string) => void;
}
