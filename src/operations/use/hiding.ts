// Which values are kept out of output, and which of them in pieces too. A reference that was not fetched has none to hide.
import { isUtf8 } from 'node:buffer';
import type { ModelSecrets } from '../../broker/model/index.js';
import { isTooCommonToHide } from '../../guess/hiding.js';
import { hasRandomPart } from '../../guess/randomness.js';
import type { Hidden } from '../../redact/hidden.js';
import { compilePatterns, type Patterns } from '../../redact/patterns.js';
import type { Secret } from '../../redact/secret.js';
import { guardedDictionaryOf, keptDictionariesFor } from '../../redact/tables/kept-dictionaries.js';
import { Guarded } from '../../guarded.js';
import { type Item, type ItemRecord, KINDS } from '../../vault/records.js';
import { NeedsValues, type ReadContext } from '../context.js';
import { isSingledOut, isUseOnlyUnder } from '../gate/policy.js';
import { itemsIn } from '../items/catalog.js';
import { isRevealable } from '../items/exposure.js';
import { lineageOf } from '../items/lookup.js';
import { knownValueOf, valueOf } from '../items/references.js';

interface Version extends Item {
  /** An earlier version, or a deleted or overridden one. */
  readonly isOld: boolean;
  /** An earlier version is as protected as the last. */
  readonly isBrokered: boolean;
}

interface Choice {
  /** The projects to look in, besides the current one. */
  readonly everywhere: boolean;
  readonly isGiven: (version: Version) => boolean;
  /** Undefined leaves it visible. */
  readonly nameOf: (version: Version) => string | undefined;
}

const LARGE_BYTES = 64 * 1024;

const unlessPlain = ({ record }: Version): string | undefined =>
  record.exposure === 'plain' ? undefined : record.name;

/** Whoever runs a filter could have had any value that is not brokered. */
const isWithinReach = ({ record, isOld }: Version): boolean => !isOld && record.exposure !== 'brokered';

/** `given` are the values and files that the command gets, or gets a handle for. */
export function hiddenFromChild(
  context: ReadContext,
  given: ReadonlySet<ItemRecord>,
  alsoIn: readonly Item[] = [],
): Hidden {
  const { contents, policy } = context;
  const isGiven = (version: Version): boolean => given.has(version.record) && isWithinReach(version);
  if (!policy) return hide(context, { everywhere: false, isGiven, nameOf: unlessPlain }, alsoIn);
  // A policy cannot turn off the hiding of what it denies or makes use-only, and a denied secret goes unnamed.
  function nameOf({ project, record: { name, exposure }, kind, isOld }: Version): string | undefined {
    const isDenied = !contents.shows(project, name);
    const isGuarded = isDenied || !isRevealable(exposure) || isUseOnlyUnder(policy, name);
    const isHidden =
      exposure === 'plain'
        ? kind === 'value' && !isOld && isSingledOut(policy!, name)
        : isGuarded || policy!.redact_output;
    return isHidden ? (isDenied ? 'hidden' : name) : undefined;
  }
  // Under a policy, a command must not show another project's values either.
  return hide(context, { everywhere: true, isGiven, nameOf }, alsoIn);
}

export const hiddenByFilter = (
  context: ReadContext,
  { sources }: { sources?: boolean },
): NeedsValues<{ hidden: Hidden }> =>
  hideWithSources(context, { everywhere: false, isGiven: isWithinReach, nameOf: unlessPlain }, sources);

/** An agent can come upon any project's value. */
export const hiddenFromHook = (context: ReadContext): Hidden =>
  hide(context, { everywhere: true, isGiven: isWithinReach, nameOf: unlessPlain });

/** For a search in this process, whose result holds no value. */
export const patternsOf = ({ compiled = [], guarded, ...hidden }: Hidden): Patterns =>
  compilePatterns({ ...hidden, compiled: guarded ? [...compiled, guarded.open()] : compiled });

