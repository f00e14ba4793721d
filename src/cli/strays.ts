import { join } from 'node:path';
import { packageRoot } from '../config/location.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';

/** It was thrown by Errand's own code, and not on behalf of any other. */
function isOwn(error: unknown): boolean {
  const stack = error instanceof Error ? (error.stack ?? '') : '';
  const frames = stack.split('\n').filter((line) => /^\s+at .*:\d+/.test(line) && !line.includes('node:'));
  const folders = ['dist', 'src'].map((folder) => join(packageRoot, folder));
  return frames.length > 0 && frames.every((frame) => folders.some((folder) => frame.includes(folder)));
}

/**
 * Keeps the process alive through a promise that nobody awaits, and through a throw in a plugin's timer or listener.
 * After a throw of its own Errand still exits, since a restart is the one way to a state that it can trust.
 */
export function surviveStrays(log: Log, plugins: readonly string[]): void {
  process.on('unhandledRejection', (error) => {
    log.error(`A promise that nothing was waiting for failed: ${messageOf(error)}`, { error });
  });
  if (plugins.length === 0) return;
  process.on('uncaughtException', (error) => {
    if (isOwn(error)) throw error;
    log.error(`An error was thrown outside any hook, probably by a plugin: ${messageOf(error)}`, { error });
  });
}
