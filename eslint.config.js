import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import typescript from 'typescript-eslint';

const FRONT_ENDS = {
  action: ['@actions/*'],
  cli: ['commander'],
  'backstage-backend': ['@backstage/backend-*', 'express'],
  'backstage-plugin': ['react'],
};
const tests = ['**/*.test.{ts,tsx}'];

function forbid(folder, ...patterns) {
  return { files: [`${folder}/src/**`], ignores: tests, rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

const throughCore = {
  group: ['**/shared/src/**', '@kubernetes/*'],
  message: 'Front ends only translate: call @slipway/core.',
};

export default defineConfig(
  globalIgnores(['**/dist/', '**/dist-types/', '**/*.generated.ts', 'test-results/', '.cache/']),
  js.configs.recommended,
  typescript.configs.strict,
  {
    languageOptions: { globals: globals.node },
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      eqeqeq: ['error', 'smart'],
      'no-control-regex': 'off',
      '@typescript-eslint/no-non-null-assertion': 'off',
      '@typescript-eslint/no-invalid-void-type': 'off',
      '@typescript-eslint/no-dynamic-delete': 'off',
      '@typescript-eslint/no-unused-vars': [
        'error',
        { argsIgnorePattern: '^_', varsIgnorePattern: '^_$', ignoreRestSiblings: true },
      ],
    },
  },
  {
    files: ['*/src/**/*.{ts,tsx}', 'scripts/**/*.ts'],
    ignores: tests,
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      'max-lines': ['error', 300],
    },
  },
  {
    files: ['backstage-plugin/**', 'test/portal/app/**', 'examples/demo/**'],
    languageOptions: { globals: globals.browser },
    plugins: { 'react-hooks': reactHooks },
    rules: { 'react-hooks/rules-of-hooks': 'error', 'react-hooks/exhaustive-deps': 'error' },
  },
  {
    files: ['shared/src/model/**'],
    ignores: tests,
    // model/ is pure and also runs in a browser. .dependency-cruiser.js checks its imports.
    rules: { 'no-restricted-globals': ['error', 'process', 'Buffer', 'fetch', 'setTimeout', 'setInterval'] },
  },
  forbid('shared', {
    group: [...Object.values(FRONT_ENDS).flat(), '@backstage/*', '@slipway/*', '**/{action,cli,backstage-*}/src/**'],
    message: 'The core imports nothing from a front end.',
  }),
  ...['action', 'cli', 'backstage-backend'].map((folder) => forbid(folder, throughCore)),
  forbid('backstage-plugin', throughCore, {
    regex: '^(@slipway/core$|node:)',
    message: 'The browser gets only @slipway/core/browser.',
  }),
);
