import { TvaultError } from '../errors.js';
import { readText, STDIN } from '../formats/text.js';
import { checkValue, MAX_VALUE_BYTES } from '../operations/validate.js';
import { requireTextArguments } from '../system/launch.js';
import type { Invocation } from './invocation.js';
import { isTerminal } from './output.js';

/** UTF-16 takes twice the room, and has a byte order mark and a line end besides. */
const MAX_INPUT_BYTES = 2 * MAX_VALUE_BYTES + 6;

/** Reads and checks a given value now, and returns a function, so that a prompt can come after the passphrase's. */
export async function valueSource(invocation: Invocation, name: string): Promise<() => Promise<string>> {
  const typed = invocation.args[1];
  const path = invocation.has('stdin') ? STDIN : invocation.text('from-file');
  const exact = invocation.has('exact');

  function finish(text: string): string {
    const value = exact ? text : text.replace(/^([^\r\n]*)(?:\r\n|\r|\n)$/, '$1');
    // Empty input usually means that the command before the pipe failed.
    if (value === '' && typed === undefined && !exact) {
      throw new TvaultError(
        'invalid_input',
        `The value for ${name} is empty.`,
        `If that is meant: tvault set ${name} ''`,
      );
    }
    checkValue(name, value);
    return value;
  }

  if (typed !== undefined && path !== undefined) {
    throw new TvaultError('usage', 'The value was given both as an argument and as input.', 'Leave one of them out.');
  }
  if (typed !== undefined) requireTextArguments();
  if (typed !== undefined || (path !== undefined && !(path === STDIN && isTerminal(0)))) {
    const what = path === STDIN ? 'Standard input' : 'The --from-file file';
    const value = finish(typed ?? readText(path!, what, MAX_INPUT_BYTES, { keepBom: exact }));
    return () => Promise.resolve(value);
  }

  const { askValue, canPrompt } = await import('./prompt.js');
  if (!isTerminal(0) || !canPrompt()) {
    throw new TvaultError(
      'usage',
      `No value was given for ${name}, and input is not a terminal.`,
      `tvault set ${name} --stdin`,
    );
  }
  return async () => finish(await askValue(`Value for ${name} (hidden): `));
}
