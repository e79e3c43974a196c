// The parts of the given values in every encoding, and which of their grams go into the tables.
import { base64Of, DUMP_LAYOUTS, type Encoding, hexOf, inColumns, PLAIN_HEX, raw } from './encodings.js';
import { type GramTable, hashAt, samplingFor, SAMPLINGS } from './grams.js';
import { PIECE_LENGTH } from './parts.js';
import type { Work } from './prepare.js';
import type { Part } from './secret.js';

/** Each byte costs some 20 entries, so past this much the longest parts get fewer encodings and longer pieces. */
const FULL_SERVICE_BYTES = 128 * 1024;
const LARGE_UNIT_BYTES = 2 * 1024 * 1024;
const ENTRIES_PER_SLICE = 20_000;

export interface OwnedPart extends Part {
  readonly owner: number;
}

/** One part in one encoding: a range of the index's `text`. */
export interface Spelling {
  readonly part: OwnedPart;
  readonly kind: Encoding['kind'];
  readonly start: number;
  readonly end: number;
  /** How many characters of it are a piece. */
  readonly least: number;
  /** The part's own text that these characters stand for. */
  readonly decode: (start: number, end: number) => string;
}

/** Some parts laid end to end, in one encoding, which lies at `offset` in the index's text. */
interface Layer {
  readonly encoding: Encoding;
  readonly offset: number;
  readonly parts: readonly OwnedPart[];
  /** Where each part starts in `bytes`, and then where the last one ends. */
  readonly bounds: readonly number[];
  readonly bytes: Buffer;
  readonly scale: number;
}

export class PieceIndex {
  text: Buffer = Buffer.alloc(0);
  /** For each sampling, the stretches of `text` whose grams it needs: a start, an end and a step for each. */
  readonly stretches: number[][] = SAMPLINGS.map(() => []);
  private readonly layers: Layer[] = [];

  *build(parts: readonly OwnedPart[]): Work<void> {
    let total = 0;
    const byLength = parts.toSorted((a, b) => a.text.length - b.text.length);
    const small = byLength.filter(({ text }) => (total += text.length) <= FULL_SERVICE_BYTES);
    yield* this.addLayers(small, 0);
    yield* this.addLayers(byLength.slice(small.length), Math.ceil(total / LARGE_UNIT_BYTES));
    this.text = Buffer.concat([...this.layers.map(({ encoding }) => encoding.text), Buffer.alloc(16)]);
  }

  /** How many entries `fill` adds. */
  countFor(sampling: number): number {
    const stretches = this.stretches[sampling]!;
    let count = 0;
    for (let at = 0; at < stretches.length; at += 3)
      count +=
        Math.ceil((stretches[at + 1]! - stretches[at]!) / Math.abs(stretches[at + 2]!)) *
        (stretches[at + 2]! < 0 ? 2 : 1);
    return count;
  }

  *fill(sampling: number, table: GramTable): Work<void> {
    const stretches = this.stretches[sampling]!;
    const words = new DataView(this.text.buffer, this.text.byteOffset, this.text.length);
    for (let at = 0, added = 0; at < stretches.length; at += 3) {
      const [end, step] = [stretches[at + 1]!, Math.abs(stretches[at + 2]!)];
      for (let from = stretches[at]!; from < end; from += step * ENTRIES_PER_SLICE) {
        const to = Math.min(end, from + step * ENTRIES_PER_SLICE);
        addGrams(table, words, from, to, step);
        if (stretches[at + 2]! < 0) addUrlGrams(table, this.text, from, to, step);
        if ((added += (to - from) / step) < ENTRIES_PER_SLICE) continue;
        added = 0;
        yield;
      }
    }
  }

  kindAt(offset: number): Encoding['kind'] {
    return this.layerAt(offset).encoding.kind;
  }

  spellingAt(offset: number): Spelling {
    const layer = this.layerAt(offset);
    const { encoding, bounds, bytes } = layer;
    let [low, high] = [0, layer.parts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (layer.offset + encoding.startOf(bounds[middle]!) <= offset) low = middle;
      else high = middle - 1;
    }
    const part = layer.parts[low]!;
    const byteOf = (character: number): number => encoding.byteOf(character - layer.offset);
    return {
      part,
      kind: encoding.kind,
      start: layer.offset + encoding.startOf(bounds[low]!),
      end: layer.offset + encoding.endOf(bounds[low + 1]!),
      least: encoding.lengthOf(leastBytesOf(part, layer)),
      decode: (start, end) => bytes.toString('latin1', Math.max(0, byteOf(start)), byteOf(end - 1) + 1),
    };
  }

