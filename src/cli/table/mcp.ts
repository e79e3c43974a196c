import { YES } from './shared.js';
import type { CommandSpec } from './spec.js';

export const MCP_COMMANDS = [
  {
    name: 'setup',
    summary: 'Give your coding agents a skill, the MCP server and hooks that hide values',
    description:
      'Finds the agents in use, shows what it will change, and changes it once you agree. The hooks hide values in tool output, keep the agent from reading .env files and the vault, and refuse to write a marker over a value. Your other settings and comments stay.',
    arguments: [
      {
        name: 'AGENT',
        optional: true,
        variadic: true,
        description: 'By default, all that are in use',
        choices: ['claude', 'codex', 'cursor', 'gemini', 'vscode'],
      },
    ],
    options: [
      { name: 'global', description: 'For every folder, and not only this one' },
      { name: 'remove', description: 'Take back what setup has added' },
      YES,
    ],
    examples: [
      ['tvault setup', 'Set up the agents that you use, in this folder'],
      ['tvault setup claude --global -y', 'Set up Claude Code everywhere'],
    ],
    needs: 'locked',
    needsUnix: true,
    errors: ['not_found', 'cancelled'],
  },
  {
    name: 'mcp init',
    summary: 'Write an MCP policy, and show how to add the server',
    description:
      'The policy lets a model run commands in the current project, with every secret use-only. It prints the configuration for Claude Code, Cursor, VS Code and Codex.',
    options: [{ name: 'force', description: 'Replace an existing policy' }],
    examples: [['tvault mcp init', 'Set up the current project']],
    needs: 'locked',
    errors: ['exists', 'not_found'],
  },
  {
    name: 'mcp',
    summary: 'Serve the vault to an AI agent over MCP',
    description:
      'Speaks MCP on stdin and stdout. It starts while locked, uses the unlock agent, and allows only what mcp-policy.yaml in the vault folder does.',
    examples: [['claude mcp add tvault -- tvault mcp', 'Add it to Claude Code']],
    needs: 'none',
  },
] as const satisfies readonly CommandSpec[];
