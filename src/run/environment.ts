import { existsSync } from 'node:fs';
import { errors, inShell, type TvaultError } from '../errors.js';
import { isWindows } from '../system/platform.js';

const PASSED_ON = new Set(['TVAULT_DIR', 'TVAULT_PROJECT']);

/** What `--clean-env` keeps: enough to find programs and to draw on a terminal. */
const ESSENTIAL =
  /^(?:PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+|TERM|TERMINFO|COLORTERM|NO_COLOR)$/;

const ESSENTIAL_ON_WINDOWS =
  /^(?:PATH|PATHEXT|SystemRoot|SystemDrive|windir|ComSpec|TEMP|TMP|USERPROFILE|USERNAME|(?:LOCAL)?APPDATA)$/i;

/** Names the vault folder in a command that an MCP client runs, so that a tvault inside does not list what is denied. */
export const UNDER_POLICY = '__vault_mcp';

/** Holds the id of the run in its command, so that a tvault inside knows where it is. */
export const INSIDE_RUN = '__vault_run';

/** Where a tvault inside a coding agent's sandbox reaches its run. No variable says so, since agents pass few on. */
export const INSIDE_SOCKET = '/run/tvault/broker/inside';

export const isInsideSandbox = (): boolean => existsSync(INSIDE_SOCKET);

export const isWithheld = (variable: string): boolean =>
  (isWindows ? variable.toUpperCase() : variable).startsWith('TVAULT_') && !PASSED_ON.has(variable);

/** The child's variables. Injected ones win over inherited ones. */
export function childEnvironment(
  inherited: ReadonlyMap<string, string>,
  injected: Iterable<readonly [string, string]>,
  clean: boolean,
): [string, string][] {
  const kept = [...inherited].filter(
    ([name]) => !clean || ESSENTIAL.test(name) || (isWindows && ESSENTIAL_ON_WINDOWS.test(name)) || PASSED_ON.has(name),
  );
  return [...new Map([...kept, ...injected])].filter(([name]) => !isWithheld(name));
}

export const environmentTooLarge = (): TvaultError =>
  errors.failed(
    'The arguments and variables are more than the system lets a program have.',
    inShell('Inject fewer secrets with --only or --prefix.'),
  );
