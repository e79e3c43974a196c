import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const FRONT_ENDS = ['cli', 'agent', 'mcp', 'library', 'web'];
const forbid = (files, folders) => ({
  files,
  rules: {
    'no-restricted-imports': [
      'error',
      { patterns: [{ group: folders.map((folder) => `**/${folder}/*`), message: 'Imports point one way.' }] },
    ],
  },
});

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  forbid(['src/operations/**'], FRONT_ENDS),
  forbid(['src/{vault,run,formats,system,audit,scan,broker,sandbox,sources}/**'], [...FRONT_ENDS, 'operations']),
  forbid(['src/{redact,guess}/**'], [...FRONT_ENDS, 'operations', 'vault', 'run', 'system']),
);
