// On a screen that a program has laid out, a marker must take exactly the room of what it hides.
import { Cells } from './cells.js';
import { markerFor } from './marker.js';
import { TERMINAL_CODE } from './view.js';

/** The alternate screen, and the keypad and paste modes that pagers and line editors turn on while they draw. */
// eslint-disable-next-line no-control-regex
const MODE_CHANGE = /\x1b\[\?(1|47|1047|1049|2004)([hl])/g;
const LONGEST_CHANGE = 8;
const ALTERNATE_SCREENS = ['47', '1047', '1049'];

/** What lies between the visible stretches of a match. */
export const BETWEEN_STRETCHES = new RegExp(`((?:[\\r\\n][\\r\\n \\t]*|${TERMINAL_CODE.source})+)`);

/** Follows what is written to a terminal, to know whether a program is drawing on it. */
export class Screen {
  private readonly modes = new Set<string>();
  private unfinished = '';
  private cells?: Cells;

  get isLaidOut(): boolean {
    return this.modes.size > 0;
  }

  /** Returns what to write in place of bytes that are in no match. */
  pass(bytes: Buffer): Buffer {
    if (this.unfinished !== '' || bytes.includes(0x1b)) this.followModes(bytes);
    return this.cells?.keepCovered(bytes) ?? bytes;
  }

  /** Notes that `shown` was written in place of these bytes. */
  cover(hidden: Buffer, shown: string): void {
    this.cells?.cover(hidden, shown);
  }

  private followModes(bytes: Buffer): void {
    const text = this.unfinished + bytes.toString('latin1');
    for (const [, mode, change] of text.matchAll(MODE_CHANGE)) {
      if (change === 'h') this.modes.add(mode!);
      else this.modes.delete(mode!);
      if (ALTERNATE_SCREENS.includes(mode!)) this.cells = change === 'h' ? new Cells() : undefined;
    }
    const last = text.lastIndexOf('\x1b');
    this.unfinished = text.length - last < LONGEST_CHANGE ? text.slice(last) : '';
  }
}

export function markerOfWidth(name: string, width: number): string {
  const marker = markerFor(name);
  if (width >= marker.length) return marker.padEnd(width);
  return width < 3 ? '…'.repeat(width) : `${marker.slice(0, width - 2)}…»`;
}
