import type { Kind } from '../../vault/records.js';
import type { Context, NeedsValues } from '../context.js';
import { addFile, editValues, generateValue, setValue } from '../items/changes.js';
import {
  deleteValues,
  getFile,
  getValue,
  purgeValues,
  removeFile,
  rollingBack,
  undeleteValues,
} from '../items/history.js';
import { planProtection, protectValues } from '../items/protecting.js';
import { listReferences } from '../items/references.js';
import { renameValue } from '../items/rename.js';
import { findHiddenSettings } from '../items/review.js';
import { askForValues, storeEntered } from '../links/entered.js';
import { clientsForLogin, configureClient } from '../links/oauth-clients.js';
import { copyValues, createProject, deleteProject, diffProjects, diffValues } from '../projects/projects.js';
import { share, unshare } from '../projects/recipients.js';
import type { Scope } from '../projects/scope-name.js';
import type { Synced, Syncing } from '../team/index.js';
import { exportEnvironment, exportValues } from '../transfer/export.js';
import { importValues } from '../transfer/import.js';
import { exportKept, grantFromSealed, keepIdentities, unsealWithKept } from '../transfer/kept-identities.js';
import { sealValues } from '../transfer/seal.js';
import { grantToChild } from '../use/grant.js';
import { hiddenByFilter, hiddenFromScan } from '../use/hiding.js';
import { leaseForRequest, leaseSecrets } from '../use/lease.js';
import { redactToolOutput } from '../use/tool-output.js';
import type { Right } from './caller.js';

/** Its code is large, and no other operation needs it. */
const syncing = async (context: Context, input: Syncing): Promise<Synced> =>
  (await import('../team/index.js')).syncTeam(context, input);

export interface Operation {
  readonly right: Right;
  /** Only then is what it changes committed. It holds the writers' lock, so it cannot wait for values from outside. */
  readonly writes?: true;
  /** It happens all day, so it is recorded only if it fails or touches an item. */
  readonly isRoutine?: true;
  /** What the name in its input stands for, unless that is a value. */
  readonly kind?: Kind;
  readonly act: (context: Context, input: never) => unknown;
}

/**
 * All that a caller may do with an unlocked vault, by the name that the audit log uses. Inputs and results are plain
 * data, so they can cross the unlock agent's socket.
 */
export const OPERATIONS = {
  set: { right: 'write', writes: true, act: setValue },
  generate: { right: 'write', writes: true, act: generateValue },
  edit: { right: 'organize', writes: true, act: editValues },
  protect: { right: 'manage', writes: true, act: protectValues },
  'protect-dry-run': { right: 'manage', act: planProtection },
  delete: { right: 'write', writes: true, act: deleteValues },
  purge: { right: 'manage', writes: true, act: purgeValues },
  rename: { right: 'manage', writes: true, act: renameValue },
  undelete: { right: 'organize', writes: true, act: undeleteValues },
  rollback: { right: 'write', writes: true, act: rollingBack('value') },
  copy: { right: 'manage', writes: true, act: copyValues },
  import: { right: 'write', writes: true, act: importValues },
  'import-dry-run': { right: 'write', act: importValues },
  'project-create': { right: 'manage', writes: true, act: createProject },
  'project-delete': { right: 'manage', writes: true, act: deleteProject },
  'project-diff': { right: 'manage', act: diffProjects },
  'file-add': { right: 'manage', writes: true, kind: 'file', act: addFile },
  'file-remove': { right: 'manage', writes: true, kind: 'file', act: removeFile },
  'file-rollback': { right: 'manage', writes: true, kind: 'file', act: rollingBack('file') },
  'file-get': { right: 'manage', kind: 'file', act: getFile },
  link: { right: 'write', act: askForValues },
  enter: { right: 'write', writes: true, act: storeEntered },
  login: { right: 'manage', act: clientsForLogin },
  'login-configure': { right: 'manage', writes: true, act: configureClient },
  // The gate does that before any operation.
  'scope-start': { right: 'manage', act: () => null },
  share: { right: 'manage', writes: true, act: share },
  unshare: { right: 'manage', writes: true, act: unshare },
  seal: { right: 'export', act: sealValues },
  sync: { right: 'manage', writes: true, act: syncing },
  'sync-dry-run': {
    right: 'manage',
    // Nobody has agreed to its recipients, so the caller must not get the file.
    act: async (context: Context, input: Syncing) => ({
      ...(await syncing({ ...context, needsPerson: () => undefined }, input)),
      text: '',
    }),
  },
  unseal: { right: 'manage', act: unsealWithKept },
  'identity-new': { right: 'manage', writes: true, act: keepIdentities },
  'identity-export': { right: 'manage', act: exportKept },
  diff: { right: 'manage', act: diffValues },
  get: { right: 'reveal', act: getValue },
  env: { right: 'manage', act: exportEnvironment },
  export: { right: 'export', act: exportValues },
  run: { right: 'exec', act: grantToChild },
  'run-sealed': { right: 'manage', act: grantFromSealed },
  lease: { right: 'lease', act: leaseSecrets },
  'http-request': { right: 'http', act: leaseForRequest },
  review: { right: 'manage', act: findHiddenSettings },
  sources: { right: 'manage', act: listReferences },
  redact: { right: 'manage', act: hiddenByFilter },
  hook: { right: 'manage', isRoutine: true, act: redactToolOutput },
  scan: { right: 'manage', act: hiddenFromScan },
  verify: { right: 'manage', act: ({ contents, keys }: Context) => keys.verifyValues(contents) },
} satisfies Record<
  string,
  Operation & ({ writes?: undefined } | { act: (...args: never[]) => object & { finish?: never } })
>;

export type Action = keyof typeof OPERATIONS;
type Act<A extends Action> = (typeof OPERATIONS)[A]['act'];
export type Input<A extends Action> = Parameters<Act<A>> extends [unknown, infer I extends object] ? I : object;
export type Result<A extends Action> =
  ReturnType<Act<A>> extends NeedsValues<infer R> ? Awaited<R> : Awaited<ReturnType<Act<A>>>;

export interface OperationRequest<A extends Action = Action> {
  readonly action: A;
  readonly project: string;
  readonly input: Input<A>;
  /** The scope whose project it is. */
  readonly scope?: Scope;
}
