import { until, type World } from '../kit/index.ts';
import { startDiscord } from '../standins/discord.ts';
import { startOneBot } from '../standins/onebot.ts';
import type { PlatformStandIn } from '../standins/platform.ts';
import { startTelegram } from '../standins/telegram.ts';

export const platforms: { name: string; platform: () => Promise<PlatformStandIn> }[] = [
  { name: 'Telegram', platform: startTelegram },
  { name: 'Discord', platform: startDiscord },
  { name: 'OneBot', platform: startOneBot },
];

/** After a restart a stand-in may still hold the old connection, so the bot's own word counts too. */
export async function reconnected({ bot, platform }: World<PlatformStandIn>): Promise<void> {
  await until(() => bot.core.platforms.connections.every(({ health }) => health.state === 'up'), 'the connection');
  await platform.connected();
}
