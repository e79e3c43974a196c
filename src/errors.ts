import { getSystemErrorMap } from 'node:util';

/** Every error code with its exit status. Both are stable: programs act on them. */
export const EXIT_STATUS = {
  failed: 1,
  exists: 1,
  cancelled: 1,
  expired: 1,
  unsupported: 1,
  source_failed: 1,
  binary_altered: 1,
  audit_failed: 1,
  unrepresentable: 1,
  usage: 2,
  invalid_input: 2,
  locked: 3,
  passphrase_required: 3,
  agent_unreachable: 3,
  not_found: 4,
  no_vault: 5,
  wrong_passphrase: 6,
  busy: 7,
  denied: 8,
  unsafe_folder: 8,
  damaged: 9,
  newer_format: 9,
  cannot_execute: 126,
  command_not_found: 127,
} as const;

export type ErrorCode = keyof typeof EXIT_STATUS;

/** How a hint starts if it says to repeat the call in the project whose name follows. */
export const IN_PROJECT = 'Try the same in project ';

/** An error that is safe to show: neither its message nor its hint may hold a value, a passphrase or a key. */
export class TvaultError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    /** What to try next: a command where there is one. */
    readonly hint: string,
    /** The secrets that it is about, for the audit log. */
    readonly names?: readonly string[],
  ) {
    super(message);
    this.name = 'TvaultError';
  }

  /** Each chunk of the bundle has its own copy of this class. */
  static [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && value.name === 'TvaultError';
  }
}

export const errnoOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Why a call failed, in the system's own words. The error's message is never used, since many quote their input. */
export function reasonOf(error: unknown): string {
  const { errno, code, name } = error as NodeJS.ErrnoException;
  return (errno !== undefined && getSystemErrorMap().get(errno)?.[1]) || `unexpected ${code ?? name}`;
}

export function asTvaultError(error: unknown): TvaultError {
  if (error instanceof TvaultError) return error;
  if (errnoOf(error) === 'TVAULT_UPGRADED') return upgraded();
  const { syscall = 'tvault', path } = error as NodeJS.ErrnoException;
  return new TvaultError('failed', `${syscall}${path ? ` ${path}` : ''} failed: ${reasonOf(error)}.`, 'tvault doctor');
}

export const upgraded = (): TvaultError =>
  new TvaultError(
    'failed',
    'tvault has been upgraded since this process started.',
    'Start it again. For an MCP server, reconnect to it or restart the client.',
  );

/** What would let a failed write succeed, as the start of a sentence. */
export function adviceOnWriting(error: unknown): string {
  if (['ENOSPC', 'EDQUOT', 'EFBIG'].includes(errnoOf(error)!)) return 'Free some space';
  return ['EROFS', 'EACCES', 'EPERM'].includes(errnoOf(error)!)
    ? 'Make the folder and its files writable'
    : 'Check the folder and its disk';
}
