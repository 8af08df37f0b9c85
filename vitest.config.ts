import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** Vitest starts the largest files first. These are small and slow, and would leave a core idle at the end. */
class SlowFirst extends BaseSequencer {
  override async sort(files) {
    const isSlow = ({ moduleId }) => Number(/\/(soak|cluster|install)\.test\.ts$/.test(moduleId));
    return (await super.sort(files)).toSorted((one, other) => isSlow(other) - isSlow(one));
  }
}

export default defineConfig({
  test: {
    include: ["tests/**/*.test.ts"],
    globalSetup: ["tests/support/postgres-setup.ts", "tests/support/sqlite-setup.ts"],
    // These only end a test that has hung. No test measures time.
    testTimeout: 180_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
    // A test owns all its state, so a worker can keep its loaded and optimised modules from file to file.
    isolate: false,
    maxWorkers: 4,
    sequence: { sequencer: SlowFirst },
  },
});
