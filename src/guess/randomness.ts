// Tells keys and ids from words, by how usual each pair of neighbouring characters is.

/**
 * A row for each first letter and a column for each second one, from 0 (never seen) to 9 (very common).
 * A digit is 6 plus the binary logarithm of how much more often than chance the pair occurs in 9,700 distinct words of
 * software documentation.
 */
const LETTER_PAIRS = [
  '47873571726979071989665463',
  '74446222631743631664611140',
  '82648328717733932758621140',
  '75359442832544630664642340',
  '86897764524879575998466753',
  '62236631800622721645602140',
  '62228156600546520752603022',
  '72138100701443710535501140',
  '76877771203879972788370507',
  '40004000200000410040411000',
  '42137220601423320263303120',
  '83469331923834840366641081',
  '86338211812462770264611052',
  '84888693835546752489663241',
  '56774562525789670977867442',
  '82448235702733760867603150',
  '00010000000301000010600000',
  '94669462916576850687653160',
  '72749437815554773389834250',
  '84649438902654851887634272',
  '67656450602768460777200102',
  '71208210700121520121200000',
  '61136215610315510552002000',
  '42535202501230260126111411',
  '34434321401345460155123002',
  '40006000401001400012100021',
].join('');

const DIGIT_PAIR = 4;
const LETTER_AND_DIGIT = 1;
const NEW_WORD = 3;

/** Nobody writes more letters in a row than this, and a shorter run says too little to judge. */
const LONGEST_WORD = 24;
const SHORTEST_JUDGED = 5;

const isDigit = (code: number): boolean => code <= 0x39;
const isCapital = (code: number): boolean => code >= 0x41 && code <= 0x5a;

/** How much a run of ASCII letters and digits is like a word. Words average about 7, and random text 2 to 4. */
function wordLikeness(run: string): number {
  let sum = 0;
  for (let at = 1; at < run.length; at++) {
    const [first, second] = [run.charCodeAt(at - 1), run.charCodeAt(at)];
    if (isDigit(first) || isDigit(second)) sum += isDigit(first) && isDigit(second) ? DIGIT_PAIR : LETTER_AND_DIGIT;
    else if (isCapital(second) && !isCapital(first)) sum += NEW_WORD;
    else sum += LETTER_PAIRS.charCodeAt(((first | 0x20) - 0x61) * 26 + (second | 0x20) - 0x61) - 0x30;
  }
  return sum / (run.length - 1);
}

/** Such as `ed25519`, `sha256`, `8x22b` and `v1beta1`. */
const TECHNICAL_TERM =
  /^(?:(?:sha|md|aes|rs|hs|es|ed|x|utf|iso|win|p)\d+|\d+x\d+[a-z]?|v\d+(?:alpha|beta)\d*|utf8mb4)$/i;

/** For a run of ASCII letters and digits. */
export function looksRandom(run: string): boolean {
  if (run.length < SHORTEST_JUDGED) return false;
  if (/^\d+$/.test(run)) return run.length > SHORTEST_JUDGED && !/^20\d\d[01]\d[0-3]\d$|^\d{1,4}000+$/.test(run);
  if (run.length <= 8 && TECHNICAL_TERM.test(run)) return false;
  if (wordLikeness(run) < (run.length === SHORTEST_JUDGED ? 3.4 : run.length < 8 ? 4.5 : 5.5)) return true;
  // As in an AWS key id that happens to have no digit.
  if (/^[A-Z]{16,}$/.test(run) && wordLikeness(run) < 6.8) return true;
  if (run.length >= 8 && /^(?=.*\d)[\da-f]+$/i.test(run)) return true;
  const words = run.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g)!;
  return words.some((word) => word.length > LONGEST_WORD) || (words.length > 3 && run.length < 3 * words.length);
}

/** Whether it is clearly words, as people write them: `database`, `accessToken` or `NO_COLOR`. */
export function isWordy(text: string): boolean {
  const words = text.split(/[ _.-]+/).filter(Boolean);
  if (!words.every((word) => /^(?:[A-Z]+|[A-Za-z][a-z]*(?:[A-Z][a-z]{2,})*)$/.test(word))) return false;
  const letters = words.join('');
  return letters.length >= 3 && wordLikeness(letters) >= 6;
}

export const hasRandomPart = (text: string): boolean => (text.match(/[A-Za-z0-9]+/g) ?? []).some(looksRandom);
