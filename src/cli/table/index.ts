// The command table describes each command once. The parser, the help, the man pages, the completions and the types of
// options all come from it, so a misspelt option does not compile.

import { AGENT_COMMANDS } from './agent.js';
import { BROKER_COMMANDS } from './broker.js';
import { CREDENTIAL_FILE_COMMANDS } from './credential-files.js';
import { FILE_COMMANDS } from './files.js';
import { HISTORY_COMMANDS } from './history.js';
import { LEARN_COMMANDS } from './learn.js';
import { MCP_COMMANDS } from './mcp.js';
import { PROJECT_COMMANDS } from './projects.js';
import { SEALED_COMMANDS } from './sealed.js';
import { SECRET_COMMANDS } from './secrets.js';
import type { GlobalOption } from './shared.js';
import type { CommandSpec } from './spec.js';
import { USE_COMMANDS } from './use.js';
import { VAULT_COMMANDS } from './vault.js';
import { WEB_COMMANDS } from './web.js';

export const TAGLINE = 'Let programs and AI agents use secrets without seeing them';

export const SECTIONS = {
  'Use secrets': USE_COMMANDS,
  'Keep secrets': SECRET_COMMANDS,
  'Credential files': CREDENTIAL_FILE_COMMANDS,
  'In a browser': WEB_COMMANDS,
  'Unlock once': AGENT_COMMANDS,
  Handles: BROKER_COMMANDS,
  'Move in and out': FILE_COMMANDS,
  Projects: PROJECT_COMMANDS,
  'Teams and CI': SEALED_COMMANDS,
  'Coding agents': MCP_COMMANDS,
  'History and audit': HISTORY_COMMANDS,
  'Look after the vault': VAULT_COMMANDS,
  Learn: LEARN_COMMANDS,
};

export const COMMANDS: readonly CommandSpec[] = Object.values(SECTIONS).flat();

type Row = (typeof SECTIONS)[keyof typeof SECTIONS][number];
export type CommandName = Row['name'];

type OptionsIn<Each> = Each extends { options: readonly (infer Option)[] } ? Option : never;
type OptionOf<Name> = OptionsIn<Extract<Row, { name: Name }>> | GlobalOption;
type NameOf<Option> = Option extends { name: infer Name extends string } ? Name : never;

export type OptionName<Name = CommandName> = NameOf<OptionOf<Name>>;
/** The options that take one value, and those that can be repeated. */
export type TextOption<Name = CommandName> = NameOf<
  Exclude<Extract<OptionOf<Name>, { value: string }>, { repeatable: true }>
>;
export type ListOption<Name = CommandName> = NameOf<Extract<OptionOf<Name>, { repeatable: true }>>;

/** A command's name, and its other names, in full. */
export const namesOf = ({ name, aliases = [] }: CommandSpec): string[] => [name, ...aliases];

export const findCommand = (name: string): CommandSpec | undefined =>
  COMMANDS.find((spec) => namesOf(spec).includes(name));

/** The commands of a group such as `key`. */
export const commandsIn = (group: string): CommandSpec[] => COMMANDS.filter(({ name }) => name.startsWith(`${group} `));