/** What a scan looks for. Each is named by JSON: its project, its name and, unless it is in use, its version. */
export function hiddenFromScan(
  context: ReadContext,
  { everywhere, sources }: { everywhere: boolean; sources?: boolean },
): NeedsValues<{ hidden: Hidden }> {
  const nameOf = (version: Version): string | undefined =>
    unlessPlain(version) &&
    JSON.stringify([version.project, version.record.name, ...(version.isOld ? [version.record.version] : [])]);
  return hideWithSources(context, { everywhere, isGiven: isWithinReach, nameOf }, sources);
}

/** References are fetched only if the caller asks for that. */
function hideWithSources(context: ReadContext, choice: Choice, sources = false): NeedsValues<{ hidden: Hidden }> {
  const wanted = (sources ? versionsIn(context, choice.everywhere) : []).filter(
    (version) => version.record.ref !== undefined && !version.isOld && choice.nameOf(version),
  );
  return new NeedsValues(wanted, () => {
    // This refuses a fetched value that could not be hidden.
    for (const version of wanted) valueOf(context, version);
    return { hidden: hide(context, choice) };
  });
}

export type HeldSecret = Secret & Pick<Version, 'project' | 'isBrokered'>;

/** The values that a text of this many bytes could hold. The rest are not opened. */
export function valuesThatFit(context: ReadContext, bytes: number, everywhere: boolean): HeldSecret[] {
  // An encrypted value is base64 of 40 bytes more.
  const fits = ({ record }: Version): boolean =>
    record.exposure !== 'plain' && (record.value.length * 3) / 4 - 42 <= bytes;
  return context.contents
    .unrestricted(() => versionsIn(context, everywhere).filter(fits))
    .flatMap((version) => {
      const value = version.kind === 'file' ? textOfFile(context, version) : knownValueOf(context, version);
      return value === undefined
        ? []
        : { project: version.project, name: version.record.name, value, isBrokered: version.isBrokered };
    });
}

/** The project's settings, worked out when first asked for. */
export function plainValuesOf({ contents, keys, project }: ReadContext): () => ReadonlySet<string> {
  let values: Set<string> | undefined;
  const isPlain = ({ record }: Item): boolean => record.exposure === 'plain' && record.ref === undefined;
  return () =>
    (values ??= new Set(
      itemsIn(contents, project)
        .filter(isPlain)
        .map((found) => keys.decryptText(found)),
    ));
}

/** Those of every project, since an old .env file can be anywhere. They stay in the broker. */
export function hiddenFromModel(context: ReadContext, isGiven: (record: ItemRecord) => boolean): ModelSecrets {
  const choice = { everywhere: true, nameOf: unlessPlain };
  return collect(context, { ...choice, isGiven: (version) => isGiven(version.record) && isWithinReach(version) });
}

interface Collected extends ModelSecrets {
  readonly brokered: ReadonlySet<string>;
  /** A value that was given is large. */
  readonly isLarge: boolean;
}

