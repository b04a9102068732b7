import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

// A folder imports only from those before it, and only through their index.ts.
const layers = [
  'core',
  'disk',
  'http',
  'project',
  'permissions',
  'store',
  'runtime',
  'operator',
  'remote',
  'service',
  'notify',
  'mcp',
  'models',
  'transport',
  'librarian',
  'tools',
  'authoring',
  'agents',
  'integrations',
  'web',
  'api',
  'cli',
];

const layering = layers.map((layer, position) => ({
  files: [`src/${layer}/**/*.ts`],
  ignores: ['**/*.test.ts'],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^(\\.\\./)+(${[...layers.slice(position + 1), 'test'].join('|')})/`,
            message: `${layer} may import only from the folders above it in ARCHITECTURE.md.`,
          },
          {
            regex: `^(\\.\\./)+(${layers.filter((other) => other !== layer).join('|')})/(?!(.+/)?index\\.ts$)`,
            message: "Import through the folder's index.ts.",
          },
        ],
      },
    ],
  },
}));

const pageRunsInBrowser = {
  files: ['src/page/**/*.{ts,tsx}'],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^node:|^(\\.\\./)+(?!core/(text|cap-room)\\.ts|web/protocol\\.ts)(${layers.join('|')})/`,
            message:
              'The page runs in a browser, so it imports only web/protocol.ts, core/text.ts and core/cap-room.ts.',
          },
        ],
      },
    ],
  },
};

const STORE_INTERNALS =
  '/^(sessions|read|audit|watcher|memories|notices|clock|newId|identity|load|plan|commit|apply|applyFrom|renew)$/';

// Above the operator, a store is only handed on: its internal members are for the layers that write transitions.
const storeStaysOpaque = {
  files: layers.slice(layers.indexOf('operator') + 1).map((layer) => `src/${layer}/**/*.ts`),
  ignores: ['**/*.test.ts', 'src/transport/**'],
  rules: {
    'no-restricted-syntax': [
      'error',
      {
        selector: [
          `MemberExpression[property.name=${STORE_INTERNALS}]:matches([object.name='store'], [object.property.name='store'])`,
          `VariableDeclarator:matches([init.name='store'], [init.property.name='store']) Property[key.name=${STORE_INTERNALS}]`,
        ].join(', '),
        message: 'This member of Store is internal. Use a function of store, runtime or operator.',
      },
    ],
  },
};

export default defineConfig(
  { ignores: ['dist', '**/node_modules', 'python', 'test/release/0.*'] },
  js.configs.recommended,
  ts.configs.recommended,
  { rules: { 'no-undef': 'off', '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  {
    files: ['src/**/*.{ts,tsx}'],
    ignores: ['**/*.test.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/require-await': 'off',
    },
  },
  layering,
  pageRunsInBrowser,
  storeStaysOpaque,
);
