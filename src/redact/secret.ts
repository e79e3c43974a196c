export interface Secret {
  readonly name: string;
  readonly value: string;
  /** Whoever writes the stream has the value, so pieces of it are hidden too. Otherwise only the whole value is. */
  readonly isGiven?: boolean;
  /** Even a short one is hidden inside other words. */
  readonly everywhere?: boolean;
  /** An object that stands for this value for as long as it lives, under which the work on it is kept. */
  readonly key?: object;
}

/** A random-looking stretch of a given value, or a phrase. Any run of `least` bytes of it is a piece. */
export interface Part {
  readonly text: string;
  readonly least: number;
  /** A piece of a phrase is four whole words. Short runs of hex digits are common, so such a piece must stand alone. */
  readonly kind: 'random' | 'hex' | 'phrase';
}

/** Secrets that are ready to be looked for, as plain JSON. Of a value that was not given, it holds only hashes. */
export interface Prepared {
  /** Keys those hashes. */
  readonly seed: number;
  readonly names: readonly string[];
  /** The records that fingerprints.ts describes, in base64. */
  readonly fingerprints: string;
  readonly parts: readonly (Part & { readonly owner: number })[];
  /** How the anchors of the given values start, with one character for each byte. */
  readonly leads: string;
  /** How the given values start. */
  readonly starts: readonly string[];
  /** Whether a value has several lines, none of which is hidden by itself. */
  readonly spansLines: boolean;
}

/** All that is hidden in one stream. */
export interface Hidden {
  /** What the unlock agent has worked out already. */
  readonly prepared?: Prepared;
  readonly secrets: readonly Secret[];
  /** Plain values. What a secret shares with one of them is public, and is no piece. */
  readonly shown?: readonly string[];
}

export const NOTHING_HIDDEN: Hidden = { secrets: [] };

export const hidesNothing = ({ prepared, secrets }: Hidden): boolean => secrets.length === 0 && !prepared?.names.length;

export const hidingAlso = (hidden: Hidden, secrets: readonly Secret[]): Hidden => ({
  ...hidden,
  secrets: [...hidden.secrets, ...secrets],
});
