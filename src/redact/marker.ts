import type { Secret } from './forms.js';

/** A shorter value cannot be hidden without wrecking ordinary output. */
export const MIN_HIDDEN_LENGTH = 4;

export const markerFor = (name: string): string => `«vault:${name}»`;

/** For a name or a path that a caller chose: `tvault get "$KEY"` is an easy slip, and must not put the value in a log. */
export const withoutValues = (text: string, secrets: readonly Secret[]): string =>
  secrets.reduce(
    (result, { name, value }) =>
      value.length < MIN_HIDDEN_LENGTH ? result : result.replaceAll(value, markerFor(name)),
    text,
  );
