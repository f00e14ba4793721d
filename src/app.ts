// The only place that wires Errand's parts together.

import type { Adapter } from './adapters/adapter.ts';
import { loadAdapter } from './adapters/load.ts';
import { Platforms } from './adapters/platforms.ts';
import { Authority } from './authority/authority.ts';
import { Cards } from './authority/cards/cards.ts';
import { authorityFeature } from './authority/feature.ts';
import { createGate } from './authority/gate.ts';
import type { AdapterName } from './config/adapters.ts';
import type { ConfigFile } from './config/config.ts';
import { Settings, settingsSchema } from './config/settings/settings.ts';
import { consoleFeature } from './console/feature.ts';
import type { Core } from './core.ts';
import type { Deployment } from './deployment/deployment.ts';
import { reloadFeature } from './deployment/reload.ts';
import type { Feature } from './feature.ts';
import { clockFeature } from './features/clock/feature.ts';
import { compactHistory, contextFeature } from './features/context/feature.ts';
import { conversationFeature } from './features/conversation/feature.ts';
import { demoProvider } from './features/demo/provider.ts';
import { erasureFeature } from './features/erasure/feature.ts';
import { linksFeature } from './features/links/feature.ts';
import { mcpFeature } from './features/mcp/feature.ts';
import { mediaFeature } from './features/media/feature.ts';
import { postWithAttachments } from './features/media/fetcher.ts';
import { memoryFeature } from './features/memory/feature.ts';
import { outputFeature } from './features/output/feature.ts';
import { shellFeature } from './features/shell/feature.ts';
import { skillsFeature } from './features/skills/feature.ts';
import { tokensToday } from './features/usage/command.ts';
import { usageFeature } from './features/usage/feature.ts';
import { webFeature } from './features/web/feature.ts';
import { workflowFeature } from './features/workflow/feature.ts';
import { workspaceFeature } from './features/workspace/feature.ts';
import { commandsFeature } from './gateway/commands/feature.ts';
import { Connections } from './gateway/connections.ts';
import { chatFeature } from './gateway/feature.ts';
import { isWelcome } from './gateway/inbound/access.ts';
import { deadLettersFeature } from './gateway/inbound/dead-letters.ts';
import { previewsFeature } from './gateway/outbound/previews.ts';
import type { Models } from './model/model.ts';
import { createModels } from './model/models.ts';
import { scheduleFeature } from './schedule/feature.ts';
import { startAlarms } from './session/alarms.ts';
import { collect, loggingFailure } from './session/combine.ts';
import { journalSchema } from './session/journal.ts';
import { outboxSchema } from './session/outbox.ts';
import { sessionSchema } from './session/records.ts';
import { Runner } from './session/runner.ts';
import { Sessions } from './session/sessions.ts';
import { workSchema } from './session/work.ts';
import { migrate, type Schema } from './store/migrate.ts';
import { Store } from './store/store.ts';
import { subtaskFeature } from './subtask/feature.ts';
import { syncIfTranscript } from './subtask/transcript.ts';
import { waitAtMost } from './util/async.ts';
import { type Clock, systemClock } from './util/clock.ts';
import { messageOf } from './util/errors.ts';
import type { Log } from './util/log.ts';
import { ownName } from './util/reserved-names.ts';
import { liveMask } from './util/secrets.ts';
import { hourMs } from './util/time.ts';

/** Errand's abilities, in the order of the system prompt, the tool list and the help. Add a new one here. */
const builtIn: readonly ((core: Core) => Feature)[] = [
  () => chatFeature,
  deadLettersFeature,
  authorityFeature,
  (core) => commandsFeature(core, tokensToday),
  usageFeature,
  subtaskFeature,
  workspaceFeature,
  outputFeature,
  shellFeature,
  scheduleFeature,
  clockFeature,
  workflowFeature,
  webFeature,
  memoryFeature,
  linksFeature,
  erasureFeature,
  skillsFeature,
  mcpFeature,
  reloadFeature,
  mediaFeature,
  conversationFeature,
  previewsFeature,
  contextFeature,
  consoleFeature,
];

export async function configuredFeatures(core: Core): Promise<Feature[]> {
  const features = builtIn.map((build) => build(core));
  if (core.config.values.plugins.length === 0) return features;
  const { withPlugins } = await import('./features/plugins/load.ts');
  return withPlugins(core, features);
}

const pluginStopMs = 2000;

