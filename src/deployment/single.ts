import { localDispatcher } from '../session/dispatcher.ts';
import { openSqlite } from '../store/sqlite.ts';
import type { Deployment } from './deployment.ts';

/** One process on SQLite. It holds the data folder, and so everything else. */
export function singleProcess(dataDir: string): Deployment {
  return {
    database: openSqlite(dataDir),
    dispatch: async ({ sessions, log, config, authority }, runner) =>
      localDispatcher({ sessions, runner, log, isOwner: (person) => authority.isOwner(person) }, config.values.slots),
    hold: (_name, work, signal) => work(signal),
  };
}