function collect(
  context: ReadContext,
  { everywhere, isGiven, nameOf }: Choice,
  alsoIn: readonly Item[] = [],
): Collected {
  const plainValues = plainValuesOf(context);
  const elsewhere = alsoIn.map((found): Version => ({
    ...found,
    isOld: false,
    isBrokered: found.record.exposure === 'brokered',
  }));
  const all = [...context.contents.unrestricted(() => versionsIn(context, everywhere)), ...elsewhere];
  const secrets: Secret[] = [];
  const inUse = new Map<string, string>();
  const brokered = new Set<string>();
  for (const version of all) {
    const { kind, record, isOld } = version;
    const name = nameOf(version);
    if (name === undefined) continue;
    if (kind === 'file') {
      if (version.isBrokered) brokered.add(textOfFile(context, version));
      secrets.push(
        version.isBrokered
          ? { name, value: textOfFile(context, version), key: record }
          : new FileSecret(name, isGiven(version), record, () => textOfFile(context, version)),
      );
      continue;
    }
    const value = knownValueOf(context, version);
    if (value === undefined) continue;
    if (version.isBrokered) brokered.add(value);
    // An earlier version that is still in use under its name would only slow the search.
    if (isOld && inUse.get(`${version.project} ${record.name}`) === value) continue;
    if (!isOld && record.version > 1) inUse.set(`${version.project} ${record.name}`, value);
    // An earlier version may be the very value that has since been made plain.
    if (record.exposure !== 'plain' && (isOld ? plainValues().has(value) : isTooCommonToHide(value, plainValues)))
      continue;
    secrets.push({ name, value, isGiven: isGiven(version), key: record.ref === undefined ? record : undefined });
  }
  const shown = secrets.some((secret) => secret.isGiven) ? [...plainValues()].filter(hasRandomPart) : [];
  const isLarge = all.some((version) => version.record.value.length > LARGE_BYTES && isGiven(version));
  return { secrets, shown, brokered, isLarge };
}

function hide(context: ReadContext, choice: Choice, alsoIn?: readonly Item[]): Hidden {
  const { secrets, shown, brokered, isLarge } = collect(context, choice, alsoIn);
  // Another name may have had the same value.
  const isGuarded = (secret: Secret): boolean =>
    !!context.isDelegated && !secret.isGiven && !(secret instanceof FileSecret) && brokered.has(secret.value);
  const { true: guarded, false: rest = [] } = Object.groupBy(secrets, (secret) => String(isGuarded(secret)));
  // A process that stays keeps what it works out. The unlock agent then sends no value that was not given.
  // Taking a large value apart cannot be interrupted, so that is done before there is a command to pass signals to.
  if (!context.isDelegated && !context.policy && !isLarge) return { secrets, shown };
  return {
    secrets: [],
    compiled: rest.length > 0 ? keptDictionariesFor(rest, shown) : [],
    guarded: guarded && new Guarded(guardedDictionaryOf(guarded)),
  };
}

/** Those in use come first, and the current project's before the others, since the first names a value that several have. */
function versionsIn({ contents, project }: ReadContext, everywhere: boolean): Version[] {
  const lineage = contents.project(project) ? lineageOf(contents, project) : [];
  const [inUse, old]: [Version[], Version[]] = [[], []];
  for (const holder of new Set([...lineage, ...(everywhere ? contents.projectNames() : [])])) {
    const nearer = lineage.slice(0, Math.max(0, lineage.indexOf(holder)));
    for (const kind of KINDS) {
      for (const record of [
        ...contents.items(holder, kind).values(),
        ...contents.deletedItems(holder, kind).values(),
      ]) {
        const isOverridden = !everywhere && kind === 'value' && nearer.some((each) => contents.item(each, record.name));
        const isOld = record.deleted_at !== undefined || isOverridden;
        const isBrokered = record.exposure === 'brokered';
        (isOld ? old : inUse).push({ kind, project: holder, record, isOld, isBrokered });
        for (const earlier of record.version > 1 ? contents.history(holder, record.name, kind).toReversed() : [])
          old.push({
            kind,
            project: holder,
            record: earlier,
            isOld: true,
            isBrokered: isBrokered || earlier.exposure === 'brokered',
          });
      }
    }
  }
  return [...inUse, ...old];
}

/** A file is opened only if its work has not been kept, since there may be many large ones. */
class FileSecret implements Secret {
  constructor(
    readonly name: string,
    readonly isGiven: boolean,
    readonly key: object,
    private readonly open: () => string,
  ) {}

  get value(): string {
    return this.open();
  }
}

/** Of a binary file, its base64 is hidden. */
function textOfFile({ keys }: ReadContext, item: Item): string {
  const bytes = keys.decrypt(item);
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString().replace(/^\ufeff/, '') : bytes.toString('base64');
}
