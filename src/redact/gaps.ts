// A gap is three numbers: the offset of the first byte after it, how many bytes have been left out up to there, and
// how many breaks there have been. There can be millions, so only the low 32 bits of each are kept, and they are compared
// by their differences.
const FIELDS = 3;

/** Remembers where bytes were left out of a stream, to map offsets in what remains back to the source. */
export class Gaps {
  private entries = new Int32Array(64 * FIELDS);
  private first = 0;
  private last = 0;
  /** How many bytes had been left out, in full, when `forgetBefore` was last called. */
  private leftOut = 0;

  /** `breaks` is 1 for a line end or a cursor movement, and 0 for a colour code. */
  add(offset: number, length: number, breaks: number): void {
    let { entries, last } = this;
    const leftOut = (entries[last + 1]! + length) | 0;
    const allBreaks = (entries[last + 2]! + breaks) | 0;
    if (entries[last] !== (offset | 0)) {
      if (last + FIELDS === entries.length) this.makeRoom();
      entries = this.entries;
      entries[(last = this.last += FIELDS)] = offset;
    }
    entries[last + 1] = leftOut;
    entries[last + 2] = allBreaks;
  }

  toSource(offset: number): number {
    return offset + this.leftOutAt(this.find(offset));
  }

  /** Whether anything was left out right before this byte. */
  isGapAt(offset: number): boolean {
    return this.entries[this.find(offset)] === (offset | 0);
  }

  /** Whether a break comes right before one of the bytes from `from` to `to`, both included. */
  hasBreak(from: number, to = from): boolean {
    return this.entries[this.find(to) + 2] !== this.entries[this.find(from - 1) + 2];
  }

  /** Before each block: offsets before this one will not be asked for again. */
  forgetBefore(offset: number): void {
    this.leftOut = this.leftOutAt(this.last);
    if (offset < 2) return;
    this.first = this.find(offset - 1);
    this.entries[this.first] = offset - 1;
  }

  private leftOutAt(entry: number): number {
    return this.leftOut + ((this.entries[entry + 1]! - this.leftOut) | 0);
  }

  private find(offset: number): number {
    let low = this.first / FIELDS;
    let high = this.last / FIELDS;
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (((this.entries[middle * FIELDS]! - offset) | 0) <= 0) low = middle;
      else high = middle - 1;
    }
    return low * FIELDS;
  }

  private makeRoom(): void {
    const kept = this.entries.subarray(this.first);
    if (this.first < this.entries.length / 8) this.entries = new Int32Array(this.entries.length * 2);
    this.entries.set(kept);
    this.last -= this.first;
    this.first = 0;
  }
}
