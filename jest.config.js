// No test asks a registry outside this machine. The harness points the programs that it starts at the local cluster's.
process.env.SLIPWAY_REGISTRY_MIRRORS = '*=none';

const common = {
  transform: {
    '\\.tsx?$': [
      '@swc/jest',
      {
        jsc: {
          target: 'esnext',
          experimental: { keepImportAttributes: true },
          transform: { react: { runtime: 'automatic' } },
        },
      },
    ],
  },
  extensionsToTreatAsEsm: ['.ts', '.tsx'],
  injectGlobals: false,
  runtime: '<rootDir>/test/jest/runtime.mjs',
  testEnvironment: '<rootDir>/test/jest/environment.mjs',
  testEnvironmentOptions: { customExportConditions: ['slipway-source', 'node'] },
  // The examples and fixtures hold package.json files whose names may repeat.
  modulePathIgnorePatterns: ['<rootDir>/examples/', '<rootDir>/test/fixtures/.*/package.json', '<rootDir>/.cache/'],
};

const onCluster = {
  ...common,
  globalSetup: '<rootDir>/test/jest/start-cluster.mjs',
  globalTeardown: '<rootDir>/test/jest/stop-cluster.mjs',
};

export default {
  // End-to-end tests mostly wait for the cluster, so even two cores can run three files.
  maxWorkers: 3,
  testTimeout: 240_000,
  projects: [
    {
      ...common,
      displayName: 'unit',
      testMatch: ['<rootDir>/*/src/**/*.test.{ts,tsx}', '<rootDir>/test/unit/**/*.test.ts'],
      globalSetup: '<rootDir>/test/jest/generate-sources.mjs',
    },
    {
      ...onCluster,
      displayName: 'e2e',
      testMatch: ['<rootDir>/test/e2e/**/*.test.ts', '!**/*.alone.test.ts'],
    },
    {
      ...onCluster,
      displayName: 'alone',
      testMatch: ['<rootDir>/test/e2e/**/*.alone.test.ts'],
      runner: '<rootDir>/test/jest/serial-runner.mjs',
    },
  ],
};
