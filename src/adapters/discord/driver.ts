import type { DiscordConfig } from '../../config/config.ts';
import { oneLine } from '../../util/strings.ts';
import type { Driver } from '../driver.ts';
import { discordTexts } from './texts.ts';

export const driver: Driver<DiscordConfig> = {
  async create(config) {
    await import('./proxied-socket.ts');
    return (await import('./adapter.ts')).createDiscordAdapter(config);
  },
  async check(config) {
    await import('./proxied-socket.ts');
    const { name, inviteLink, contentIntent } = await (await import('./check.ts')).checkDiscord(config);
    return {
      found: [`The bot is ${oneLine(name)}. This link invites it to a server:\n${inviteLink}`],
      advice: contentIntent ? [] : [discordTexts.contentIntentOff.en],
    };
  },
};
