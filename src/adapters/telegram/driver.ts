import type { TelegramConfig } from '../../config/config.ts';
import type { Driver } from '../driver.ts';

export const driver: Driver<TelegramConfig> = {
  create: async (config) => (await import('./adapter.ts')).createTelegramAdapter(config),
  async check(config) {
    const { username, advice } = await (await import('./check.ts')).checkTelegram(config);
    return { found: [`The bot is @${username}: https://t.me/${username}`], advice: advice && [advice.en] };
  },
};
