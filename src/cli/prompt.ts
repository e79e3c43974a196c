import { openSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import { TvaultError } from '../errors.js';
import { writeAllSync } from '../system/blocking.js';
import { LineEditor } from './line-editor.js';

/** More input this soon after a line end is a paste, on a terminal that does not mark pastes. */
const PASTE_GAP_MS = 60;
const MARK_PASTES = '\x1b[?2004h';
const UNMARK_PASTES = '\x1b[?2004l';

let device: number | undefined;
/** What was typed ahead of the next prompt. */
let typedAhead = '';

/** Prompts use the terminal device, since stdin and stdout may belong to a pipeline. */
export function canPrompt(): boolean {
  try {
    device ??= openSync('/dev/tty', 'w');
    return true;
  } catch {
    return false;
  }
}

export function tell(text: string): void {
  writeAllSync(device!, text);
}

export const askHidden = (question: string): Promise<string> => ask(question, { multiline: false, echo: false });

export const askValue = (question: string): Promise<string> => ask(question, { multiline: true, echo: false });

export async function askYesNo(question: string): Promise<boolean> {
  return /^y(?:es)?$/i.test((await ask(`${question} [y/N] `, { multiline: false, echo: true })).trim());
}

async function ask(question: string, { multiline, echo }: { multiline: boolean; echo: boolean }): Promise<string> {
  const input = new ReadStream(openSync('/dev/tty', 'r')).setRawMode(true).setEncoding('utf8');
  const editor = new LineEditor(multiline);
  tell(`${multiline ? MARK_PASTES : ''}${question}`);
  let shown = '';
  let pause: NodeJS.Timeout | undefined;

  const outcome = await new Promise<LineEditor['state']>((resolve) => {
    function onKeys(keys: string): void {
      clearTimeout(pause);
      typedAhead = editor.type(typedAhead + keys);
      const lines = editor.text.trimEnd().split('\n').length;
      const status = echo ? editor.text : lines > 1 ? `(${lines} lines)` : '';
      if (status !== shown) tell(`\r${question}${(shown = status)}\x1b[K`);
      if (editor.state === 'line-ended') pause = setTimeout(resolve, PASTE_GAP_MS, 'done');
      else if (editor.state !== 'typing') resolve(editor.state);
    }
    input
      .on('data', onKeys)
      .on('end', () => resolve('abandoned'))
      .on('error', () => resolve('abandoned'));
    onKeys('');
  });

  input.setRawMode(false).destroy();
  tell(`${multiline ? UNMARK_PASTES : ''}\n`);
  if (outcome === 'done') return editor.text;
  // Raw mode kept Ctrl-C from the script that may be waiting on this.
  if (outcome === 'interrupted') process.kill(0, 'SIGINT');
  throw new TvaultError('cancelled', 'Cancelled. Nothing was changed.', 'Run the command again.');
}
