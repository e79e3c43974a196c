/** Remembers where bytes were left out of a stream, to map offsets in what remains back to the source. */
export class Gaps {
  /** Pairs of (offset of the first byte after a gap, bytes left out before it in all). */
  private entries = new Float64Array(64);
  private first = 0;
  private last = 0;

  add(offset: number, length: number): void {
    const total = this.entries[this.last + 1]! + length;
    if (this.entries[this.last] !== offset) {
      if (this.last + 2 === this.entries.length) this.makeRoom();
      this.last += 2;
      this.entries[this.last] = offset;
    }
    this.entries[this.last + 1] = total;
  }

  toSource(offset: number): number {
    return offset + this.entries[this.find(offset) + 1]!;
  }

  /** Offsets before this one will not be asked for again. */
  forgetBefore(offset: number): void {
    this.first = this.find(offset);
  }

  private find(offset: number): number {
    let low = this.first / 2;
    let high = this.last / 2;
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (this.entries[middle * 2]! <= offset) low = middle;
      else high = middle - 1;
    }
    return low * 2;
  }

  private makeRoom(): void {
    const kept = this.entries.subarray(this.first);
    if (kept.length * 4 > this.entries.length) this.entries = new Float64Array(this.entries.length * 2);
    this.entries.set(kept);
    this.last -= this.first;
    this.first = 0;
  }
}
