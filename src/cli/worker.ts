import { startApp } from '../app.ts';
import { loadConfig } from '../config/load.ts';
import { openDeployment } from '../deployment/open.ts';
import { defaultQueue } from '../session/records.ts';
import { UserError } from '../util/errors.ts';
import { createLog } from '../util/logger.ts';
import { maskFor } from '../util/secrets.ts';
import { exitOnSignals } from './exit.ts';
import { surviveStrays } from './strays.ts';

/** Runs the sessions of its queues until a signal ends it. It opens no platform connection and no console. */
export async function worker(options: { config?: string; queue?: readonly string[] }): Promise<void> {
  const exit = exitOnSignals();
  const queues = [...new Set((options.queue ?? [defaultQueue]).flatMap((list) => list.split(',')).map(queueName))];
  const config = await loadConfig({ file: options.config });
  if (!config.values.database) {
    throw new UserError(
      `A worker shares its work through PostgreSQL, and ${config.path} has no "database". Set it to a postgres:// URL, ` +
        'or use "errand start", which does all the work by itself.',
    );
  }
  const log = createLog({ mask: maskFor(config.secrets) });
  surviveStrays(log, config.values.plugins);
  const deployment = await openDeployment(config, log, queues);
  const app = await startApp({ config, log, deployment, adapters: [], worker: true });
  log.info(`Errand is running, as a worker for ${queues.map((name) => `"${name}"`).join(' and ')}.`);
  await exit.asked;
  await app.stop();
}

function queueName(typed: string): string {
  const name = typed.trim();
  if (/^[\w.-]{1,40}$/.test(name)) return name;
  throw new UserError(`"${name}" cannot name a queue. Use 1 to 40 letters, digits, dots, dashes or underscores.`);
}
