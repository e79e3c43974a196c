// `run --template`: configuration files that become credential files once their placeholders are filled.
import { basename } from 'node:path';
import { errors } from '../errors.js';
import { PLACEHOLDER, PLACEHOLDER_START } from '../formats/placeholders.js';
import { filledName, fillTemplate, namesInTemplate } from '../formats/template.js';
import { lineAt, readText } from '../formats/text.js';
import { isWithheld } from '../run/environment.js';
import type { GivenFile } from '../sandbox/guest.js';
import { NAME_PATTERN } from '../vault/records.js';

export interface Template {
  readonly variable: string;
  readonly path: string;
  readonly text: string;
  readonly names: readonly string[];
}

const MAX_BYTES = 4 * 1024 * 1024;

/** From VAR=FILE. */
export function readTemplate(option: string): Template {
  const [variable = '', path] = option.split(/=(.*)/s);
  if (!path || !NAME_PATTERN.test(variable) || isWithheld(variable))
    throw errors.usage('--template takes VAR=FILE.', 'For example: --template APP_CONFIG=config.yaml');
  const text = readText(path, path, MAX_BYTES);
  const broken = text.replace(new RegExp(PLACEHOLDER, 'g'), (all) => ' '.repeat(all.length)).search(PLACEHOLDER_START);
  if (broken === -1) return { variable, path, text, names: namesInTemplate(text) };
  throw errors.invalid_input(
    `The placeholder at line ${lineAt(text, broken)} of ${path} is not well formed.`,
    'Write it as {{vault:NAME}}.',
  );
}

/** `taken` are the variables that the command has from the vault. */
export async function filesFrom(
  templates: readonly Template[],
  values: ReadonlyMap<string, string>,
  taken: (string | null)[],
): Promise<GivenFile[]> {
  const files: GivenFile[] = [];
  for (const { variable, path, text } of templates) {
    if (taken.includes(variable) || files.some((file) => file.variable === variable))
      throw errors.usage(
        `The variable ${variable} is taken, so it cannot name ${path}.`,
        'Choose another after --template.',
      );
    const content = Buffer.from(await fillTemplate(path, text, (name) => values.get(name)!)).toString('base64');
    files.push({ name: path, target: `.templates/${variable}/${filledName(basename(path))}`, variable, content });
  }
  return files;
}
