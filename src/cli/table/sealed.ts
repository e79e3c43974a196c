import { FORCE, IDENTITY, SELECTORS, SIDES, YES } from './shared.js';
import type { ArgumentSpec, CommandSpec } from './spec.js';

const NAME: ArgumentSpec = { name: 'NAME', optional: true, description: "The identity's name (default: default)" };
const RECIPIENT: ArgumentSpec = { name: 'RECIPIENT', description: 'An age public key, age1...' };

export const SEALED_COMMANDS = [
  {
    name: 'sync',
    summary: "Merge the project with your team's committed file",
    description:
      'Takes in what your team has changed, writes what you have, and says what moved. Where both changed one name, it changes nothing and names it. The first sync makes the file, or joins its team. A new recipient, a new key or a looser rule takes a person.',
    arguments: [
      { name: 'FILE', optional: true, description: 'The team file (default: tvault-secrets.yaml)', complete: 'file' },
    ],
    options: [{ name: 'dry-run', description: 'Report, and change nothing' }, ...SIDES, YES],
    examples: [
      ['tvault sync', 'After a pull, and before a commit'],
      ['tvault sync --theirs STRIPE_KEY', "Take a teammate's value where you both changed it"],
    ],
    errors: ['conflict', 'denied', 'busy'],
  },
  {
    name: 'seal',
    summary: 'Encrypt secrets to a file that can be committed',
    description:
      "Writes a standard age file, to the project's recipients unless others are given. A use-only secret can be sealed only to the project's.",
    options: [
      {
        name: 'recipient',
        short: 'r',
        value: 'RECIPIENT',
        description: 'Seal to this age public key',
        repeatable: true,
      },
      ...SELECTORS,
      {
        name: 'output',
        short: 'o',
        value: 'FILE',
        description: 'Write this file in place of stdout',
        complete: 'file',
      },
      FORCE,
    ],
    examples: [['tvault seal --prefix CI_ -o ci.age', 'Make a file for a CI job']],
    reveals: true,
    errors: ['not_found'],
  },
  {
    name: 'open',
    actsOn: 'vault',
    summary: 'Print the values in a sealed file',
    description: 'Needs an identity, and no vault. A use-only secret is refused by name; use run --sealed for it.',
    options: [
      {
        name: 'input',
        short: 'i',
        value: 'FILE',
        description: 'The sealed file (default: standard input)',
        complete: 'file',
      },
      IDENTITY,
      ...SELECTORS,
      {
        name: 'format',
        short: 'f',
        value: 'FORMAT',
        description: 'The format, usually dotenv',
        choices: ['dotenv', 'shell', 'fish', 'docker', 'json', 'yaml'],
      },
    ],
    examples: [['tvault open -i ci.age --identity ci', 'See what it holds']],
    needs: 'none',
    reveals: true,
    errors: ['not_found', 'denied', 'damaged'],
  },
  {
    name: 'identity new',
    actsOn: 'vault',
    summary: 'Make an age key pair',
    description:
      'Prints the recipient. The private key goes into the vault, which must be unlocked, or into a private file if there is no vault. It never replaces one.',
    arguments: [NAME],
    examples: [['tvault identity new ci --json', 'Make one for a CI job']],
    needs: 'none',
    errors: ['exists'],
  },
  {
    name: 'identity list',
    actsOn: 'vault',
    summary: 'List the identities and their recipients',
    description: 'Never shows a private key.',
    examples: [['tvault identity list', 'Find your recipient']],
    needs: 'none',
  },
  {
    name: 'identity export',
    actsOn: 'vault',
    summary: "Print an identity's private key",
    description:
      'For TVAULT_IDENTITY_KEY in CI. Off a terminal it needs --force. One that is in the vault takes a person.',
    arguments: [NAME],
    options: [{ name: 'force', description: 'Print it although stdout is not a terminal' }],
    examples: [['tvault identity export ci --force | gh secret set TVAULT_IDENTITY_KEY', 'Give it to GitHub Actions']],
    needs: 'none',
    reveals: true,
    errors: ['not_found', 'denied', 'approval_required'],
  },
  {
    name: 'identity move',
    actsOn: 'vault',
    summary: 'Move the identity files into the vault',
    description:
      'Any program of yours can read those files. In the vault they are under the passphrase, and in its backups.',
    examples: [['tvault identity move', 'Leave no private key on the disk']],
    errors: ['exists', 'busy'],
  },
  {
    name: 'projects share',
    summary: 'Add a recipient to the project',
    description:
      'Use-only secrets can then be sealed to it, so this takes a person: the passphrase itself, or an approval.',
    arguments: [RECIPIENT],
    options: [{ name: 'label', value: 'NAME', description: 'Whose it is, as the team file shows it' }],
    examples: [['tvault projects share "$(tvault identity new ci)"', 'Let a CI job read sealed files']],
    errors: ['not_found', 'busy'],
  },
  {
    name: 'projects unshare',
    summary: 'Remove a recipient from the project',
    description: 'They can still read the files that were sealed to them, so replace those secrets too.',
    arguments: [RECIPIENT],
    examples: [['tvault projects unshare "$RECIPIENT"', 'Leave them out of later files']],
    errors: ['not_found', 'busy'],
  },
  {
    name: 'projects recipients',
    summary: "List the project's recipients",
    description: 'Needs no passphrase.',
    examples: [['tvault projects recipients', 'See who can read what seal writes']],
    needs: 'locked',
    errors: ['not_found'],
  },
] as const satisfies readonly CommandSpec[];
