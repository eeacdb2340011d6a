import { basename } from 'node:path';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

// Any order passes. This one installs least often, and leaves the other files a guest without dnsguard.
const FIRST = ['upgrade.test.ts', 'install.test.ts', 'restarts.test.ts', 'memory.test.ts'];

class InstallsFirst extends BaseSequencer {
  sort(files) {
    const rank = ({ moduleId }) => [...FIRST, basename(moduleId)].indexOf(basename(moduleId));
    return files.toSorted((a, b) => rank(a) - rank(b) || a.moduleId.localeCompare(b.moduleId));
  }
}

export default defineConfig({
  test: {
    include: ['test/node/*.test.ts'],
    globalSetup: 'test/node/support/start-cluster.js',
    // The files share one cluster.
    fileParallelism: false,
    sequence: { sequencer: InstallsFirst },
    reporters: 'verbose',
    testTimeout: 900_000,
    hookTimeout: 900_000,
    expect: { poll: { timeout: 300_000, interval: 500 } },
  },
});
