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
    name: 'placeholders',
    summary: 'Use {{vault:NAME}} in shell text or an env file; the value is never shell source.',
    commands: ['run'],
    topic: 'run',
  },
  {
    name: 'unlock-agent',
    summary: 'Type the passphrase once; a background agent serves commands until its timers end.',
    commands: ['unlock', 'lock', 'agent start', 'agent status', 'agent stop'],
    topic: 'unlock',
  },
  {
    name: 'import',
    summary: 'Move .env and JSON files in, all or nothing, and see drift without values.',
    commands: ['import', 'diff', 'check'],
    topic: 'dotenv',
  },
  {
    name: 'export',
    summary: 'Write values for shells, dotenv, Docker, JSON, YAML, Kubernetes and GitHub Actions.',
    commands: ['env', 'export', 'hook'],
    topic: 'export',
  },
  {
    name: 'projects',
    summary: 'Separate sets of secrets that can inherit, chosen by flag, variable or folder.',
    commands: ['projects list', 'projects create', 'projects delete', 'projects diff', 'use', 'copy'],
    topic: 'projects',
  },
  {
    name: 'history',
    summary: 'Every overwrite keeps the old version, and a deletion can be undone for 30 days.',
    commands: ['history', 'rollback', 'undelete'],
    topic: 'history',
  },
  {
    name: 'audit',
    summary: 'A log of every use, change and refusal, and uses per day.',
    commands: ['audit', 'usage'],
    topic: 'history',
  },
  { name: 'scan', summary: "Find the vault's values in files or in git's index.", commands: ['scan'], topic: 'scan' },
  {
    name: 'self-description',
    summary: 'Help and errors as JSON, a guide for AI agents, man pages and shell completion.',
    commands: ['help', 'docs', 'completion'],
    topic: 'scripting',
  },
];
