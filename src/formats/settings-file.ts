// Another program's settings, in JSON with comments or in TOML. A change leaves the rest of the text as it is.
import { chmodSync, existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as toml from '@decimalturn/toml-patch';
import { applyEdits, findNodeAtLocation, modify, parse, type ParseError, parseTree, visit } from 'jsonc-parser';
import { errors } from '../errors.js';
import { cannotWrite, writeDurably } from '../system/files.js';
import { lineAt, readText } from './text.js';

export type KeyPath = readonly (string | number)[];
type Table = Record<string | number, unknown>;

const MAX_BYTES = 64 * 1024 * 1024;

export const isTable = (value: unknown): value is Table => typeof value === 'object' && value !== null;

/** Undefined if there is no such file. */
export const textAt = (path: string): string | undefined =>
  existsSync(path) ? readText(path, path, MAX_BYTES, { keepBom: true }) : undefined;

/** All at once. A link stays a link, and the file keeps its mode. `before` is what it must still hold. */
export function replaceText(path: string, before: string | undefined, after: string): void {
  if (textAt(path) !== before) throw errors.busy(`${path} has just been changed by another program.`, 'Try again.');
  try {
    mkdirSync(dirname(path), { recursive: true });
    const real = before === undefined ? path : realpathSync(path);
    const mode = before === undefined ? 0o600 : statSync(real).mode;
    writeDurably(real, after);
    chmodSync(real, mode);
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

export class SettingsFile {
  private readonly isToml: boolean;
  private readonly mark: string;
  private body: string;
  private root: Table;

  constructor(
    readonly path: string,
    text = '',
  ) {
    this.isToml = /\.toml$/i.test(path);
    this.mark = text.startsWith('\ufeff') ? '\ufeff' : '';
    this.body = text.slice(this.mark.length);
    this.root = this.parsed(this.body);
  }

  get text(): string {
    return this.mark + this.body;
  }

  /** It has no setting and no comment. */
  get isBlank(): boolean {
    return /^[\s{}]*$/.test(this.body);
  }

  get(at: KeyPath): unknown {
    return at.reduce<unknown>(
      (node, key) => (isTable(node) && Object.hasOwn(node, key) ? node[key] : undefined),
      this.root,
    );
  }

  /** Undefined removes it. An index one past a list's end adds to that list. */
  set(at: KeyPath, value: unknown): void {
    if (isSame(this.get(at), value)) return;
    const wanted = this.parsed(this.body);
    const parent = at.slice(0, -1).reduce<Table>((node, key, depth) => {
      const isList = typeof at[depth + 1] === 'number';
      const next = (node[key] ??= isList ? [] : {});
      if (isTable(next) && Array.isArray(next) === isList) return next;
      throw this.invalid(`${at.slice(0, depth + 1).join('.')} is not ${isList ? 'a list' : 'a table'}`);
    }, wanted);
    if (value !== undefined) parent[at.at(-1)!] = value;
    else if (Array.isArray(parent)) parent.splice(at.at(-1) as number, 1);
    else delete parent[at.at(-1)!];
    const body = this.isToml ? this.changedToml(at, value, wanted) : this.changedJson(at, value);
    // A key that is given twice, for one, would leave the other in force.
    if (!isSame(this.parsed(body), wanted)) throw this.invalid(`${at.join('.')} cannot be changed safely`);
    [this.body, this.root] = [body, wanted];
  }

  private changedJson(at: KeyPath, value: unknown): string {
    const text = this.body.trim() === '' ? '{\n}\n' : this.body;
    const indentation = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
    const formatting = {
      insertSpaces: indentation[0] === ' ',
      tabSize: indentation.length,
      eol: text.includes('\r\n') ? '\r\n' : '\n',
    };
    const options = { formattingOptions: /\n./.test(text) || text.trim() === '{}' ? formatting : undefined };
    const changed = applyEdits(text, modify(text, [...at], value, options));
    if (value === undefined)
      return commentsIn(changed).length < commentsIn(text).length ? withoutEntry(text, at) : changed;
    // What is put at the start of a list leaves the comments on the rest.
    const old = this.get(at);
    if (!Array.isArray(old) || !Array.isArray(value) || old.length === 0 || !isSame(value.slice(-old.length), old))
      return changed;
    return (value as unknown[])
      .slice(0, -old.length)
      .reduce<string>(
        (each, item, index) =>
          applyEdits(each, modify(each, [...at, index], item, { ...options, isArrayInsertion: true })),
        text,
      );
  }

  /** A new table goes at the end, under a heading, where people look for it. */
  private changedToml(at: KeyPath, value: unknown, wanted: Table): string {
    const { body } = this;
    if (value === undefined) return withCommentsOf(body, toml.patch(body, wanted));
    if (!isTable(value) || Array.isArray(value) || this.get(at) !== undefined) return toml.patch(body, wanted);
    const table = `[${at.join('.')}]\n${toml.stringify(value, { inlineTableStart: 0 })}`;
    return (body === '' ? '' : `${body}\n`) + (body.includes('\r\n') ? table.replaceAll('\n', '\r\n') : table);
  }

  /** No parser's message is shown, since it could quote a secret. */
  private parsed(text: string): Table {
    if (this.isToml) {
      try {
        return toml.parse(text) as Table;
      } catch (error) {
        throw this.invalid(`it is not valid TOML, at line ${(error as { line?: number }).line ?? 1}`);
      }
    }
    const problems: ParseError[] = [];
    const value: unknown = parse(text, problems, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
    if (problems[0]) throw this.invalid(`it is not valid JSON, at line ${lineAt(text, problems[0].offset)}`);
    if (isTable(value) && !Array.isArray(value)) return value;
    throw this.invalid('it holds no settings');
  }

  private invalid(reason: string): Error {
    return errors.invalid_input(`${this.path} was left as it is: ${reason}.`, 'Mend that file, and try again.');
  }
}

function commentsIn(text: string): [start: number, end: number][] {
  const comments: [number, number][] = [];
  visit(text, { onComment: (offset, length) => void comments.push([offset, offset + length]) });
  return comments;
}

/** For an entry with comments round it, which the library would remove with it. */
function withoutEntry(text: string, at: KeyPath): string {
  const node = findNodeAtLocation(parseTree(text)!, [...at])!;
  const { offset, length } = node.parent!.type === 'property' ? node.parent! : node;
  const code = commentsIn(text).reduce(
    (each, [start, end]) => each.slice(0, start).padEnd(end) + each.slice(end),
    text,
  );
  let [before, after] = [text.slice(0, offset), text.slice(offset + length)];
  const [codeBefore, codeAfter] = [code.slice(0, offset).trimEnd(), code.slice(offset + length)];
  const without = (part: string, index: number): string => part.slice(0, index) + part.slice(index + 1);
  if (/^\s*,/.test(codeAfter)) after = without(after, codeAfter.indexOf(','));
  else if (codeBefore.endsWith(',')) before = without(before, codeBefore.length - 1);
  const isLineEmptied = /^[ \t]*\r?\n/.test(after);
  return (isLineEmptied ? before.replace(/(?:\r?\n)?[ \t]*$/, '') : before) + after;
}

/** The TOML library removes the comments beside a key or a table with it. */
function withCommentsOf(old: string, changed: string): string {
  const [was, lines] = [old, changed].map((text) => text.split(/(?<=\n)/)) as [string[], string[]];
  const kept = new Set(lines.map((line) => line.trim()));
  const gone = was.filter((line) => /^\s*#/.test(line) && !kept.has(line.trim()));
  if (gone.length === 0) return changed;
  const first = was.findIndex((line, index) => line.trim() !== lines[index]?.trim());
  return lines
    .toSpliced(first, 0, ...gone)
    .map((line) => line.replace(/(?<=[^\n])$/, '\n'))
    .join('');
}

/** The parsers make objects without a prototype. */
export const isSame = (a: unknown, b: unknown): boolean => isDeepStrictEqual(structuredClone(a), structuredClone(b));
