// All that differs between one process on SQLite and several on PostgreSQL.
import type { ConfigFile } from '../config/config.ts';
import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import type { Dispatcher } from '../session/dispatcher.ts';
import type { Runner } from '../session/runner.ts';
import type { Database } from '../store/database.ts';

export interface Deployment {
  readonly database: Database;
  /** The config to run with, where it is more than this process's file. */
  readonly config?: ConfigFile;
  /** Keeps this process in step with the others. It is the first feature to start. */
  feature?(core: Core): Feature;
  /** Starts running the sessions that are woken. The schema is up to date by now. */
  dispatch(core: Core, runner: Runner): Promise<Dispatcher>;
  /**
   * Runs `work` whenever this process is the one that holds `name`, and resolves once `signal` has aborted.
   * The signal that `work` gets also aborts if the hold is lost.
   */
  hold(name: string, work: (signal: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<void>;
}
