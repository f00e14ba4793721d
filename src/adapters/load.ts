import type { OutgoingMessage } from '../chat.ts';
import type { ConfigFile } from '../config/config.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import type { Adapter } from './adapter.ts';
import { openingOf } from './markdown/excerpt.ts';

const longestReply = 12_000;
const openingLength = 600;

/** Loads only the adapters that the config names. One that cannot be loaded does not stop the others. */
export async function loadAdapters(config: ConfigFile, log: Log): Promise<Adapter[]> {
  const { telegram, discord, koishi } = config.values.adapters;
  const loading: Record<string, Promise<Adapter | Adapter[]> | undefined> = {
    telegram: telegram && import('./telegram/adapter.ts').then((module) => module.createTelegramAdapter(telegram)),
    discord: discord && import('./discord/adapter.ts').then((module) => module.createDiscordAdapter(discord)),
    koishi: koishi && import('./koishi/adapter.ts').then((module) => module.createKoishiAdapters(koishi, config.dir)),
  };
  const loaded = Object.entries(loading).map(async ([name, adapters]) => {
    try {
      return (await adapters) ?? [];
    } catch (error) {
      log.error(`${name} cannot start. ${messageOf(error)}`);
      return [];
    }
  });
  return (await Promise.all(loaded))
    .flat()
    .map((adapter) => ({ ...adapter, split: (message) => adapter.split(withFileIfLong(message)) }));
}

/** A reply that would flood the chat is sent as a file, with only its opening as text. */
function withFileIfLong(message: OutgoingMessage): OutgoingMessage {
  const { text, markdown, file } = message;
  if (!markdown || file || text.length <= longestReply) return message;
  return { ...message, text: openingOf(text, openingLength), file: { name: 'reply.md', text } };
}
