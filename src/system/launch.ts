// What bin/tvault noted before Node started. The variable names are the contract between the two.
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { TvaultError } from '../errors.js';

const SET_ASIDE = 'TVAULT_LAUNCH_SET_ASIDE_';

/** The descriptors past stderr that the caller left open. */
export const inheritedDescriptors = (): number[] => (process.env.TVAULT_LAUNCH_FDS?.match(/\d+/g) ?? []).map(Number);

/** Whether the caller ignores SIGHUP, as `nohup` does. Node forgets that. */
export const ignoresHangup = (): boolean => process.env.TVAULT_LAUNCH_NOHUP === '1';

/** The environment as the caller gave it, with what the launcher or its shell kept from Node put back. */
export function callerEnvironment(): Map<string, string> {
  const environment = new Map<string, string>();
  for (const entry of process.env.TVAULT_LAUNCH_ODD?.split('\x01') ?? []) {
    const equals = entry.indexOf('=');
    if (equals > 0) environment.set(entry.slice(0, equals), entry.slice(equals + 1));
  }
  for (const [name, value = ''] of Object.entries(process.env)) {
    environment.set(name.startsWith(SET_ASIDE) ? name.slice(SET_ASIDE.length) : name, value);
  }
  return environment;
}

/** Node has replaced bytes that are not UTF-8, and passing on or storing the result would be silently wrong. */
export function requireTextArguments(): void {
  if (process.platform !== 'linux' || !process.argv.some((argument) => argument.includes('\ufffd'))) return;
  if (isUtf8(readFileSync('/proc/self/cmdline'))) return;
  throw new TvaultError(
    'invalid_input',
    'An argument is not UTF-8 text.',
    'Convert it, or pass it in a file or a script.',
  );
}
