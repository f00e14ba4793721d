import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { defineConfig } from 'vitest/config';
import { sortTests } from './test/kit/projects.ts';

const root = import.meta.dirname;

export default defineConfig(({ mode }) => ({
  test: {
    globalSetup: 'test/kit/global-setup.ts',
    // Many tests wait for a lease or a child process, so one worker a core would leave the cores idle.
    maxWorkers: Math.min(availableParallelism() * (mode === 'fast' ? 2 : 3), 12),
    // Checkouts may share node_modules through a link, so each has a folder of its own in it.
    experimental: { fsModuleCache: true, fsModuleCachePath: join(root, 'node_modules/.cache/vitest', basename(root)) },
    // Projects start in the order of their names, so the longest tests begin first.
    projects: Object.entries(sortTests(join(root, 'test'))).map(([name, files]) => ({
      test: {
        name,
        include: files.map((file) => `test/${file.replaceAll('\\', '/')}`),
        // Loading and warming up the source takes longer than most files' tests, so files share their workers.
        isolate: name === 'isolated',
        setupFiles: 'test/kit/setup.ts',
        env: { ERRAND_TEST_MODE: mode },
        unstubEnvs: true,
        unstubGlobals: true,
        // These limits only end a test that has failed, so they leave room for a loaded machine.
        testTimeout: 120_000,
        hookTimeout: 60_000,
        expect: { poll: { timeout: 30_000, interval: 10 } },
      },
    })),
  },
}));
