// The parts of the given values in every encoding, and which of their grams go into the tables.
import { base64Of, DUMP_LAYOUTS, type Encoding, hexOf, inColumns, PLAIN_HEX, raw } from './encodings.js';
import { EVERY_BYTE, type GramTable, hashAt, type PairPass, samplingFor, SAMPLINGS } from './grams.js';
import { PIECE_LENGTH } from './parts.js';
import type { Work } from './prepare.js';
import type { Part } from './secret.js';

/** Each byte costs some 25 entries, so past this much the longest parts get fewer encodings and longer pieces. */
const FULL_SERVICE_BYTES = 128 * 1024;
const LONGEST_WITH_FULL_SERVICE = 16 * 1024;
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

/** Every `step`th gram that starts in this range of the text goes into a sampling's table. */
interface Stretch {
  readonly sampling: number;
  readonly start: number;
  readonly end: number;
  readonly step: number;
  /** Those of them that base64url spells otherwise. */
  readonly forUrls: readonly number[];
}

export class PieceIndex {
  text: Buffer = Buffer.alloc(0);
  private readonly layers: Layer[] = [];
  private readonly stretches: Stretch[] = [];

  *build(parts: readonly OwnedPart[]): Work<void> {
    let total = 0;
    const byLength = parts.toSorted((a, b) => a.text.length - b.text.length);
    const small = byLength.filter(
      ({ text }) => (total += text.length) <= FULL_SERVICE_BYTES && text.length <= LONGEST_WITH_FULL_SERVICE,
    );
    yield;
    yield* this.addLayers(small, 0);
    yield* this.addLayers(byLength.slice(small.length), Math.ceil(total / LARGE_UNIT_BYTES));
    this.text = Buffer.concat([...this.layers.map(({ encoding }) => encoding.text), Buffer.alloc(16)]);
  }

  /** How many entries `fill` adds. */
  countFor(sampling: number): number {
    return this.stretches
      .filter((each) => each.sampling === sampling)
      .reduce((sum, { start, end, step, forUrls }) => sum + Math.ceil((end - start) / step) + forUrls.length, 0);
  }

  *fill(sampling: number, table: GramTable, pair?: PairPass): Work<void> {
    const words = new DataView(this.text.buffer, this.text.byteOffset, this.text.length);
    for (const { start, end, step, forUrls } of this.stretches.filter((each) => each.sampling === sampling)) {
      for (let from = start; from < end; from += step * ENTRIES_PER_SLICE) {
        const to = Math.min(end, from + step * ENTRIES_PER_SLICE);
        table.addText(words, from, to, step);
        pair?.addLeads(words, from, to, step);
        yield;
      }
      addUrlGrams(this.text, forUrls, table, pair);
    }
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
  private *addLayers(unsorted: readonly OwnedPart[], scale: number): Work<void> {
    if (unsorted.length === 0) return;
    // Parts whose pieces are of one length lie together, and make one stretch in each encoding.
    const groups = new Map<string, OwnedPart[]>();
    for (const part of unsorted) {
      const key = `${part.least} ${leastEncodedOf(part)}`;
      if (groups.has(key)) groups.get(key)!.push(part);
      else groups.set(key, [part]);
    }
    const parts = [...groups.values()].flat();
    yield;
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
      let first = 0;
      for (const { length } of groups.values()) this.addStretch(layer, first, (first += length));
      yield;
    }
  }

  /** A run that is longer than its sampling needs has grams to spare. Every `step`th will do, if the two strides share no factor. */
  private addStretch(layer: Layer, firstPart: number, endPart: number): void {
    const { encoding, offset, parts, bounds, scale } = layer;
    const length = (encoding.unbrokenOf ?? encoding.lengthOf)(leastBytesOf(parts[firstPart]!, layer));
    const sampling = scale > 0 ? EVERY_BYTE : samplingFor(length, true);
    const { gram, stride } = SAMPLINGS[sampling]!;
    const most = Math.floor((length - gram + 1) / stride);
    const step = stride > 1 && most % stride === 0 ? most - 1 : most;
    const [start, end] = [encoding.startOf(bounds[firstPart]!), encoding.endOf(bounds[endPart]!) - gram + 1];
    if (end <= start) return;
    const forUrls = new Set<number>();
    for (const special of encoding.kind === 'base64' ? [0x2b, 0x2f] : [])
      for (let at = start - 1; (at = encoding.text.indexOf(special, at + 1)) !== -1 && at < end + gram;)
        for (let from = at - ((at - start) % step); from >= start && from > at - gram; from -= step)
          if (from < end) forUrls.add(offset + from);
    this.stretches.push({ sampling, start: offset + start, end: offset + end, step, forUrls: [...forUrls] });
  }
}

/** Encoded, a few hex digits or short words cannot be told from others. */
const leastEncodedOf = ({ least, kind, text }: Part): number =>
  kind === 'random' ? least : Math.min(text.length, kind === 'hex' ? PIECE_LENGTH : 2 * PIECE_LENGTH);

function leastBytesOf(part: Part, { encoding, scale }: Layer): number {
  if (scale > 0) return (encoding.kind === 'raw' ? 1 : 2) * scale * PIECE_LENGTH;
  return encoding.kind === 'raw' ? part.least : leastEncodedOf(part);
}

const GRAM = Buffer.alloc(16);
const GRAM_WORDS = new DataView(GRAM.buffer, GRAM.byteOffset);

function addUrlGrams(text: Buffer, offsets: readonly number[], table: GramTable, pair?: PairPass): void {
  for (const at of offsets) {
    for (let index = 0; index < table.gram; index++) {
      const byte = text[at + index]!;
      GRAM[index] = byte === 0x2b ? 0x2d : byte === 0x2f ? 0x5f : byte;
    }
    table.add(hashAt(GRAM_WORDS, 0, table.multipliers), at);
    pair?.addLeads(GRAM_WORDS, 0, 1, 1);
  }
}
