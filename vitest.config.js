import { defineConfig } from 'vitest/config';

const project = (name, folders, timeout, isolate) => ({
  test: {
    name,
    include: folders.map((folder) => `test/${folder}/**/*.test.ts`),
    isolate,
    // Vite would take seconds to transform it.
    server: { deps: { external: [/generated\/validators/] } },
    // With several control planes on a few cores, Go's idle threads would only take time from the others.
    env: { GOMAXPROCS: '1' },
    restoreMocks: true,
    testTimeout: timeout,
    hookTimeout: timeout,
    // Limits are generous because a passing test never waits for them, and a busy machine must not fail one.
    expect: { poll: { timeout: timeout / 2, interval: 100 } },
  },
});

export default defineConfig({
  test: {
    // Most of an end-to-end test is spent waiting, so three files share even two cores well.
    maxWorkers: 3,
    // Unit tests share their workers, since loading the source anew for each file took longer than most of them do.
    projects: [project('unit', ['unit', 'http', 'cli'], 60_000, false), project('e2e', ['e2e'], 180_000, true)],
  },
});
