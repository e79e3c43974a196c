// What a coding agent's tool may not do. Each agent names its tools differently, so this goes by the fields of their input.
// Shell text is read only roughly: that stops a model that means well, and a sandbox is for one that does not.
import { globSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { HookEvent } from '../integrations/agent.js';
import { isInsideSandbox } from '../run/environment.js';
import { existingRealPaths, isInside } from '../system/files.js';
import type { Redacting } from './redacting.js';

const ENV_FILE = /^\.env(?:\..+)?$/;
const TEMPLATE = /\.(?:example|sample|template|dist|defaults|schema)\b/;
const PATH_FIELD = /^(?:(?:file|notebook|dir|absolute|target)_?)?(?:paths?|files?|uri)$|^(?:include|glob)$/i;
const COMMAND_FIELD = /^(?:command|cmd)$/;
/** These hold the text that an edit replaces, or say something of the call. */
const UNWRITTEN_FIELD = /^(?:old|description|instruction|explanation|pattern|query|prompt)/i;
/** These show what a file holds. Any other program may be given an env file to load. */
const READERS =
  /^(?:cat|bat|tac|nl|less|more|head|tail|[ef]?grep|rg|ag|sed|[gm]?awk|cut|sort|uniq|diff|xxd|od|hexdump|strings|base64|jq|paste|rev|tr|column|fold|dd|tee|xargs)$/;
const PASSING_ON = /^(?:sudo|command|time|env|do|then|if|!|\w+=.*)$/;
const WRITES = /(?<![\d&])>|\b(?:tee|sed|perl|python\d?|node|ruby|patch|apply_patch|sponge)\b/;
const MARKER = /«vault:([^»\s]+)»/g;
const MAX_FILE_BYTES = 16 * 1024 * 1024;

interface Intent {
  /** What it would show. */
  readonly read: string[];
  /** All that it names, but in a call of tvault. */
  readonly named: string[];
  readonly written: string[];
}

export async function whyRefused(
  { input, output, folder = process.cwd() }: HookEvent,
  redacting: Redacting,
): Promise<string | undefined> {
  const intent: Intent = { read: [], named: [], written: [] };
  gather('', input, intent);
  const pathsOf = (words: readonly string[]): string[] => [...new Set(words)].flatMap((word) => pathsFor(word, folder));
  const named = existingRealPaths(pathsOf(intent.named));
  const [vault] = existingRealPaths([redacting.folder]);
  if (vault && named.some((path) => isInside(vault, path)))
    return "The vault's folder is not for you to read or change. Use `tvault list`.";
  const envFile = pathsOf(intent.read).find(
    (path) => isFile(path) && [path, ...existingRealPaths([path])].some(isEnvFile),
  );
  if (envFile)
    return `${basename(envFile)} may hold secrets, so it is not for you to read. \`tvault import ${basename(envFile)}\` moves it into the vault unseen, \`tvault list\` shows the names, and \`tvault run -- COMMAND\` uses them.`;
  const inOutput = output === undefined ? undefined : await redacting.inJson(output);
  if (inOutput?.hidden.length)
    return `That file holds ${inOutput.hidden.join(', ')}. To read it without values: tvault redact < FILE`;
  const markers = new Set(intent.written.flatMap((text) => [...text.matchAll(MARKER)].map(([, name]) => name!)));
  for (const path of markers.size > 0 ? named.filter(isFile) : []) {
    const lost = await valuesIn(path, markers, redacting);
    if (lost.length > 0)
      return `«vault:${lost[0]}» only stands for a value that is hidden from you, and writing it to ${path} would destroy the real one. Edit only the lines without it, or have the program read ${lost[0]} from its environment.`;
  }
  return undefined;
}

function gather(field: string, value: unknown, intent: Intent): void {
  if (Array.isArray(value)) for (const item of value) gather(field, item, intent);
  else if (typeof value === 'object' && value !== null)
    for (const [name, item] of Object.entries(value)) gather(name, item, intent);
  else if (typeof value !== 'string') return;
  else if (PATH_FIELD.test(field)) for (const list of [intent.read, intent.named]) list.push(value);
  else if (value.startsWith('*** Begin Patch')) {
    intent.named.push(...[...value.matchAll(/^\*\*\* (?:\w+ File|Move to): (.+)$/gm)].map(([, path]) => path!));
    intent.written.push(...(value.match(/^\+.*/gm) ?? []));
  } else if (COMMAND_FIELD.test(field)) gatherFromShell(value, intent);
  else if (!UNWRITTEN_FIELD.test(field)) intent.written.push(value);
}

function gatherFromShell(text: string, intent: Intent): void {
  if (WRITES.test(text)) intent.written.push(text);
  // The lines of a here-document are data.
  const commands = text.replace(/(<<-?\s*['"]?(\w+)['"]?.*)\n[^]*?^\s*\2$/gm, '$1');
  const tokens = commands.match(/(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s;&|()<>`'"\\])+|[;&|()<`\n]/g) ?? [];
  let [program, isInput, folder] = ['', false, ''];
  // A `cd` may fail, or be in a subshell.
  const placesOf = (word: string): string[] => (folder && !/^[/~$]/.test(word) ? [word, join(folder, word)] : [word]);
  for (const token of tokens) {
    const word = token.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, '$1$2$3');
    if (/^[;&|()`\n]$/.test(token)) program = '';
    else if (program === '' && token !== '<') program = PASSING_ON.test(word) ? '' : basename(word);
    else if (program === 'tvault') program = word === '--' ? '' : program;
    else if (/^(?:ba|z)?sh$/.test(program) && word.includes(' ')) gatherFromShell(word, intent);
    else {
      intent.named.push(...placesOf(word));
      if (isInput || READERS.test(program)) intent.read.push(...placesOf(word));
      if (/^(?:cd|pushd)$/.test(program) && !word.startsWith('-')) folder = placesOf(word).at(-1)!;
    }
    isInput = token === '<';
  }
  // A script that is given inline names its files in quotes.
  if (text.includes('«vault:')) intent.named.push(...(text.match(/[\w./-]+\.\w+/g) ?? []).flatMap(placesOf));
}

function pathsFor(word: string, folder: string): string[] {
  if (word.length > 4096 || /[\0\n]/.test(word)) return [];
  const text = word.startsWith('file:///')
    ? fileURLToPath(word)
    : word.replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/, homedir());
  // A pattern is followed only where it could be about an env file, since a search of a whole tree is slow.
  const pattern = /\.env/.test(text) && /[*?{]/.test(text) && text.replaceAll('**/', '');
  return (pattern ? globSync(pattern, { cwd: folder }) : [text]).map((path) => resolve(folder, path));
}

const isEnvFile = (path: string): boolean => ENV_FILE.test(basename(path)) && !TEMPLATE.test(basename(path));

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile() && statSync(path).size <= MAX_FILE_BYTES;
  } catch {
    return false;
  }
}

/** Which of these secrets the file holds. While that cannot be told, any whose marker it lacks may be there. */
async function valuesIn(path: string, names: ReadonlySet<string>, redacting: Redacting): Promise<string[]> {
  const text = readFileSync(path, 'utf8');
  const possible = [...names].filter((name) => name !== 'NAME' && !text.includes(`«vault:${name}»`));
  return redacting.inJson(text).then(
    // A sandbox knows only the values that it was given.
    ({ hidden }) => [...hidden.filter((name) => names.has(name)), ...(isInsideSandbox() ? possible : [])],
    () => possible,
  );
}
