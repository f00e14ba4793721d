// For dialects that read a platform's own events, because its plugin's reading drops or alters what people wrote.
import type { h as Element, Session } from 'koishi';
import { LRUCache } from 'lru-cache';
import { hourMs } from '../../util/time.ts';
import { kindOf } from '../files.ts';
import type { Bot } from './dialect.ts';
import { h, Universal } from './plugins.ts';

type Event = Partial<Session['event']>;

interface Place {
  channel: string;
  isDirect: boolean;
  /** The server that the channel belongs to. */
  guild?: string;
  thread?: string;
}

export function sessionIn(bot: Bot, { channel: id, isDirect, guild = id, thread }: Place, event: Event): Session {
  const channel = { id, thread, type: isDirect ? Universal.Channel.Type.DIRECT : Universal.Channel.Type.TEXT };
  return bot.session({ ...event, channel, guild: { ...event.guild, id: guild } });
}

/** `src` is whatever the dialect's `download` needs. */
export function fileElement(src: string, file: { name?: string; mediaType?: string; bytes?: number }): Element {
  const { name, mediaType = '', bytes } = file;
  const type = /^(audio|video)\//.exec(mediaType)?.[1] ?? (kindOf(mediaType) === 'image' ? 'img' : 'file');
  return h(type, { src, title: name, fileSize: bytes, mediaType: mediaType || undefined });
}

/** Cuts `text` at each match of `pattern`, which has one group, and lets `read` say what a match stands for. */
export function withMarks(text: string, pattern: RegExp, read: (mark: string) => Element): Element[] {
  return text.split(pattern).flatMap((part, index) => (index % 2 === 1 ? read(part) : part ? h.text(part) : []));
}

export type NameOf = (bot: Bot, id: string) => Promise<string | undefined>;

/** Remembers people's names for an hour. Someone whose name cannot be fetched goes by their id. */
export function cachedNames(fetchName: NameOf): NameOf {
  const names = new LRUCache<string, Promise<string | undefined>>({ max: 5000, ttl: hourMs });
  return (bot, id) => {
    const name = names.get(id) ?? fetchName(bot, id).catch(() => void names.delete(id));
    names.set(id, name);
    return name;
  };
}
