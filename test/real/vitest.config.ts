// The tests against real servers. They download and start large programs, so `npm test` leaves them out.
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

const minutes = 60_000;

export default defineConfig({
  test: {
    root: join(import.meta.dirname, '../..'),
    include: ['test/real/**/*.test.ts'],
    globalSetup: 'test/kit/global-setup.ts',
    setupFiles: 'test/kit/setup.ts',
    fileParallelism: false,
    env: { ERRAND_TEST_PATIENCE_MS: String(5 * minutes) },
    testTimeout: 10 * minutes,
    // A first run installs its servers and models in `beforeAll`.
    hookTimeout: 30 * minutes,
  },
});