  private layerAt(offset: number): Layer {
    let index = 0;
    while (index + 1 < this.layers.length && this.layers[index + 1]!.offset <= offset) index++;
    return this.layers[index]!;
  }

  /** `scale` is 0 for full service, and otherwise says how much longer a piece is. */
  private *addLayers(parts: readonly OwnedPart[], scale: number): Work<void> {
    if (parts.length === 0) return;
    const bounds = [0];
    for (const { text } of parts) bounds.push(bounds.at(-1)! + Buffer.byteLength(text));
    const bytes = Buffer.from(parts.map(({ text }) => text).join(''));
    const once = scale > 4 ? [] : base64Of(raw(bytes));
    const layouts = scale > 4 ? [] : scale > 0 ? [PLAIN_HEX] : [PLAIN_HEX, ...DUMP_LAYOUTS];
    for (const encoding of [
      raw(bytes),
      ...once,
      ...layouts.map((layout) => hexOf(bytes, layout)),
      ...(scale > 0 ? [] : [inColumns(bytes), ...once.flatMap(base64Of)]),
    ]) {
      const last = this.layers.at(-1);
      const layer = {
        encoding,
        offset: last ? last.offset + last.encoding.text.length : 0,
        parts,
        bounds,
        bytes,
        scale,
      };
      this.layers.push(layer);
      this.addStretches(layer);
      yield;
    }
  }

  private addStretches(layer: Layer): void {
    const { encoding, offset, parts, bounds } = layer;
    const plans: [sampling: number, step: number][] = [];
    const hasUrlSpelling = encoding.kind === 'base64' && (encoding.text.includes('+') || encoding.text.includes('/'));
    for (let index = 0; index < parts.length; index++) {
      const least = leastBytesOf(parts[index]!, layer);
      const [sampling, step] = (plans[least] ??= planFor((encoding.unbrokenOf ?? encoding.lengthOf)(least)));
      const start = offset + encoding.startOf(bounds[index]!);
      const end = offset + encoding.endOf(bounds[index + 1]!) - SAMPLINGS[sampling]!.gram + 1;
      // A negative step marks a stretch that base64url spells otherwise.
      if (end > start) this.stretches[sampling]!.push(start, end, hasUrlSpelling ? -step : step);
    }
  }
}

function leastBytesOf({ least, kind, text }: Part, { encoding, scale }: Layer): number {
  if (scale > 0) return (encoding.kind === 'raw' ? 1 : 2) * scale * PIECE_LENGTH;
  // Encoded, a few hex digits or short words cannot be told from others.
  return kind === 'random' || encoding.kind === 'raw'
    ? least
    : Math.min(text.length, kind === 'hex' ? PIECE_LENGTH : 2 * PIECE_LENGTH);
}

/** A run that is longer than its sampling needs has grams to spare. Every `step`th will do, if the two strides share no factor. */
function planFor(length: number): [sampling: number, step: number] {
  const sampling = samplingFor(length, true);
  const { gram, stride } = SAMPLINGS[sampling]!;
  const step = Math.floor((length - gram + 1) / stride);
  return [sampling, step % stride === 0 ? step - 1 : step];
}

function addGrams(table: GramTable, words: DataView, from: number, to: number, step: number): void {
  for (let at = from; at < to; at += step) table.add(hashAt(words, at, table.multipliers), at);
}

const GRAM = Buffer.alloc(16);
const GRAM_WORDS = new DataView(GRAM.buffer, GRAM.byteOffset);

function addUrlGrams(table: GramTable, text: Buffer, from: number, to: number, step: number): void {
  for (let at = from, special = -1, seen = from; at < to; at += step) {
    for (; seen < at + table.gram; seen++) if (text[seen] === 0x2b || text[seen] === 0x2f) special = seen;
    if (special < at) continue;
    for (let index = 0; index < table.gram; index++) {
      const byte = text[at + index]!;
      GRAM[index] = byte === 0x2b ? 0x2d : byte === 0x2f ? 0x5f : byte;
    }
    table.add(hashAt(GRAM_WORDS, 0, table.multipliers), at);
  }
}
