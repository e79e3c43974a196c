import { SIDES, YES } from './shared.js';
import type { CommandSpec } from './spec.js';

const RECOVERY = {
  name: 'recovery',
  description: 'Ask for the recovery key in place of the passphrase, as TVAULT_RECOVERY_KEY gives it',
} as const;

export const VAULT_COMMANDS = [
  {
    name: 'init',
    actsOn: 'vault',
    summary: 'Create a vault',
    description:
      'Asks twice for a passphrase, or takes it from TVAULT_PASSPHRASE_FILE or TVAULT_PASSPHRASE. On a terminal it offers a recovery key, without which a lost passphrase cannot be recovered. An existing vault is never replaced.',
    examples: [['tvault init', 'Create ~/.tvault/vault.tvault']],
    needs: 'none',
    errors: ['exists', 'locked', 'unsafe_folder'],
  },
  {
    name: 'status',
    summary: 'Show where the vault is and what it holds',
    description:
      'Shows the vault file, the current project, how many secrets it has and how the vault would be unlocked.',
    examples: [['tvault status --json', 'Find the vault file from a script']],
    needs: 'locked',
  },
  {
    name: 'doctor',
    summary: 'Check the installation and the vault',
    description:
      'Tries pipes, terminals, signals and redaction on a throwaway vault, and checks your own for permissions and damage. While unlocked, it names secrets that look like settings. If a passphrase is at hand without asking, it also opens every value. Its output holds no value. Exits 1 if a check fails.',
    options: [
      { name: 'sources', description: 'Also fetch every reference, without showing a value; this needs an unlock' },
    ],
    examples: [['tvault doctor', 'See what is wrong and how to fix it']],
    needs: 'none',
  },
  {
    name: 'key rotate',
    actsOn: 'vault',
    summary: 'Change the passphrase and every key',
    description:
      'Seals every value under fresh keys, in one commit. The new passphrase comes from TVAULT_NEW_PASSPHRASE or a prompt. Backups keep the passphrase that they were made with.',
    options: [RECOVERY],
    examples: [
      ['tvault key rotate', 'Ask for the current passphrase, then a new one'],
      ['tvault key rotate --recovery', 'Replace a passphrase that you have lost'],
    ],
    errors: ['busy'],
  },
  {
    name: 'key recovery',
    actsOn: 'vault',
    summary: 'Make a key that replaces a lost passphrase',
    description:
      'Prints it once. It survives a change of passphrase. Making another, or removing it, ends the last one. It takes the passphrase itself, and locks the vault.',
    options: [{ name: 'remove', description: 'Remove the recovery key' }, YES],
    examples: [['tvault key recovery', 'Make one, to write down']],
    reveals: true,
    errors: ['not_found', 'busy'],
  },
  {
    name: 'backup',
    actsOn: 'vault',
    summary: 'Copy the encrypted vault to a file',
    description: 'Needs no passphrase: the copy is as encrypted as the vault. In a folder, it gets a dated name.',
    arguments: [{ name: 'PATH', description: 'A new file, or a folder', complete: 'file' }],
    options: [{ name: 'force', description: 'Replace the file if it exists' }],
    examples: [['tvault backup ~/vault-backup.tvault', 'Keep a copy']],
    needs: 'locked',
    errors: ['exists'],
  },
  {
    name: 'restore',
    actsOn: 'vault',
    summary: 'Replace the vault with a backup, or merge another copy in',
    description:
      'First opens every value in the backup, with the passphrase that it was made with. It names what only the current vault has. The vault that it replaces, even a damaged one, is kept in the vault folder.',
    arguments: [{ name: 'PATH', description: 'The backup', complete: 'file' }],
    options: [
      { name: 'merge', description: 'Take in its changes, for every project, and keep your own' },
      { ...SIDES[0], requires: 'merge' },
      { ...SIDES[1], requires: 'merge' },
      RECOVERY,
      YES,
    ],
    examples: [
      ['tvault restore ~/vault-backup.tvault', 'Go back to the copy'],
      ['tvault restore --merge laptop.tvault', "Take in another machine's changes"],
    ],
    errors: ['conflict', 'not_found', 'busy'],
  },
] as const satisfies readonly CommandSpec[];
