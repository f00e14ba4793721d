// Finds the platforms that the configured plugins bring. Each is tried alone, so that a broken one stops no other.

import type { KoishiConfig } from '../../config/config.ts';
import { UserError } from '../../util/errors.ts';
import { commonDialect, type Dialect } from './dialect.ts';
import { oneBotDialect } from './onebot.ts';
import { type OneBotLink, readLink } from './onebot-link.ts';
import { embed, isAdapter, type LoadedPlugin, loadPlugin } from './plugins.ts';

export interface KoishiPlatform {
  name: string;
  /** The plugin that brings the bot. */
  plugin: LoadedPlugin;
  /** Plugins without a bot that this one may need, such as `server`. */
  services: LoadedPlugin[];
  dialect: Dialect;
  link?: OneBotLink;
}

export interface BrokenPlugin {
  name: string;
  problem: UserError;
}

async function platformOf(plugin: LoadedPlugin, services: LoadedPlugin[]): Promise<KoishiPlatform> {
  if ('OneBotBot' in plugin.exports) {
    const link = readLink(plugin.name, plugin.options);
    // With `server` among its services the plugin would open its own reverse server, which checks no token.
    const options = { ...link, retryTimes: 0, timeout: link.responseTimeout };
    return { name: 'onebot', plugin: { ...plugin, options }, services: [], dialect: oneBotDialect, link };
  }
  const { context, stop } = await embed([...services, plugin]);
  const name = context.bots.find((bot) => !bot.hidden)?.platform;
  await stop();
  if (name) return { name, plugin, services, dialect: commonDialect };
  throw new UserError(
    `The Koishi plugin ${plugin.name} brings no bot. If it needs another plugin, such as server, add that under adapters.koishi.plugins and restart Errand.`,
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
  for (const plugin of loaded.filter(isAdapter)) {
    await attempt(plugin.name, async () => {
      const platform = await platformOf(plugin, services);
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
