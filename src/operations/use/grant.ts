// Giving items to a command. This file decides what it gets: values, handles in place of brokered ones, and files.
// hiding.ts decides what is kept out of its output, and lease.ts what a broker is given.

import { newHandle } from '../../broker/handle-shape.js';
import type { Lease } from '../../broker/handles.js';
import { errors, inShell } from '../../errors.js';
import { fillPlaceholders, hasPlaceholder, placeholdersOf } from '../../formats/placeholders.js';
import { type Hidden, NOTHING_HIDDEN } from '../../redact/hidden.js';
import { isWithheld } from '../../run/environment.js';
import { placeholderVariable } from '../../run/shell-text.js';
import type { GivenFile, Mode } from '../../sandbox/guest.js';
import { isScope, type Item, type ItemRecord } from '../../vault/records.js';
import { NeedsValues, type ReadContext } from '../context.js';
import { requireRunAllowed } from '../gate/policy.js';
import { itemsIn } from '../items/catalog.js';
import { requireShowable } from '../items/exposure.js';
import { itemsOf, requireItem } from '../items/lookup.js';
import { valueOf } from '../items/references.js';
import { hasSelectors, select, type Selectors } from '../items/selection.js';
import { expiredAmong } from '../links/logins.js';
import { requireNotHostOnly } from '../projects/scopes.js';
import { chooseFiles, giveFiles } from './given-files.js';
import { hiddenFromChild, hiddenFromModel } from './hiding.js';
import { type Leased, leasedOf, leaseOf, standInFor } from './lease.js';

export interface RunRequest extends Selectors {
  readonly argv: readonly string[];
  readonly redact: boolean;
  readonly mode: Mode;
  /** The broker will hide values in what the command sends to a model. */
  readonly hasModel?: boolean;
  /** For the audit log. */
  readonly program: string;
  /** The secrets that a shell text asks for; absent if it has no placeholder. */
  readonly placeholders?: readonly string[];
  /** Variables from env files, which may hold placeholders. */
  readonly settings: readonly (readonly [variable: string, text: string])[];
  /** The secrets that templates ask for. */
  readonly inTemplates?: readonly string[];
  /** The other projects that those may refer to. */
  readonly allowedProjects: readonly string[];
}

export type GivenSecret = Omit<ItemRecord, 'login' | 'ref'>;

/** The variables hold its handles in place of the brokered values. */
export interface Grant extends Leased {
  /** Later ones win. */
  readonly variables: [variable: string, value: string][];
  /** For a command with a model: the secrets behind those, each with what the command has for it. */
  readonly secrets?: GivenSecret[];
  readonly files: GivenFile[];
  readonly forTemplates: [name: string, value: string][];
  /** The references whose sources it must not reach by itself: those given, or all where a model chooses. */
  readonly references: string[];
  /** What to hide in the child's output. */
  readonly hidden: Hidden;
  /** Names that belong to tvault's own variables, which no child gets. */
  readonly withheld: string[];
  /** Variables that come from an env file, although the vault has them, because they were not selected. */
  readonly unselected: string[];
  /** The files that were not asked for by name, and that this mode cannot give. */
  readonly filesLeftOut: { name: string; reason: string }[];
  /** A sentence for each login's token that has expired. */
  readonly expired: string[];
  /** The project has nothing to give. */
  readonly isEmpty: boolean;
}

