import { assemble } from '../app.ts';
import type { ConfigFile } from '../config/config.ts';
import type { Core } from '../core.ts';
import { silentLog } from '../util/log.ts';

const refuse = (): Promise<never> => Promise.reject(new Error('An offline core has no database.'));

/** The features, settings and schemas that a start would have. It takes no lock, so Errand may be running. */
export function assembleOffline(config: ConfigFile, log = silentLog): Promise<Core> {
  const database = { dialect: 'sqlite' as const, all: refuse, write: refuse, define: refuse, close: refuse };
  return assemble({ config, log, deployment: { database, dispatch: refuse, hold: refuse } });
}
