import { loadAdapters } from '../adapters/load.ts';
import { startApp } from '../app.ts';
import { loadConfig } from '../config/load.ts';
import { errand } from '../config/location.ts';
import { openDeployment } from '../deployment/open.ts';
import { language, model } from '../session/settings.ts';
import { createLog } from '../util/logger.ts';
import { maskFor } from '../util/secrets.ts';
import type { Language } from '../util/text.ts';
import { exitOnSignals } from './exit.ts';
import { surviveStrays } from './strays.ts';

/** Runs until a signal, or the terminal chat, ends it. */
export async function start(options: { config?: string }): Promise<void> {
  const exit = exitOnSignals();
  const config = await loadConfig({ file: options.config });
  let tongue: Language = 'en';
  const terminal =
    process.stdin.isTTY && process.stdout.isTTY
      ? (await import('../adapters/terminal/adapter.ts')).createTerminalAdapter({
          input: process.stdin,
          output: process.stdout,
          onExit: exit.ask,
          language: () => tongue,
        })
      : undefined;
  const log = createLog({ mask: maskFor(config.secrets), write: terminal?.print });
  surviveStrays(log, config.values.plugins);
  const deployment = await openDeployment(config, log);
  const adapters = await loadAdapters(config, log);
  const app = await startApp({ config, log, deployment, adapters: terminal ? [...adapters, terminal] : adapters });

  const { global } = app.core.settings;
  tongue = global.get(language);
  if (global.get(model)) log.info(`Errand is running, with the model ${global.get(model)}.`);
  else
    log.warn(
      `No model is connected, so the terminal and the console talk to a rule-based demo. "${errand} setup" connects one.`,
    );

  await exit.asked;
  await app.stop();
}
