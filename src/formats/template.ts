// Fills a configuration file's placeholders, so that each value stays one value in that file's format.
import { errors } from '../errors.js';
import { PLACEHOLDER } from './placeholders.js';

type Lookup = (name: string) => string;
type Filler = (text: string, valueOf: Lookup, path: string) => string | Promise<string>;

const EVERY = new RegExp(PLACEHOLDER, 'g');
const ALONE = new RegExp(`^${PLACEHOLDER.source}$`);
const BASIC_STRING = String.raw`"(?:[^"\\\n]|\\.)*"`;
/** Every format reads these back as they were written. */
const LITERAL = /^(?:true|false|0|-?[1-9]\d{0,14})$/;

export const namesInTemplate = (text: string): string[] => [...text.matchAll(EVERY)].map(([, name]) => name!);

/** The name of the filled copy. Programs go by a file's ending. */
export const filledName = (name: string): string =>
  name.replace(/(?<=.)\.(?:tpl|tmpl|template|example|sample|dist|j2)(?=\.|$)/i, '');

const filled = (text: string, valueOf: Lookup): string => text.replace(EVERY, (_, name: string) => valueOf(name));

/** JSON's escapes hold in the others too. YAML and TOML forbid a few more characters. */
const quoted = (value: string): string =>
  JSON.stringify(value).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

const inQuotes = (text: string, valueOf: Lookup): string => filled(text, (name) => quoted(valueOf(name)).slice(1, -1));
const unquoted = (value: string): string => (LITERAL.test(value) ? value : quoted(value));

/** `pieces` matches the format's strings and comments. A placeholder in a comment stays. */
const fillerFor =
  (pieces: string): Filler =>
  (text, valueOf) =>
    text.replace(new RegExp(`${pieces}|${PLACEHOLDER.source}`, 'g'), (piece) => {
      if (piece.startsWith('"')) return inQuotes(piece, valueOf);
      if (piece.startsWith('{')) return unquoted(filled(piece, valueOf));
      if (!piece.startsWith("'") || !PLACEHOLDER.test(piece)) return piece;
      // TOML's single quotes have no escapes.
      const inner = piece.startsWith("'''") ? piece.slice(3, -3).replace(/^\r?\n/, '') : piece.slice(1, -1);
      return quoted(filled(inner, valueOf));
    });

const inJson = fillerFor(String.raw`${BASIC_STRING}|//.*|/\*[^]*?\*/`);
const inToml = fillerFor(String.raw`"{3}(?:[^\\]|\\[^])*?"{3,5}|'{3}[^]*?'{3,5}|${BASIC_STRING}|'[^'\n]*'|#.*`);

/** YAML would read a bare placeholder as a map, so it parses a copy that has a word of the same length for each. */
const inYaml: Filler = async (text, valueOf, path) => {
  const { parseAllDocuments, visit } = await import('yaml');
  const asWords = text.replace(
    EVERY,
    (all, name: string) => `\ue000${name}`.padEnd(all.length - 1, '\ue001') + '\ue002',
  );
  const pieces: string[] = [];
  let done = 0;
  for (const document of parseAllDocuments(asWords)) {
    const [problem] = document.errors;
    if (problem)
      throw errors.invalid_input(`${path} is not valid YAML, at line ${problem.linePos?.[0].line}.`, 'Mend that line.');
    visit(document, {
      Scalar(_key, { value, range }) {
        if (typeof value !== 'string' || !value.includes('\ue002')) return;
        const written = text.slice(range![0], range![1]).trimEnd();
        const whole = value.replace(/\ue000(\w+)\ue001*\ue002/g, (_, name: string) => valueOf(name));
        pieces.push(text.slice(done, range![0]), ALONE.test(written) ? unquoted(whole) : quoted(whole));
        done = range![0] + written.length;
      },
    });
  }
  return pieces.join('') + text.slice(done);
};

const NEEDS_QUOTES = /[\p{Cc};#"'\\\u2028\u2029]|^\s|\s$/u;
const INI_SETTING = /^([ \t]*[^\s;#[=:{][^=:{]*[=:](?!\/\/)[ \t]*|[^=[{]*=[ \t]*)(.*?)([ \t]*)$/s;
const INI_VALUE = new RegExp(`^(?:(${BASIC_STRING})|'([^']*)'|(.*?))(\\s+[;#].*)?$`, 's');

/** INI has no standard. Quotes come only where a value needs them, since some readers keep them. */
const inIni: Filler = (text, valueOf, path) =>
  text.replace(/^(?![ \t]*[;#]).*\{\{ *vault:.*/gm, (line) => {
    const awkward = namesInTemplate(line).filter((name) => NEEDS_QUOTES.test(valueOf(name)));
    if (awkward.length === 0) return filled(line, valueOf);
    const [, key, rest = '', end = ''] = INI_SETTING.exec(line) ?? [];
    if (key === undefined || awkward.some((name) => /(?![\n\t])[\p{Cc}\u2028\u2029]/u.test(valueOf(name))))
      throw errors.unrepresentable(
        `${awkward[0]} has a character that ${path} cannot hold there.`,
        'Give it to the program in a variable.',
      );
    const [, inDouble, inSingle, bare, comment = ''] = INI_VALUE.exec(rest)!;
    return key + (inDouble ? inQuotes(inDouble, valueOf) : quoted(filled(inSingle ?? bare!, valueOf))) + comment + end;
  });

const FILLERS: readonly (readonly [RegExp, Filler])[] = [
  [/\.json[c5]?$/i, inJson],
  [/\.ya?ml$/i, inYaml],
  [/\.toml$/i, inToml],
  [/\.(?:ini|cfg|cnf|npmrc|pypirc|gitconfig)$/i, inIni],
];

/** Any other kind of file gets the values as they are. */
export async function fillTemplate(path: string, text: string, valueOf: Lookup): Promise<string> {
  const [, fill = filled] = FILLERS.find(([ending]) => ending.test(filledName(path))) ?? [];
  return fill(text, valueOf, path);
}
