// An editor repaints single cells as its cursor or selection moves, and so would uncover a hidden value one character at
// a time. This follows the cursor on a full screen, to keep those cells covered.

const [BACKSPACE, TAB, LINE_FEED, RETURN, ESCAPE] = [0x08, 0x09, 0x0a, 0x0d, 0x1b];
/** What follows the escape byte: a control sequence, a string up to its terminator, or a short code. */
// eslint-disable-next-line no-control-regex
const FINISHED_CODE = /^(?:\[[ -?]*[^ -?]|[\]P][^]*(?:\x07|\x1b\\)|[ -/]+[^ -/]|[^ -/[\]P])$/;
const LONGEST_CODE = 256;
const MOST_ROWS = 1000;

interface Cell {
  /** What the program wrote there, and what was shown in its place. */
  readonly byte: number;
  readonly shown: string;
}

export class Cells {
  private rows: (Map<number, Cell> | undefined)[] = [];
  private row = 0;
  private column = 0;
  /** The rows that scroll. */
  private top = 0;
  private bottom = MOST_ROWS;
  private code?: string;

  /** `shown` has one character for each of the hidden ones. */
  cover(hidden: Buffer, shown: string): void {
    let index = 0;
    for (const byte of hidden)
      this.take(byte, () =>
        (this.rows[this.row] ??= new Map()).set(this.column, { byte, shown: shown[index++] ?? ' ' }),
      );
  }

  /** The same bytes, but for those that would uncover a cell. */
  keepCovered(bytes: Buffer): Buffer {
    const pieces: Buffer[] = [];
    let passed = 0;
    for (const [at, byte] of bytes.entries())
      this.take(byte, () => {
        const cell = this.rows[this.row]?.get(this.column);
        if (!cell || byte >= 0x80) return;
        // Another character means that the row now holds something else.
        if (cell.byte !== byte) return void (this.rows[this.row] = undefined);
        pieces.push(bytes.subarray(passed, at), Buffer.from(cell.shown));
        passed = at + 1;
      });
    return passed === 0 ? bytes : Buffer.concat([...pieces, bytes.subarray(passed)]);
  }

  /** Calls `paint` if the byte starts a character in the cursor's cell. */
  private take(byte: number, paint: () => void): void {
    if (this.code !== undefined) {
      this.code += String.fromCharCode(byte);
      if (this.code.length < LONGEST_CODE && !FINISHED_CODE.test(this.code)) return;
      this.obey(this.code);
      this.code = undefined;
    } else if (byte === ESCAPE) this.code = '';
    else if (byte === RETURN) this.column = 0;
    else if (byte === LINE_FEED && this.row === this.bottom) this.scroll(this.top, 1);
    else if (byte === LINE_FEED) this.moveTo(this.row + 1, this.column);
    else if (byte === BACKSPACE) this.column = Math.max(0, this.column - 1);
    else if (byte === TAB) this.column = (this.column | 7) + 1;
    else if (byte >= 0x20 && byte >> 6 !== 2) {
      paint();
      // East Asian characters and emoji take two cells.
      this.column += byte >= 0xe3 && byte !== 0xee && byte !== 0xef ? 2 : 1;
    }
  }

  private obey(code: string): void {
    if (code === 'M') return this.row === this.top ? this.scroll(this.top, -1) : this.moveTo(this.row - 1, this.column);
    const [, first, second, action] = /^\[(\d{0,4});?(\d{0,4})([A-Za-z])$/.exec(code) ?? [];
    const count = Number(first) || 1;
    const { row, column } = this;
    if (action === 'H' || action === 'f') this.moveTo(count - 1, (Number(second) || 1) - 1);
    else if (action === 'A' || action === 'B') this.moveTo(row + (action === 'A' ? -count : count), column);
    else if (action === 'C' || action === 'D') this.moveTo(row, column + (action === 'D' ? -count : count));
    else if (action === 'G') this.moveTo(row, count - 1);
    else if (action === 'd') this.moveTo(count - 1, column);
    else if (action === 'L' || action === 'M') this.scroll(row, action === 'L' ? -count : count);
    else if (action === 'S' || action === 'T') this.scroll(this.top, action === 'T' ? -count : count);
    else if (action === 'J') this.rows = first === '2' ? [] : this.rows.slice(0, row + 1);
    else if (action === 'r') {
      [this.top, this.bottom] = [count - 1, Math.min(MOST_ROWS, Number(second) || MOST_ROWS) - 1];
      this.moveTo(0, 0);
    }
    if (action === 'K' && !first)
      for (const at of this.rows[row]?.keys() ?? []) if (at >= column) this.rows[row]!.delete(at);
  }

  private moveTo(row: number, column: number): void {
    [this.row, this.column] = [Math.max(0, Math.min(MOST_ROWS, row)), Math.max(0, column)];
  }

  /** Moves the rows from `from` to the bottom up, or down if `count` is negative. */
  private scroll(from: number, count: number): void {
    const before = [...this.rows];
    for (let row = from; row <= Math.min(this.bottom, before.length + Math.abs(count)); row++)
      this.rows[row] = row + count >= from && row + count <= this.bottom ? before[row + count] : undefined;
  }
}
