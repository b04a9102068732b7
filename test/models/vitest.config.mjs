import { defineConfig } from 'vitest/config';

// A model program that is run anywhere else could reach a real service.
if (!process.env.AGENTRT_TEST_CACHE)
  throw new Error('Run these tests with "npm run test:models" or "npm run test:hosts".');

export default defineConfig({
  test: {
    include: ['*.real.ts'],
    reporters: ['verbose'],
    disableConsoleIntercept: true,
    // Generous on purpose: these only end a hung test, and assert nothing about speed.
    testTimeout: 900_000,
    hookTimeout: 900_000,
    expect: { poll: { timeout: 60_000, interval: 20 } },
    fileParallelism: false,
  },
});
