/** What `tvault docs features` prints. `topic` is the page of the manual that has the details. */
export const FEATURES = [
  {
    name: 'vault',
    summary: 'One file, encrypted under a passphrase, with atomic commits, key rotation and backups.',
    commands: ['init', 'status', 'doctor', 'key rotate', 'backup', 'restore'],
    topic: 'vault',
  },
  {
    name: 'secrets',
    summary: 'Store, generate and describe secrets. Each is plain, secret or use-only.',
    commands: ['set', 'generate', 'edit', 'get', 'delete'],
    topic: 'secrets',
  },
  {
    name: 'discovery',
    summary: 'List and search names and descriptions without the passphrase.',
    commands: ['list', 'search'],
    topic: 'secrets',
  },
  {
    name: 'run',
    summary: 'Give chosen secrets to a command, which keeps its terminal, signals and exit status.',
    commands: ['run'],
    topic: 'run',
  },
  {
    name: 'redaction',
    summary: 'Hide values in output, also when encoded, escaped, wrapped, coloured or split across writes.',
    commands: ['run', 'redact'],
    topic: 'redaction',
  },
  {
    name: 'self-description',
    summary: 'Help and errors as JSON, a guide for AI agents, man pages and shell completion.',
    commands: ['help', 'docs', 'completion'],
    topic: 'scripting',
  },
];
