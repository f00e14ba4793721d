// Runs before each test file, and leaves the worker clean for the next one.
import { afterAll, vi } from 'vitest';
import { closePerFile } from './per-file.ts';

afterAll(async () => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  await closePerFile();
});
