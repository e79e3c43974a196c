import { TvaultError } from '../errors.js';

const MOST_SHOWN = 15;

export interface Place {
  readonly file: string;
  readonly line: number;
}

export const placeText = ({ file, line }: Place): string => `${file}:${line}`;

/** What is wrong with some files, gathered so that all of it is reported at once. No text of theirs goes in: it may be a secret. */
export class Problems {
  private readonly found: (Place & { problem: string; hint: string })[] = [];

  add({ file, line }: Place, problem: string, hint: string): void {
    this.found.push({ file, line, problem, hint });
  }

  throwIfAny(): void {
    if (this.found.length === 0) return;
    const files = [...new Set(this.found.map(({ file }) => file))];
    const shown = this.found
      .toSorted((a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line)
      .slice(0, MOST_SHOWN);
    const lines = shown.map((each) => `${placeText(each)}: ${each.problem}.`);
    if (this.found.length > shown.length) lines.push(`There are ${this.found.length - shown.length} more.`);
    const hints = [...new Set(shown.map(({ hint }) => hint))];
    const linesWith = (hint: string): string =>
      [...new Set(shown.flatMap((each) => (each.hint === hint ? each.line : [])))].join(', ');
    const advice = hints.length === 1 ? hints : hints.map((hint) => `Line ${linesWith(hint)}: ${hint}`);
    throw new TvaultError('invalid_input', lines.join('\n'), advice.join('\n'));
  }
}
