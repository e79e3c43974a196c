// Which values are kept out of output. A reference that was not fetched has none to hide.
import { isTooCommonToHide } from '../guess/hiding.js';
import type { Secret } from '../redact/forms.js';
import type { SecretRecord } from '../vault/records.js';
import { secretsIn } from './catalog.js';
import type { ReadContext } from './context.js';
import { isRevealable } from './exposure.js';
import { hiddenInFiles } from './given-files.js';
import type { Found } from './lookup.js';
import { isSingledOut, isUseOnlyUnder } from './policy.js';
import { knownValueOf, valueOf } from './references.js';

export function hiddenFromChild(context: ReadContext, given: ReadonlyMap<SecretRecord, Found>): Secret[] {
  const { contents, project, policy } = context;
  // Under a policy, a command must not show another project's values either.
  const rest = contents.unrestricted(() => secretsIn(contents, policy ? undefined : project));
  const all = [...given.values(), ...rest.filter(({ record }) => !given.has(record))];
  const inFiles = hiddenInFiles(context, policy ? contents.unrestricted(() => contents.projectNames()) : [project]);
  if (!policy) return [...hiddenValues(context, all), ...inFiles];

  // A policy cannot turn off the hiding of what it denies or makes use-only, and a denied secret goes unnamed.
  return all
    .flatMap(({ project: holder, record }) => {
      const isDenied = !contents.secret(holder, record.name);
      const isGuarded = isDenied || !isRevealable(record.exposure) || isUseOnlyUnder(policy, record.name);
      const isHidden =
        record.exposure === 'plain' ? isSingledOut(policy, record.name) : isGuarded || policy.redact_output;
      const value = isHidden ? knownValueOf(context, { project: holder, record }) : undefined;
      return value === undefined ? [] : { name: isDenied ? 'hidden' : record.name, value };
    })
    .concat(inFiles);
}

/** What a filter hides. `sources` has references fetched for it. */
export const valuesToHide = (context: ReadContext, { sources }: { sources?: boolean } = {}): Secret[] => [
  ...hiddenValues(context, secretsIn(context.contents, context.project), sources),
  ...hiddenInFiles(context, [context.project]),
];

/** What a scan looks for, named PROJECT/NAME, the project's own first. */
export function valuesToFind(
  context: ReadContext,
  { everywhere, sources }: { everywhere: boolean; sources?: boolean },
): Secret[] {
  const { contents, project } = context;
  const others = everywhere ? secretsIn(contents).filter((each) => each.project !== project) : [];
  const name = (each: Found): string => `${each.project}/${each.record.name}`;
  return [
    ...hiddenValues(context, [...secretsIn(contents, project), ...others], sources, name),
    ...hiddenInFiles(context, [project, ...(everywhere ? contents.projectNames() : [])], name),
  ];
}

function hiddenValues(
  context: ReadContext,
  secrets: readonly Found[],
  fetches = false,
  nameOf = ({ record }: Found): string => record.name,
): Secret[] {
  const shown = plainValuesOf(context);
  return secrets
    .filter(({ record }) => record.exposure !== 'plain')
    .map((found) => ({ name: nameOf(found), value: (fetches ? valueOf : knownValueOf)(context, found) }))
    .filter((secret): secret is Secret => secret.value !== undefined && !isTooCommonToHide(secret.value, shown));
}

/** The project's settings, worked out when first asked for. */
export function plainValuesOf({ contents, keys, project }: ReadContext): () => ReadonlySet<string> {
  let values: Set<string> | undefined;
  const isPlain = ({ record }: Found): boolean => record.exposure === 'plain' && record.ref === undefined;
  return () =>
    (values ??= new Set(
      secretsIn(contents, project)
        .filter(isPlain)
        .map((found) => keys.openValue(found.project, found.record)),
    ));
}
