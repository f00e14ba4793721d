import type { KoishiConfig } from '../../config/config.ts';
import type { Driver } from '../driver.ts';

export const driver: Driver<KoishiConfig> = {
  create: async (config, configDir) => (await import('./adapter.ts')).createKoishiAdapters(config, configDir),
  // It does not connect: whatever arrived on that connection would be lost to the bot.
  async check(config, configDir) {
    const { platforms, broken } = await (await import('./platforms.ts')).findPlatforms(config, configDir);
    return {
      found: platforms.map(
        ({ name }) => `The plugin for ${name} loads. Only a running bot can tell whether it connects.`,
      ),
      problems: broken.map(({ problem }) => problem.message),
    };
  },
};
