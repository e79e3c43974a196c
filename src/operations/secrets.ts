import { randomInt } from 'node:crypto';
import { TvaultError } from '../errors.js';
import type { Exposure, SecretRecord } from '../vault/records.js';
import { type SecretSummary, summarize } from './catalog.js';
import { CHARSETS, type Charset } from './charsets.js';
import type { Context } from './context.js';
import { isTooShortToHide, protectionFor, requireRevealable } from './exposure.js';
import { requireSecret, secretsOf } from './lookup.js';
import { checkDescription, checkName, checkValue } from './validate.js';

export interface Details {
  readonly name: string;
  /** Left as it is when absent; empty removes it. */
  readonly description?: string;
  readonly exposure?: Exposure;
}

export interface Stored extends SecretSummary {
  readonly created: boolean;
  readonly guessed_plain: boolean;
}

export function setSecret(context: Context, input: Details & { value: string }): Stored {
  const { contents, keys, project, now } = context;
  const { name, value } = input;
  checkValue(checkName(name), value);
  const current = secretsOf(contents, project).get(name);
  const last = current ?? contents.deleted(project).get(name);
  const version = (last?.version ?? 0) + 1;
  const record: SecretRecord = {
    name,
    version,
    ...protectionFor(name, value, input.exposure, current),
    description: describe(input, value, current),
    created_at: current?.created_at ?? now,
    updated_at: now,
    value: keys.sealValue(project, name, version, value),
  };
  if (last) contents.putHistory(project, name, [...contents.history(project, name), last]);
  contents.putSecret(project, record);
  return { ...summarize(project, record), created: !current, guessed_plain: record.guessed ?? false };
}

export function generateSecret(context: Context, input: Details & { length: number; charset: Charset }): Stored {
  const { length, charset, ...details } = input;
  if (!Number.isInteger(length) || length < 4 || length > 4096) {
    throw new TvaultError('invalid_input', 'The length must be from 4 to 4096.', 'tvault generate NAME --length 32');
  }
  const alphabet = CHARSETS[charset];
  const value = Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join('');
  const current = secretsOf(context.contents, context.project).get(input.name)?.exposure;
  const exposure = input.exposure ?? (current === undefined || current === 'plain' ? 'secret' : current);
  return setSecret(context, { ...details, exposure, value });
}

export function editSecret({ contents, keys, project, now }: Context, input: Details): SecretSummary {
  const current = requireSecret(secretsOf(contents, project), project, input.name);
  const value = keys.openValue(project, current);
  const record: SecretRecord = {
    ...current,
    ...(input.exposure && { guessed: undefined, ...protectionFor(input.name, value, input.exposure) }),
    description: describe(input, value, current),
    updated_at: now,
  };
  contents.putSecret(project, record);
  return summarize(project, record);
}

export function getSecret({ contents, keys, project }: Context, { name }: { name: string }): { value: string } {
  const record = requireSecret(secretsOf(contents, project), project, name);
  requireRevealable([record]);
  return { value: keys.openValue(project, record) };
}

export function deleteSecret({ contents, project, now }: Context, { name }: { name: string }): SecretSummary {
  const record = requireSecret(secretsOf(contents, project), project, name);
  contents.putSecret(project, { ...record, deleted_at: now });
  return summarize(project, record);
}

function describe({ name, description: given }: Details, value: string, current?: SecretRecord): string | undefined {
  const description = given ?? current?.description;
  if (!description) return undefined;
  checkDescription(name, description);
  if (!isTooShortToHide(value.trim()) && description.includes(value.trim())) {
    throw new TvaultError(
      'invalid_input',
      `The description of ${name} contains its value, and descriptions can be read without the passphrase.`,
      'Give another one with --description.',
    );
  }
  return description;
}
