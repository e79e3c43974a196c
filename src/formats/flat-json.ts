import { type Assignment, errorAt } from './dotenv.js';
import { lineAt } from './text.js';

const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;
const HINT = 'Give one object of names and values, such as {"KEY":"value"}.';

/** Reads one object of strings, numbers and booleans, as TinyVault and Doppler export. */
export function parseFlatJson(text: string, file: string): Assignment[] {
  try {
    JSON.parse(text);
  } catch (error) {
    // Only the position is taken from the message, which quotes the text.
    const position = / at position (\d+)(?: \(.*\))?$/.exec((error as Error).message)?.[1];
    throw errorAt(position ? `${file}:${lineAt(text, Number(position))}` : file, 'this is not valid JSON', HINT);
  }
  if (!text.trimStart().startsWith('{')) throw errorAt(file, 'this is not a JSON object', HINT);
  const object = JSON.parse(withNumbersQuoted(text)) as object;
  return Object.entries(object).map(([name, value]: [string, unknown], index) => {
    const place = `${file}, entry ${index + 1}`;
    if (typeof value === 'string' || typeof value === 'boolean')
      return { name, value: String(value), place, expandable: false };
    throw errorAt(
      place,
      `the value${/^\w{1,64}$/.test(name) ? ` of ${name}` : ''} is not a string, a number or a boolean`,
      HINT,
    );
  });
}

/** Keeps numbers as written: parsing would round a long one, and turn 1.10 into 1.1. */
function withNumbersQuoted(json: string): string {
  // One pattern for a whole string would overflow the stack on a long one.
  let inString = false;
  return json.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' ? token : `"${token}"`;
  });
}
