import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/node/*.test.ts'],
    globalSetup: 'test/node/support/start-cluster.js',
    // The files share one cluster. Each leaves it without dnsguard, and with cluster DNS working.
    fileParallelism: false,
    reporters: 'verbose',
    testTimeout: 900_000,
    hookTimeout: 900_000,
    expect: { poll: { timeout: 300_000, interval: 500 } },
  },
});
