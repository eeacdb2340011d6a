import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/patroni/*.test.ts'],
    testTimeout: 300_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000 } },
  },
});
