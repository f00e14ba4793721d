// The two commands that run the bot: `errand start` and `errand worker`.

import { join } from 'node:path';
import { type App, startApp } from '../app.ts';
import { loadConfig } from '../config/load.ts';
import { errand, packageRoot } from '../config/location.ts';
import { openDeployment } from '../deployment/open.ts';
import { reloadSignalled } from '../deployment/reload.ts';
import { defaultQueue } from '../session/records.ts';
import { language, model } from '../session/settings.ts';
import { messageOf, UserError } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import { createLog } from '../util/logger.ts';
import { liveMask } from '../util/secrets.ts';
import { tuneEngineForWork } from './engine.ts';
import { exitOnSignals } from './signals.ts';

/** Runs until a signal, or the terminal chat, ends it. */
export async function start(options: { config?: string }): Promise<void> {
  let app: App | undefined;
  const exit = exitOnSignals(() => app?.core.store.announce(reloadSignalled(null)));
  const config = await loadConfig({ file: options.config });
  const terminal =
    process.stdin.isTTY && process.stdout.isTTY
      ? (await import('../adapters/terminal/adapter.ts')).createTerminalAdapter({
          input: process.stdin,
          output: process.stdout,
          onExit: exit.ask,
          language: () => app?.core.settings.global.get(language) ?? 'en',
        })
      : undefined;
  const log = createLog({ mask: liveMask(config), write: terminal?.print });
  logUncaughtErrors(log, config.values.plugins);
  const deployment = await openDeployment(config, log);
  app = await startApp({ config, log, deployment, adapters: terminal && [terminal] });

  const { global } = app.core.settings;
  if (global.get(model)) log.info(`Errand is running, with the model ${global.get(model)}.`);
  else
    log.warn(
      `No model is connected, so the terminal and the console talk to a rule-based demo. Connect one at the console's link, or with "${errand} setup".`,
    );

  tuneEngineForWork();
  await exit.asked;
  await app.stop();
}

/** Runs the sessions of its queues until a signal ends it. It opens no platform connection and no console. */
export async function worker(options: { config?: string; queue?: readonly string[] }): Promise<void> {
  let app: App | undefined;
  const exit = exitOnSignals(() => app?.core.store.announce(reloadSignalled(null)));
  const queues = [...new Set((options.queue ?? [defaultQueue]).flatMap((list) => list.split(',')).map(queueName))];
  const config = await loadConfig({ file: options.config });
  if (!config.values.database) {
    throw new UserError(
      `A worker shares its work through PostgreSQL, and ${config.path} has no "database". Set it to a postgres:// URL, ` +
        'or use "errand start", which does all the work by itself.',
    );
  }
  const log = createLog({ mask: liveMask(config) });
  logUncaughtErrors(log, config.values.plugins);
  const deployment = await openDeployment(config, log, queues);
  app = await startApp({ config, log, deployment, worker: true });
  log.info(`Errand is running, as a worker for ${queues.map((name) => `"${name}"`).join(' and ')}.`);
  tuneEngineForWork();
  await exit.asked;
  await app.stop();
}

function queueName(typed: string): string {
  const name = typed.trim();
  if (/^[\w.-]{1,40}$/.test(name)) return name;
  throw new UserError(`"${name}" cannot name a queue. Use 1 to 40 letters, digits, dots, dashes or underscores.`);
}

/** Whether every frame of the stack is in Errand's own code, and none in a plugin or a library. */
function isOwnError(error: unknown): boolean {
  const stack = error instanceof Error ? (error.stack ?? '') : '';
  const frames = stack.split('\n').filter((line) => /^\s+at .*:\d+/.test(line) && !line.includes('node:'));
  const folders = ['dist', 'src'].map((folder) => join(packageRoot, folder));
  return frames.length > 0 && frames.every((frame) => folders.some((folder) => frame.includes(folder)));
}

/**
 * Keeps the process alive through a promise that nobody awaits, and through a throw in a plugin's timer or listener.
 * After a throw of its own Errand still exits, since a restart is the one way to a state that it can trust.
 */
function logUncaughtErrors(log: Log, plugins: readonly string[]): void {
  process.on('unhandledRejection', (error) => {
    log.error(`A promise that nothing was waiting for failed: ${messageOf(error)}`, { error });
  });
  if (plugins.length === 0) return;
  process.on('uncaughtException', (error) => {
    if (isOwnError(error)) throw error;
    log.error(`An error was thrown outside any hook, probably by a plugin: ${messageOf(error)}`, { error });
  });
}
