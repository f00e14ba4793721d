import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { defineConfig } from 'vitest/config';

/** Signs of a file that replaces modules or measures the heap, which needs a process to itself. */
const needsIsolation = /\bvi\.(mock|doMock|resetModules)\(|expose.gc|require\.cache/;
/** Signs of a file that starts the built command, PostgreSQL or a browser. */
const startsPrograms = /\b(buildProcessWorld|builtCommand|ProcessBot|openFleet|lacksPostgres|lacksChromium)\b/;

function projectOf(file: string): string {
  const source = readFileSync(join(import.meta.dirname, file), 'utf8');
  if (needsIsolation.test(source)) return 'isolated';
  return startsPrograms.test(source) ? 'end-to-end' : 'in-process';
}

const files = readdirSync(join(import.meta.dirname, 'test'), { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.test.ts'))
  .map((path) => `test/${path.replaceAll('\\', '/')}`);

export default defineConfig({
  test: {
    globalSetup: 'test/kit/global-setup.ts',
    // Many tests wait for a lease or a child process, so one worker a core would leave the cores idle.
    maxWorkers: Math.min(availableParallelism() * 3, 12),
    // Checkouts may share node_modules through a link, so each has a folder of its own in it.
    experimental: {
      fsModuleCache: true,
      fsModuleCachePath: join(import.meta.dirname, 'node_modules/.cache/vitest', basename(import.meta.dirname)),
    },
    // Projects start in the order of their names, so the longest tests begin first.
    projects: ['end-to-end', 'in-process', 'isolated'].map((name) => ({
      test: {
        name,
        include: files.filter((file) => projectOf(file) === name),
        // Loading and warming up the source takes longer than most files' tests, so files share their workers.
        isolate: name === 'isolated',
        setupFiles: 'test/kit/setup.ts',
        unstubEnvs: true,
        unstubGlobals: true,
        testTimeout: 120_000,
        hookTimeout: 60_000,
      },
    })),
  },
});
