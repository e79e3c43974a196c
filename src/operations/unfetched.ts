import type { Reference } from '../sources/fetch.js';

/** The gate's answer in place of a result. */
export interface Unfetched {
  readonly unfetched: readonly Reference[];
}

export const isUnfetched = (result: unknown): result is Unfetched =>
  typeof result === 'object' && result !== null && 'unfetched' in result;
