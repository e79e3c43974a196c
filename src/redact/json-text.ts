// What JSON says, with its escapes undone, for searching. JSON.parse would take three times as long to give the same, and would
// not say where each string lies.
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const UNICODE = 0x75;

/** The byte that each letter stands for after a backslash. Any other stands for itself. */
const ESCAPED = Uint8Array.from(
  { length: 256 },
  (_, byte) => '\b\f\n\r\t'.charCodeAt('bfnrt'.indexOf(String.fromCharCode(byte))) || byte,
);

export interface JsonText {
  /** A zero stands in the place of each quote mark round a string, so that no match goes from one string to the next. */
  readonly text: Buffer;
  /** Where those quote marks are, in the JSON and in the text. The even ones open a string. */
  readonly quotes: readonly number[];
  readonly zeros: readonly number[];
}

export function textOfJson(json: Buffer): JsonText {
  const text = Buffer.allocUnsafe(json.length);
  const [quotes, zeros]: [number[], number[]] = [[], []];
  let size = 0;
  const [from, to] = [json, text].map((bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length)) as [
    DataView,
    DataView,
  ];
  for (let at = 0, { length } = json; at < length; at++) {
    // Four bytes at a time, for as long as none is special.
    for (let word; at + 4 < length && !hasSpecial((word = from.getInt32(at, true))); at += 4, size += 4)
      to.setInt32(size, word, true);
    const byte = json[at]!;
    if (byte !== QUOTE && byte !== BACKSLASH) text[size++] = byte;
    else if (byte === QUOTE) {
      quotes.push(at);
      zeros.push(size);
      text[size++] = 0;
    } else if (json[++at] !== UNICODE) text[size++] = ESCAPED[json[at]!]!;
    else {
      const first = unitAt(json, at + 1);
      const isPair = first >= 0xd800 && first < 0xdc00 && json[at + 5] === BACKSLASH && json[at + 6] === UNICODE;
      size += text.write(isPair ? String.fromCharCode(first, unitAt(json, at + 7)) : String.fromCharCode(first), size);
      at += isPair ? 10 : 4;
    }
  }
  return { text: text.subarray(0, size), quotes, zeros };
}

const unitAt = (json: Buffer, at: number): number => parseInt(json.toString('latin1', at, at + 4), 16);

/** Whether any of four bytes is a quote mark or a backslash. Subtracting one sets the top bit of a byte that was zero. */
function hasSpecial(word: number): boolean {
  const quotes = word ^ 0x22222222;
  const backslashes = word ^ 0x5c5c5c5c;
  return ((((quotes - 0x01010101) & ~quotes) | ((backslashes - 0x01010101) & ~backslashes)) & 0x80808080) !== 0;
}
