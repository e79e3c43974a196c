// The memory in which a piece of a stream is searched. V8 compiles a loop over a constant array to twice the speed of
// one over an array passed in, which repays the copy. A search never yields, so all streams can share it.

/** The most that is searched at once; small enough to stay in the processor's cache between passes. */
export const PIECE_BYTES = 64 * 1024;

/** Room for what is carried over from the last piece, and for reading whole words at the end. */
const REGION_BYTES = PIECE_BYTES + 256;

const RAW_REGION = 128;
export const COLOURLESS_REGION = RAW_REGION + REGION_BYTES;
export const UNWRAPPED_REGION = COLOURLESS_REGION + REGION_BYTES;

export const BYTES = new Uint8Array(UNWRAPPED_REGION + REGION_BYTES);
/** For its native search. */
export const BUFFER = Buffer.from(BYTES.buffer);
export const WORDS = new DataView(BYTES.buffer);

/** A stretch of the workspace, valid until the next piece. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export function loadPiece(piece: Uint8Array): Span {
  BYTES.set(piece, RAW_REGION);
  return { start: RAW_REGION, end: RAW_REGION + piece.length };
}
