import type { ConfigFile } from '../config/config.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import type { Adapter } from './adapter.ts';
import { sendingLongRepliesAsFiles } from './long-replies.ts';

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
  return (await Promise.all(loaded)).flat().map(sendingLongRepliesAsFiles);
}
