import { availableParallelism } from 'node:os';
import { defaultExclude, defineConfig } from 'vitest/config';

/** Suites that kill and race real processes many times over, or take a browser or another program through every job. */
const SLOW = [
  'test/faults/*.test.ts',
  'test/*/{chaos,faults,kill,processes,race,replicas}.test.ts',
  'test/web/{conversation,deciding,elsewhere,tour}.test.ts',
  'test/tour.test.ts',
  'test/frameworks/package.test.ts',
  'test/ask/providers.test.ts',
  'test/nats/commands.test.ts',
  'test/proxy/{approvals,fidelity,reference}.test.ts',
  'test/sandbox/{git,view}.test.ts',
];

// `npm test` is the mode quick, and `npm run test:slow` the mode slow. With neither, any file can be named.
export default defineConfig(({ mode }) => ({
  test: {
    include: mode === 'slow' ? SLOW : ['src/**/*.test.ts', 'test/**/*.test.ts'],
    exclude: [...defaultExclude, ...(mode === 'quick' ? SLOW : [])],
    globalSetup: ['test/support/servers.mjs'],
    setupFiles: ['test/support/setup.ts'],
    // Generous on purpose: these only end a hung test, and assert nothing about speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 20 } },
    // Many tests spend their time waiting for a process or a lease. Vitest would cap a percentage at 100.
    maxWorkers: mode === 'quick' ? Math.ceil(1.5 * availableParallelism()) : availableParallelism(),
  },
}));