export function grantToChild(context: ReadContext, request: RunRequest): NeedsValues<Grant> {
  const { contents, project, policy } = context;
  const { mode, placeholders } = request;
  if (policy) requireRunAllowed(policy, request);
  if (mode !== 'host') requireNotHostOnly(contents, project, 'given to a sandbox');

  const placed = new Map(
    placeholders?.map((name) => [placeholderVariable(name), requireItem(contents, project, name)]),
  );
  const values = itemsOf(contents, project);
  const isSelected = hasSelectors(request);
  const chosen =
    placeholders && !isSelected
      ? new Map([...placed.values()].map((item) => [item.record.name, item]))
      : select(values, project, request);
  const withheld = [...chosen.keys()].filter(isWithheld);
  if (withheld.length > 0 && isSelected) {
    const remedy = inShell(`Rename it: --only NEW=${withheld[0]}`);
    throw errors.denied(`No child is given ${withheld[0]}.`, remedy, { names: withheld });
  }
  const injected = [...chosen, ...placed].filter(([variable]) => !isWithheld(variable));

  // A committed file must not steer a nested tvault to another vault or project.
  const isOwn = ([variable]: readonly [string, string]): boolean => variable.startsWith('TVAULT_');
  withheld.push(...request.settings.filter(isOwn).map(([variable]) => variable));
  const settings = request.settings.filter((setting) => !isOwn(setting));
  const referred = settings
    .flatMap(([, text]) => placeholdersOf(text))
    .map(({ name, project: other }) => referredItem(context, request, name, other));
  const templated = [...new Set(request.inTemplates)].map((name) => requireItem(contents, project, name));
  referred.push(...templated);

  const fileNames = isSelected || placeholders ? (request.files ?? []) : undefined;
  const { chosen: fileItems, leftOut: filesLeftOut } = chooseFiles(context, mode, fileNames);
  const files = giveFiles(
    context,
    fileItems,
    mode,
    [...settings, ...injected].map(([variable]) => variable),
  );

  const given = [
    ...new Map([...referred, ...injected.map(([, item]) => item)].map((item) => [item.record, item])).values(),
  ];
  if (!request.redact) requireShowable(context, [...given, ...fileItems], ', by a run without redaction');
  for (const item of given) context.touch(item.project, item.record.name);

  return new NeedsValues(given, () => {
    const handles = new Map<ItemRecord, [string, Lease]>();
    function valueOrHandle(item: Item, askedIn = project): string {
      if (item.record.exposure !== 'brokered') return valueOf(context, item);
      return standInFor(
        ...handles.getOrInsertComputed(item.record, () => {
          const lease = leaseOf(context, item, askedIn);
          return [newHandle(lease), lease];
        }),
      );
    }
    const filled = (text: string): string =>
      fillPlaceholders(text, (name, other) => valueOrHandle(referredItem(context, request, name, other), other));
    const variables = [
      ...settings.map(([variable, text]): [string, string] => [variable, filled(text)]),
      ...injected.map(([variable, item]): [string, string] => [variable, valueOrHandle(item)]),
    ];
    for (const item of fileItems) if (item.record.exposure === 'brokered') valueOrHandle(item);
    const records = new Set([...given, ...fileItems].map(({ record }) => record));
    const fromElsewhere = referred.filter((item) => values.get(item.record.name)?.record !== item.record);
    return {
      variables,
      secrets: request.hasModel
        ? injected.map(([, item]) => ({ ...item.record, login: undefined, ref: undefined, value: valueOrHandle(item) }))
        : undefined,
      files,
      forTemplates: templated.map((item) => [item.record.name, valueOrHandle(item)]),
      ...leasedOf(
        [...handles.values()],
        request.hasModel ? hiddenFromModel(context, (record) => records.has(record)) : undefined,
      ),
      references: (policy ? contents.unrestricted(() => itemsIn(contents)) : given).flatMap(
        ({ record }) => record.ref ?? [],
      ),
      hidden: request.redact ? hiddenFromChild(context, records, fromElsewhere) : NOTHING_HIDDEN,
      withheld,
      unselected: request.settings.flatMap(([name, text]) =>
        values.has(name) && !chosen.has(name) && !hasPlaceholder(text) ? name : [],
      ),
      filesLeftOut,
      expired: expiredAmong(context, given),
      isEmpty: fileNames === undefined && records.size + filesLeftOut.length + withheld.length === 0,
    };
  });
}

/** What a placeholder in an env file stands for. */
function referredItem(
  { contents, project }: ReadContext,
  { allowedProjects, mode }: RunRequest,
  name: string,
  other = project,
): Item {
  if (other !== project && isScope(project))
    throw errors.denied(
      `An env file refers to ${name} in another project, which a scope never reads.`,
      'Store it in the scope, or in its profile.',
    );
  if (other !== project && !allowedProjects.includes(other)) {
    const remedy = inShell(`If you trust the file, add: --allow-project ${other}`);
    throw errors.denied(`An env file refers to ${name} in another project, ${other}.`, remedy, {
      names: [`${other}/${name}`],
    });
  }
  if (mode !== 'host') requireNotHostOnly(contents, other, 'given to a sandbox');
  return requireItem(contents, other, name);
}
