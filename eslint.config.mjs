import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';
import { noCircles } from './scripts/no-circles.mjs';

/** A folder imports only from its own layer and those below. */
const LAYERS = [
  ['cli', 'mcp', 'web', 'library', 'hooks'],
  ['client'],
  ['daemon'],
  ['runtime'],
  ['operations', 'login'],
  ['sandbox', 'sources', 'scan'],
  ['broker', 'run', 'audit'],
  ['vault', 'formats', 'system'],
  ['redact', 'guess', 'providers', 'integrations'],
];

const layerRules = LAYERS.map((folders, index) => {
  const above = LAYERS.slice(0, index).flat();
  const patterns =
    index > 0
      ? [{ regex: `^(\\.\\./)+(${above.join('|')})/`, message: 'Imports point down.' }]
      : [{ regex: '/vault/read\\.js$', importNames: ['readContents'], message: 'Read through the gate: locked.ts.' }];
  return {
    files: folders.map((folder) => `src/${folder}/**`),
    rules: { 'no-restricted-imports': ['error', { patterns }] },
  };
});

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { own: { rules: { 'no-circles': noCircles } } },
    rules: {
      'own/no-circles': 'error',
      'no-sequences': ['error', { allowInParentheses: false }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      // An import that is there only for a type must not load its chunk.
      '@typescript-eslint/consistent-type-imports': [
        'error',
        { disallowTypeAnnotations: false, fixStyle: 'inline-type-imports' },
      ],
      '@typescript-eslint/no-import-type-side-effects': 'error',
    },
  },
  layerRules,
);
