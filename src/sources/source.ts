// What each outside vault's file provides.
import type { Location } from './uri.js';

/** One for each round of fetches, so that those share a login. It gives text, or fields where that is all there is. */
export type Source = (location: Location, signal: AbortSignal) => Promise<string | Buffer | Record<string, unknown>>;

export type Trouble = 'missing' | 'denied' | 'login' | 'gone' | 'busy' | 'other';

/** Its texts are tvault's own, with at most a vendor's error code: a vendor's message can quote a credential. */
export class SourceError extends Error {
  constructor(
    readonly trouble: Trouble,
    /** Completes "X cannot be read: …". */
    reason: string,
    readonly remedy: string,
    readonly retryAfter?: string,
  ) {
    super(reason);
    this.name = 'SourceError';
  }

  /** Each chunk of the bundle has its own copy of this class. */
  static [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && value.name === 'SourceError';
  }
}

export const missing = (remedy: string): SourceError =>
  new SourceError('missing', 'there is no such secret or version', remedy);
export const denied = (remedy: string): SourceError => new SourceError('denied', 'access was denied', remedy);
export const noLogin = (remedy: string): SourceError =>
  new SourceError('login', 'the login is missing, expired or not valid', remedy);
export const gone = (state: string, remedy: string): SourceError =>
  new SourceError('gone', `that version is ${state}`, remedy);

export const binary = (): SourceError =>
  new SourceError('other', 'its value is binary, and a variable holds text', 'Store it there as text, such as base64.');

/** For a status that the source has no words of its own for. */
export function unexpected(status: number | undefined, code: unknown, retryAfter?: string): SourceError {
  if (status === 429)
    return new SourceError(
      'busy',
      'requests are being throttled',
      'Wait, then try again; or select fewer with --only.',
      retryAfter,
    );
  const said = [status && `status ${status}`, typeof code === 'string' && /^[\w.-]{1,64}$/.test(code) && code]
    .filter(Boolean)
    .join(', ');
  if (/CERT|SIGNATURE|ISSUER/.test(said) && !status)
    return new SourceError(
      'other',
      `its certificate cannot be verified (${said})`,
      'For a private authority, set SSL_CERT_FILE.',
    );
  const isPassing = (status ?? 0) >= 500 || code === 'ECONNRESET';
  return new SourceError(
    isPassing ? 'busy' : 'other',
    `the request failed (${said || 'no answer'})`,
    'Check the address and the network, then try again.',
    retryAfter,
  );
}