export interface AppOptions {
  config: ConfigFile;
  log: Log;
  deployment: Deployment;
  /** Windows beyond the config's platforms, such as the terminal. */
  adapters?: readonly Adapter[];
  /** Replaces the way that a section of the config becomes adapters. */
  loadAdapter?(name: AdapterName): Promise<Adapter[]>;
  /** Runs sessions, and opens no window of any kind. */
  worker?: boolean;
  clock?: Clock;
  models?: Models;
  /** Features beyond the built-in ones and the config's plugins. */
  features?: readonly ((core: Core) => Feature)[];
}

export interface App {
  readonly core: Core;
  /** How many sessions this process has in hand. */
  readonly running: number;
  /** Takes under five seconds. The next start continues whatever was under way. */
  stop(): Promise<void>;
}

/** Builds the core and checks the config's settings, without touching the database or starting anything. */
export async function assemble(options: AppOptions): Promise<Core> {
  const { log, deployment, worker = false, clock = systemClock } = options;
  const config = deployment.config ?? options.config;
  const store = new Store(deployment.database, log);
  const models =
    options.models ??
    createModels({
      get providers() {
        return config.values.providers;
      },
      demo: demoProvider,
      log,
    });
  const features: Feature[] = [];
  const basics = { config, log, clock, store, models, features, worker, mask: liveMask(config) };
  const settings = new Settings(store, config, models);
  const sessions = new Sessions({ store, settings, log, features });
  const people = {
    ...basics,
    settings,
    sessions,
    authority: new Authority(store, config),
    platforms: new Platforms(),
  };
  const cards = new Cards(people);
  const gate = createGate({ ...people, cards, isWelcome: (asker) => isWelcome(core, asker) });
  const core: Core = {
    ...people,
    cards,
    gate,
    compact: (scope, need) => compactHistory(core, scope, need),
    postWithAttachments,
    refreshOutput: (path) => syncIfTranscript(core, path),
  };

  if (deployment.feature) features.push(deployment.feature(core));
  features.push(...(await configuredFeatures(core)), ...(options.features ?? []).map((build) => build(core)));
  settings.declare(features.flatMap((feature) => feature.settings ?? []));
  return core;
}

export function schemasOf({ features }: Pick<Core, 'features'>): Schema[] {
  const ofFeatures = features.flatMap(({ name, schema, isPlugin }) =>
    schema ? [{ name: isPlugin ? name : ownName('feature', name), steps: schema }] : [],
  );
  return [sessionSchema, journalSchema, settingsSchema, outboxSchema, workSchema, ...ofFeatures];
}

export async function startApp(options: AppOptions): Promise<App> {
  const { deployment } = options;
  /** Run from last to first. */
  const undo: (() => unknown)[] = [() => deployment.database.close()];
  const stop = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) {
      try {
        await step();
      } catch (error) {
        options.log.error(`A part of Errand failed to stop: ${messageOf(error)}`, { error });
      }
    }
  };

  try {
    const core = await assemble(options);
    await migrate(deployment.database, schemasOf({ features: core.features.filter(({ isPlugin }) => !isPlugin) }));
    for (const feature of core.features) {
      await feature.start?.();
      undo.push(() =>
        feature.isPlugin ? waitAtMost(pluginStopMs, Promise.resolve(feature.stop?.())) : feature.stop?.(),
      );
    }
    const runner = new Runner(core, core.sessions);
    undo.push(runner.stop);
    const dispatcher = await deployment.dispatch(core, runner);
    const { worker, adapters = [], loadAdapter: load = (name) => loadAdapter(name, core.config, core.log) } = options;
    const connections = new Connections(core, { load: worker ? async () => [] : load, hold: deployment.hold });
    undo.push(() => Promise.all([connections.stop(), dispatcher.stop()]));
    await connections.start([...adapters, ...core.features.flatMap((feature) => feature.adapters ?? [])]);
    undo.push(await startAlarms(core, (id) => dispatcher.wake(id)), tidyHourly(core));
    return {
      core,
      stop,
      get running() {
        return dispatcher.running;
      },
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

function tidyHourly(core: Core): () => void {
  const { clock, store, log } = core;
  const tidy = async (): Promise<void> => {
    cancel = clock.at(clock.now() + hourMs, tidy);
    // Each feature has a commit of its own, so that one bad statement keeps no other records from being dropped.
    const tidyOne = async (feature: Feature): Promise<void> => store.commit((await feature.tidy?.(clock.now())) ?? []);
    await collect(core.features, loggingFailure(core, 'to drop its old records', tidyOne)).catch((error) =>
      log.warn(`Old records could not be dropped this hour: ${messageOf(error)}`),
    );
  };
  let cancel = clock.at(clock.now() + hourMs / 6, tidy);
  return () => cancel();
}
