import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** By name, but the slowest file comes last, so that it holds up no other's result. */
class MemoryLast extends BaseSequencer {
  sort(files) {
    const isLast = ({ moduleId }) => moduleId.endsWith('/memory.test.ts');
    return files.toSorted((a, b) => isLast(a) - isLast(b) || a.moduleId.localeCompare(b.moduleId));
  }
}

export default defineConfig({
  test: {
    include: ['test/node/*.test.ts'],
    globalSetup: 'test/node/support/start-cluster.js',
    // The files share one cluster. Each leaves it without dnsguard, and with cluster DNS working.
    fileParallelism: false,
    sequence: { sequencer: MemoryLast },
    reporters: 'verbose',
    testTimeout: 900_000,
    hookTimeout: 900_000,
    expect: { poll: { timeout: 300_000, interval: 500 } },
  },
});
