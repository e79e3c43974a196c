import { getSystemErrorMap } from 'node:util';
import { hintOf, inShell, type Remedy, tvault } from './remedies.js';

export { inShell, ledBy, type Remedy, tvault } from './remedies.js';

/** Every error code with its exit status. Both are stable: programs act on them. */
export const EXIT_STATUS = {
  failed: 1,
  exists: 1,
  conflict: 1,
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
  approval_required: 3,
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

/** What an error is about. */
export interface Subject {
  /** Of secrets, for the audit log. */
  readonly names?: readonly string[];
  /** The project has no secret of that name, in use or deleted. */
  readonly isUnknown?: true;
  readonly hasNearName?: boolean;
}

/** An error on its way to another process. `--json` and the broker's answers have only the first three. */
export interface ErrorData {
  readonly code: ErrorCode;
  readonly message: string;
  readonly hint: string;
  readonly remedy?: Remedy;
  readonly subject?: Subject;
}

/** An error that is safe to show: neither its message nor its remedy may hold a value, a passphrase or a key. */
export class TvaultError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly remedy: Remedy,
    readonly subject: Subject = {},
  ) {
    super(message);
    this.name = 'TvaultError';
  }

  static from({ code, message, hint, remedy, subject }: ErrorData): TvaultError {
    return new TvaultError(code, message, remedy ?? inShell(hint), subject);
  }

  /** The remedy in a shell's words. */
  get hint(): string {
    return hintOf(this.remedy);
  }

  get data(): ErrorData {
    return { code: this.code, message: this.message, hint: this.hint, remedy: this.remedy, subject: this.subject };
  }
}

/** Makes an error of each code, as in `errors.usage(message, remedy)`. */
export const errors = {} as Record<ErrorCode, (message: string, remedy: Remedy, subject?: Subject) => TvaultError>;
for (const code of Object.keys(EXIT_STATUS) as ErrorCode[]) errors[code] = (...rest) => new TvaultError(code, ...rest);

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
  return errors.failed(`${syscall}${path ? ` ${path}` : ''} failed: ${reasonOf(error)}.`, tvault`doctor`);
}

export const upgraded = (): TvaultError =>
  errors.failed(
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
