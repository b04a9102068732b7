import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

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

/**
 * Starting a process and loading the source for each file would be a tenth of `npm test`, so most files share their
 * worker's. These get their own, as they change what is global to it, or load a framework that does. They also start
 * first, which keeps Python's long suite from ending the run alone.
 */
const ISOLATED = ['src/http/client.test.ts', 'test/python.test.ts', 'test/{frameworks,simulation,web}/*.test.ts'];

const common = {
  setupFiles: ['test/support/setup.ts'],
  restoreMocks: true,
  // Generous on purpose: these only end a hung test, and assert nothing about speed.
  testTimeout: 120_000,
  hookTimeout: 120_000,
  expect: { poll: { timeout: 60_000, interval: 20 } },
};

// `npm test` is the mode quick, and `npm run test:slow` the mode slow. With neither, any file can be named.
export default defineConfig(({ mode }) => {
  const slow = { name: 'slow', include: SLOW };
  const quick = [
    { name: 'isolated', include: ISOLATED, exclude: SLOW },
    { name: 'shared', include: ['{src,test}/**/*.test.ts'], exclude: [...SLOW, ...ISOLATED], isolate: false },
  ];
  const projects = { quick, slow: [slow] }[mode] ?? [slow, ...quick];
  return {
    test: {
      projects: projects.map((project) => ({ test: { ...common, ...project } })),
      globalSetup: ['test/support/servers.mjs'],
      // Many tests spend their time waiting for a process or a lease. Vitest would cap a percentage at 100.
      maxWorkers: mode === 'quick' ? Math.ceil(1.5 * availableParallelism()) : availableParallelism(),
    },
  };
});
