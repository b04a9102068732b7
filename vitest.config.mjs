import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts', 'test/**/*.test.ts'],
    globalSetup: ['test/support/servers.mjs'],
    setupFiles: ['test/support/setup.ts'],
    // Generous on purpose: these only end a hung test, and assert nothing about speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 20 } },
    // Many tests spend their time waiting for a process or a lease.
    maxWorkers: '150%',
  },
});
