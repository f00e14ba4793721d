import { until, type World } from '../kit/index.ts';
import { startDiscord } from '../standins/discord.ts';
import { startLark } from '../standins/lark.ts';
import { startOneBot } from '../standins/onebot.ts';
import type { PlatformStandIn } from '../standins/platform.ts';
import { startSatori } from '../standins/satori.ts';
import { startSlack } from '../standins/slack.ts';
import { startTelegram } from '../standins/telegram.ts';

export interface PlatformKind {
  name: string;
  platform: () => Promise<PlatformStandIn>;
  /** `albums`: several files and words fit in one message. `replays`: it hands over what the bot missed. */
  has: ('albums' | 'threads' | 'replays' | 'previews')[];
}

export const platforms: PlatformKind[] = [
  { name: 'Telegram', platform: startTelegram, has: ['albums', 'threads', 'replays', 'previews'] },
  { name: 'Discord', platform: startDiscord, has: ['albums', 'threads', 'replays', 'previews'] },
  { name: 'OneBot', platform: startOneBot, has: ['albums'] },
  { name: 'Slack', platform: startSlack, has: ['albums', 'threads', 'replays'] },
  { name: 'Lark', platform: () => startLark({ socket: true }), has: ['threads'] },
  { name: 'Lark by webhook', platform: startLark, has: ['threads'] },
  { name: 'Satori', platform: startSatori, has: ['albums'] },
];

export const platformsWith = (ability: PlatformKind['has'][number]) =>
  platforms.filter(({ has }) => has.includes(ability));

/** After a restart a stand-in may still hold the old connection, so the bot's own word counts too. */
export async function reconnected({ bot, platform }: World<PlatformStandIn>): Promise<void> {
  await until(() => bot.core.platforms.connections.every(({ health }) => health.state === 'up'), 'the connection');
  await platform.connected();
}
