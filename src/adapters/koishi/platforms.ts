// Finds the platforms that the configured plugins bring. Each is tried alone, so that a broken one stops no other.

import type { KoishiConfig } from '../../config/config.ts';
import { UserError } from '../../util/errors.ts';
import { createCommonDialect } from './common.ts';
import type { Dialect } from './dialect.ts';
import { setUpKnown } from './known.ts';
import { checkOptions, embed, isAdapter, type LoadedPlugin, loadPlugin } from './plugins.ts';
import { Runtime } from './runtime.ts';

export interface KoishiPlatform {
  name: string;
  /** What the plugin's bots call their adapter. */
  adapterName: string;
  /** The plugin that brings the bot. */
  plugin: LoadedPlugin;
  runtime: Runtime;
  dialect: Dialect;
}

export interface BrokenPlugin {
  name: string;
  problem: UserError;
}

const isServer = ({ name }: LoadedPlugin): boolean => /\bserver\b/.test(name);

/** `services` are the plugins without a bot, such as `server`, which run in `shared`. */
async function platformOf(plugin: LoadedPlugin, services: LoadedPlugin[], shared: Runtime): Promise<KoishiPlatform> {
  const known = setUpKnown(plugin);
  if (known) {
    const { platform: name, options, dialect, needsServer, runsAlone } = known;
    if (needsServer && !services.some((service) => isServer(service) && service.options.port)) {
      throw new UserError(
        `The Koishi plugin ${plugin.name} needs a port to listen on. Add "server: { port: 5141 }" under adapters.koishi.plugins.`,
      );
    }
    checkOptions({ ...plugin, options });
    // A busy port must not stop a platform that does not use it.
    const runtime = needsServer ? shared : new Runtime(runsAlone ? [] : services.filter((each) => !isServer(each)));
    return { name, adapterName: name, plugin: { ...plugin, options }, runtime, dialect };
  }
  const { context, stop } = await embed([...services, plugin]);
  const { platform: name, adapterName = '' } = context.bots.find((bot) => !bot.hidden) ?? {};
  await stop();
  if (name) return { name, adapterName, plugin, runtime: shared, dialect: createCommonDialect() };
  throw new UserError(
    `The Koishi plugin ${plugin.name} brings no bot. If it needs another plugin, such as server, add that under adapters.koishi.plugins.`,
  );
}

export async function findPlatforms(
  { plugins }: KoishiConfig,
  configDir: string,
): Promise<{ platforms: KoishiPlatform[]; broken: BrokenPlugin[] }> {
  const loaded: LoadedPlugin[] = [];
  const platforms: KoishiPlatform[] = [];
  const broken: BrokenPlugin[] = [];

  async function attempt(key: string, step: () => unknown): Promise<void> {
    try {
      await step();
    } catch (problem) {
      if (!(problem instanceof UserError)) throw problem;
      broken.push({ name: key.replace(/^.*adapter-/, ''), problem });
    }
  }

  for (const [key, options] of Object.entries(plugins)) {
    await attempt(key, () => loaded.push(loadPlugin(key, options, configDir)));
  }
  const services = loaded.filter((plugin) => !isAdapter(plugin));
  const shared = new Runtime(services);
  for (const plugin of loaded.filter(isAdapter)) {
    await attempt(plugin.name, async () => {
      const platform = await platformOf(plugin, services, shared);
      if (platforms.some(({ name }) => name === platform.name)) {
        throw new UserError(
          `Errand runs one account on ${platform.name}. Remove adapters.koishi.plugins.${plugin.name}.`,
        );
      }
      platforms.push(platform);
    });
  }
  return { platforms, broken };
}
