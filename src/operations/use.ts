import { TvaultError } from '../errors.js';
import type { Secret } from '../redact/forms.js';
import { isWithheld } from '../run/environment.js';
import type { SecretRecord } from '../vault/records.js';
import type { Context } from './context.js';
import { requireRevealable } from './exposure.js';
import { secretsOf } from './lookup.js';
import { hasSelectors, select, type Selectors } from './selection.js';

export interface Grant {
  readonly variables: [variable: string, value: string][];
  /** What to hide in the child's output, with the injected secrets first. */
  readonly hidden: Secret[];
  /** Secrets with the name of one of tvault's own variables, which no child gets. */
  readonly withheld: string[];
}

/** What a child is given, and what is hidden in its output. */
export function grantToChild(context: Context, input: Selectors & { redact: boolean }): Grant {
  const secrets = secretsOf(context.contents, context.project);
  const chosen = select(secrets, context.project, input);
  const withheld = [...chosen.keys()].filter(isWithheld);
  if (withheld.length > 0 && hasSelectors(input)) {
    throw new TvaultError('denied', `No child is given ${withheld[0]}.`, `Rename it: --only NEW=${withheld[0]}`);
  }
  for (const variable of withheld) chosen.delete(variable);
  if (!input.redact) requireRevealable([...chosen.values()]);

  const needed = new Set([...chosen.values(), ...(input.redact ? secrets.values() : [])]);
  const values = new Map([...needed].map((record) => [record, context.keys.openValue(context.project, record)]));
  return {
    variables: [...chosen].map(([variable, record]) => [variable, values.get(record)!]),
    hidden: input.redact
      ? [...needed].filter(isHidden).map((record) => ({ name: record.name, value: values.get(record)! }))
      : [],
    withheld,
  };
}

/** What a filter hides. */
export function valuesToHide({ contents, keys, project }: Context): Secret[] {
  const records = [...secretsOf(contents, project).values()].filter(isHidden);
  return records.map((record) => ({ name: record.name, value: keys.openValue(project, record) }));
}

const isHidden = (record: SecretRecord): boolean => record.exposure !== 'plain';
