import { object, type output as Parsed, strictObject, string, type ZodObject, type ZodRawShape } from 'zod';
import type { VaultClient } from '../client/index.js';
import type { Caller, Right } from '../operations/gate/caller.js';
import type { Policy } from '../operations/gate/policy.js';
import type { Action, Input, Result } from '../operations/gate/table.js';
import type { Selectors } from '../operations/items/selection.js';
import { checkName } from '../operations/items/validate.js';
import type { Secret } from '../redact/secret.js';
import type { BrokerSettings, StartBroker } from '../runtime/broker-order.js';
import type { Contents } from '../vault/contents.js';
import type { Address } from '../web/server.js';
import type { Paths } from './paths.js';

/** What the server is given by the command that starts it. */
export interface Setup {
  readonly folder: string;
  readonly client: VaultClient;
  readonly policy: Policy;
  /** Vault folders and passphrase files. */
  readonly concealed: () => string[];
  /** Starts the scope from its profile, if that is due and the vault is unlocked. */
  readonly prepare: () => Promise<unknown>;
  readonly currentProject: () => string;
  readonly linkAddress: () => Address;
  readonly alsoHidden: () => Secret[];
}

/** One call of a tool. */
export interface Call {
  readonly setup: Setup;
  readonly project: string;
  readonly caller: Caller;
  readonly signal: AbortSignal;
  /** Through the gate, under the policy. */
  readonly perform: <A extends Action>(action: A, input: Input<A>) => Promise<Result<A>>;
  /** The same, for a broker. */
  readonly startBroker: StartBroker;
  /** What can be read while locked, under the policy. */
  readonly catalog: (name?: string) => Contents;
  readonly paths: () => Promise<Paths>;
}

export interface Tool {
  readonly name: string;
  readonly description: string;
  readonly right: Right;
  /** The command that it stands for, where an error suggests that one. `history` and `request` stand with any name. */
  readonly command?: readonly string[];
  /** Without `project`, it covers every allowed one. */
  readonly spansProjects?: boolean;
  /** Its result has a `url` for the user. */
  readonly asksToOpen?: boolean;
  readonly input: ZodObject;
  readonly output: ZodObject;
  readonly act: (input: never, call: Call) => object | Promise<object>;
}

/** Names only: with NEW=OLD, a value could be put under a name that runs code. */
export const selecting = (names?: readonly string[]): Selectors => ({ only: names?.map(checkName) });

export const brokerSettingsUnder = (policy: Policy, listed: boolean): BrokerSettings => ({
  listed,
  allowed: policy.hosts_allow ?? [],
  tunnelled: [],
  limits: {},
});

export function tool<In extends ZodRawShape, Out extends ZodRawShape>(
  spec: Omit<Tool, 'input' | 'output' | 'act'> & {
    input: In;
    output: Out;
    act: (
      input: Parsed<ZodObject<In>> & { project?: string },
      call: Call,
    ) => Parsed<ZodObject<Out>> | Promise<Parsed<ZodObject<Out>>>;
  },
): Tool {
  // An argument that is misspelt must not quietly widen a selection.
  return { ...spec, input: strictObject({ ...spec.input, project: string().optional() }), output: object(spec.output) };
}
