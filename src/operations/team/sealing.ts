// The team file's cryptography. One key encrypts each entry with libsodium, and age encrypts that key to the recipients.
import { randomBytes } from 'node:crypto';
import { errors, tvault, TvaultError } from '../../errors.js';
import { decryptWith, encryptTo } from '../../formats/age.js';
import type { Entry, Member, TeamFile } from '../../formats/team-file.js';
import * as cipher from '../../vault/cipher.js';
import { EXPOSURES, hasValidRules } from '../../vault/records.js';
import { requireInert } from '../items/code-names.js';
import { checkValue } from '../items/validate.js';
import { type Copy, detailsOf } from '../merge/index.js';

/** What the recipients can read behind a file's `key`. */
export interface Team {
  readonly project: string;
  /** In base64, the one in use first. Only somebody who had the last key can name it, which shows that a new one is no outsider's. */
  readonly keys: readonly string[];
  readonly members: readonly Member[];
  /** Those who were removed, with the digests of the values that they knew. */
  readonly departed: readonly { readonly label: string; readonly knew: readonly string[] }[];
  /** It rises with each change to this. */
  readonly serial: number;
}

export interface SealedTeam extends Team {
  readonly sealed: string;
}

export const newKey = (): string => randomBytes(32).toString('base64');

export async function sealTeam(team: Team): Promise<SealedTeam> {
  const { project, keys, members, departed, serial } = team;
  const json = JSON.stringify({ project, keys, members, departed, serial });
  const armored = await encryptTo(
    members.map(({ recipient }) => recipient),
    json,
  );
  return { ...team, sealed: armored.replace(/-----[A-Z ]+-----|\s/g, '') };
}

/** Those of the file's keys that open, the latest last. */
export async function openTeams(
  file: TeamFile,
  path: string,
  identities: readonly string[],
  known?: SealedTeam,
): Promise<SealedTeam[]> {
  await cipher.ready;
  const teams: SealedTeam[] = [];
  for (const sealed of file.keys) {
    try {
      const team =
        sealed === known?.sealed
          ? known
          : (JSON.parse(await decryptWith(identities, Buffer.from(sealed, 'base64'), path)) as Team);
      if (team.project !== file.project || !team.keys.length) throw changedByHand(path, "its project's name");
      teams.push({ ...team, sealed });
    } catch (error) {
      // After git has joined two versions, one key may be from before this recipient came.
      if (!(error instanceof TvaultError && error.code === 'denied')) throw error;
    }
  }
  const isReal = (shown: Member): boolean =>
    teams.some(({ members }) =>
      members.some(({ recipient, label }) => recipient === shown.recipient && label === shown.label),
    );
  const isShown = ({ recipient }: Member): boolean => file.members.some((shown) => shown.recipient === recipient);
  if (
    teams.length === file.keys.length &&
    !(file.members.every(isReal) && (teams.length > 1 || teams[0]!.members.every(isShown)))
  )
    throw changedByHand(path, 'its list of recipients');
  return teams.sort((a, b) => a.serial - b.serial);
}

const changedByHand = (path: string, what: string): TvaultError =>
  errors.damaged(
    `In ${path}, ${what} was changed without the file's key. Nothing was taken from it.`,
    'Find out who did that, with `git log -p`, and undo it.',
  );

const bindingOf = ({ kind, name, details }: Omit<Entry, 'value'>): string =>
  `tvault-team-1 ${JSON.stringify([kind, name, details])}`;

export function sealEntry(copy: Copy, key: string): Entry {
  const { kind, name, isDeleted, content, changes } = copy;
  const entry = {
    kind,
    name,
    details: JSON.parse(JSON.stringify(isDeleted ? { deleted: true } : detailsOf(copy))) as Entry['details'],
  };
  const plain = Buffer.concat([Buffer.from(`${changes.join(' ')}\n`), ...(isDeleted ? [] : [content!])]);
  return { ...entry, value: cipher.encrypt(Buffer.from(key, 'base64'), bindingOf(entry), plain) };
}

/** With the key that opened it. A recipient can write anything, so it is checked as a stranger's would be. */
export function openEntry(entry: Entry, keys: readonly string[], path: string): { copy: Copy; key: string } {
  const { kind, name, details, value } = entry;
  for (const key of keys) {
    const plain = cipher.decrypt(Buffer.from(key, 'base64'), bindingOf(entry), value);
    if (!plain) continue;
    const [isDeleted, end] = [details.deleted === true, plain.indexOf('\n')];
    const shown = detailsOf({ exposure: 'secret', ...details } as Copy) as Pick<Copy, 'exposure'>;
    const changes = plain.toString('latin1', 0, end).split(' ');
    const copy = { ...shown, kind, name, isDeleted, changes, content: isDeleted ? undefined : plain.subarray(end + 1) };
    if (!EXPOSURES.includes(copy.exposure) || !hasValidRules(copy))
      throw errors.invalid_input(`The rules of ${name} in ${path} are not valid.`, tvault`docs teams`);
    if (kind === 'value' && copy.content) checkValue(name, copy.content.toString());
    requireInert(
      kind === 'value' ? name : ((copy as Copy).variable ?? ''),
      copy.content?.toString() ?? '',
      'a team file',
    );
    return { copy, key };
  }
  throw changedByHand(path, name);
}
