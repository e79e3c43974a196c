// Identity files, as age-keygen would write them. They work without a vault, and any program of the user's can read them.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { errnoOf, errors, ledBy, tvault } from '../../errors.js';
import { newIdentity, recipientOf } from '../../formats/age.js';
import { readText } from '../../formats/text.js';
import { checkFolder, createFolder } from '../../vault/folder.js';
import { PROJECT_PATTERN } from '../../vault/records.js';

export interface Identity {
  readonly name: string;
  readonly recipient: string;
  readonly path: string;
}

const isIdentityName = (name: string): boolean => PROJECT_PATTERN.test(name) && !/^AGE-SECRET/i.test(name);

export function identityPath(folder: string, name: string): string {
  if (isIdentityName(name)) return join(folder, 'identities', `${name}.key`);
  throw errors.invalid_input(
    'That is not the name of an identity.',
    'Give a name such as ci. A key itself goes in TVAULT_IDENTITY_KEY.',
  );
}

export async function createIdentity(folder: string, name: string): Promise<Identity> {
  const path = identityPath(folder, name);
  const key = await newIdentity();
  const recipient = await recipientOf(key);
  createFolder(folder);
  mkdirSync(join(folder, 'identities'), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(path, `# public key: ${recipient}\n${key}\n`, { flag: 'wx', mode: 0o600, flush: true });
  } catch (error) {
    throw errnoOf(error) === 'EEXIST'
      ? errors.exists(`There is already an identity ${name}.`, tvault`identity list`)
      : error;
  }
  return { name, recipient, path };
}

function namesIn(folder: string): string[] {
  const files = existsSync(join(folder, 'identities')) ? readdirSync(join(folder, 'identities')) : [];
  const names = files.flatMap((file) => /^(.+)\.key$/.exec(file)?.[1] ?? []).sort();
  // The name is not shown, since it could be a key.
  if (!names.every(isIdentityName))
    throw errors.invalid_input(
      `A .key file in ${join(folder, 'identities')} has a name that no identity can have.`,
      'Rename it, with only letters, digits, `_`, `.` and `-`.',
    );
  return names;
}

export const keysInFiles = (folder: string): string[] => namesIn(folder).flatMap((name) => readIdentity(folder, name));

export function listIdentities(folder: string): Promise<Identity[]> {
  return Promise.all(
    namesIn(folder).map(async (name) => ({
      name,
      recipient: await recipientOf(readIdentity(folder, name)[0]),
      path: identityPath(folder, name),
    })),
  );
}

export function readIdentity(folder: string, name: string): [string, ...string[]] {
  const path = identityPath(folder, name);
  if (checkFolder(folder) && existsSync(path)) return keysIn(readText(path, path, 64 * 1024), path);
  throw errors.not_found(
    `There is no identity ${name}.`,
    ledBy('Set TVAULT_IDENTITY_KEY, or see', tvault`identity list`),
  );
}

/** The keys in an identity file's text, which may have comments. */
export function keysIn(text: string, source: string): [string, ...string[]] {
  const [first, ...rest] = text.match(/AGE-SECRET-KEY-[0-9A-Z-]+/g) ?? [];
  if (first) return [first, ...rest];
  throw errors.invalid_input(
    `${source} holds no age key.`,
    ledBy('It should hold the output of', tvault`identity export`),
  );
}
