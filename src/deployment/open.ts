import { mkdirSync } from 'node:fs';
import type { ConfigFile } from '../config/config.ts';
import { localDispatcher } from '../session/dispatcher.ts';
import { defaultQueue } from '../session/records.ts';
import { openSqlite } from '../store/sqlite.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import type { Deployment } from './deployment.ts';

export function makeDataFolder(config: ConfigFile): void {
  try {
    mkdirSync(config.values.dataDir, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw config.errorAt(
      ['dataDir'],
      `this folder cannot be created (${messageOf(error)}). Choose one that Errand may write to.`,
    );
  }
}

/** `queues` are the worker queues that this process serves, if it is one of several. */
export async function openDeployment(
  config: ConfigFile,
  log: Log,
  queues: readonly string[] = [defaultQueue],
): Promise<Deployment> {
  const { dataDir, database } = config.values;
  makeDataFolder(config);
  if (!database) return singleProcess(dataDir);
  return (await import('./cluster.ts')).openCluster(config, database, queues, log);
}

/** One process on SQLite. It has locked the data folder, so it holds every other lock without asking. */
function singleProcess(dataDir: string): Deployment {
  return {
    database: openSqlite(dataDir),
    dispatch: async ({ sessions, log, config, authority }, runner) =>
      localDispatcher({ sessions, runner, log, isOwner: (person) => authority.isOwner(person) }, config.values.slots),
    hold: (_name, work, signal) => work(signal),
  };
}
