import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/services/*.real.ts'],
    setupFiles: ['test/support/setup.ts'],
    reporters: ['verbose'],
    // Generous on purpose: these only end a hung test, and assert nothing about speed.
    testTimeout: 300_000,
    hookTimeout: 900_000,
    expect: { poll: { timeout: 90_000, interval: 20 } },
    fileParallelism: false,
  },
});
