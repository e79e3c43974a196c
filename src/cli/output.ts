// The rules of printing: stdout is data, stderr is for people, and stored text cannot drive a terminal.
import { fstatSync } from 'node:fs';
import { errnoOf, type TvaultError } from '../errors.js';
import { writeAllSync } from '../system/blocking.js';

/** Loading `node:tty` takes milliseconds, and only a character device can be a terminal. */
export const isTerminal = (fd: number): boolean =>
  fstatSync(fd).isCharacterDevice() && process.getBuiltinModule('node:tty').isatty(fd);

export function print(text: string | Buffer): void {
  try {
    writeAllSync(1, text);
  } catch (error) {
    // As in `tvault list | head -1`.
    if (errnoOf(error) !== 'EPIPE') throw error;
  }
}

export const printJson = (data: unknown): void => print(`${JSON.stringify(data, null, isTerminal(1) ? 2 : 0)}\n`);

export const asLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join('');

export function note(text: string): void {
  writeToStderr(`${printable(text)}\n`);
}

export async function printError(
  { code, message, hint }: Pick<TvaultError, 'code' | 'message' | 'hint'>,
  asJson: boolean,
): Promise<void> {
  if (asJson) return writeToStderr(`${JSON.stringify({ error: { code, message, hint } })}\n`);
  const paint = await painter(2);
  const aligned = (text: string): string => text.split('\n').map(printable).join('\n        ');
  writeToStderr(`${paint('red', 'tvault:')} ${aligned(message)}\n${paint('dim', '  next:')} ${aligned(hint)}\n`);
}

export type Paint = (style: 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan', text: string) => string;

export async function painter(fd: number): Promise<Paint> {
  if (!isTerminal(fd) || process.env.NO_COLOR || process.env.TERM === 'dumb') return (_style, text) => text;
  const { Chalk } = await import('chalk');
  const chalk = new Chalk({ level: 1 });
  return (style, text) => chalk[style](text);
}

/** Replaces control and direction characters, which a description or a path may hold. */
export const printable = (text: string): string =>
  text.replace(/[\t\r\n]+/g, ' ').replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '\ufffd');

/** Aligned columns; the first row is the heading. */
export function table(rows: readonly (readonly string[])[], paint: Paint): string {
  const widths = rows[0]!.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column]!.length), 0));
  const lines = rows.map((row) =>
    printable(row.map((cell, column) => cell.padEnd(widths[column]!)).join('  ')).trimEnd(),
  );
  return asLines([paint('dim', lines[0]!), ...lines.slice(1)]);
}

/** Names for a sentence, of which only the first few are spelt out. */
export const listed = (names: readonly string[], most = 12): string =>
  names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** `2027-01-31 09:00`, in local time. */
export function localTime(time: string, withSeconds = false): string {
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return (local.toJSON() ?? '?').slice(0, withSeconds ? 19 : 16).replace('T', ' ');
}

function writeToStderr(text: string): void {
  try {
    writeAllSync(2, text);
  } catch {
    // There is nowhere left to say so, and the exit status must stay that of the work.
  }
}
