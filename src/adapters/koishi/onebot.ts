// OneBot v11, where Koishi's plugin does not reach: lasting keys, quotes that cannot be fetched, files and failures.
import { open } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import { Readable } from 'node:stream';
import { setInterval } from 'node:timers/promises';
import type { Session } from 'koishi';
import { LRUCache } from 'lru-cache';
import type { WebSocket } from 'ws';
import type { Address } from '../../chat.ts';
import { DeliveryError } from '../adapter.ts';
import { download } from '../files.ts';
import type { Bot, Dialect, Setup } from './dialect.ts';
import { activeChats, missedEvents } from './onebot-history.ts';
import { adviceFor, listen, readLink } from './onebot-link.ts';
import { attach, type HearEvent } from './onebot-socket.ts';
import { type LoadedPlugin, untracked } from './plugins.ts';

interface RawEvent {
  message: string | { type: string; data: { id?: string | number } }[];
  sub_type?: string;
  anonymous?: object | null;
}

interface Api {
  _get(
    action: string,
    params: object,
  ): Promise<{ url?: string; base64?: string; file?: string; message_id?: number } | null>;
}

const badRequest = 1400;
const noSuchAction = 1404;

const rawOf = (session: Session): RawEvent => session.event._data;
const apiOf = (bot: Bot): Api => untracked(bot).internal;

/** QQ records in SILK, which no transcription service reads, so the implementation converts it. */
async function recording(bot: Bot, file: string | undefined): Promise<AsyncIterable<Uint8Array>> {
  const { base64, file: path = '' } = (await apiOf(bot)._get('get_record', { file, out_format: 'mp3' })) ?? {};
  if (base64) return Readable.from([Buffer.from(base64, 'base64')]);
  // The standard gives only a path, which can be opened if the implementation runs on this machine.
  const handle = isAbsolute(path) && path.endsWith('.mp3') ? await open(path).catch(() => undefined) : undefined;
  if (handle) return handle.createReadStream();
  throw new Error(
    'The OneBot implementation did not hand over the recording as MP3. In LLOneBot, turn on enableLocalFile2Url.',
  );
}

async function post(
  bot: Bot,
  { type, chat }: Pick<Address, 'type' | 'chat'>,
  message: object[],
): Promise<string | undefined> {
  const sent = await (type === 'dm'
    ? apiOf(bot)._get('send_private_msg', { user_id: Number(chat), message })
    : apiOf(bot)._get('send_group_msg', { group_id: Number(chat), message }));
  return sent?.message_id?.toString();
}

const oneBotDialect: Dialect = {
  hasStyles: false,
  readsEvents: true,
  voiceType: 'audio/mpeg',
  activeChats,

  // Ids are int32 and come round again, but not with the same sender, chat and second.
  keyOf: ({ channelId, userId, messageId, timestamp }) =>
    ['message', channelId, userId, messageId, timestamp].join(':'),

  // The plugin forgets the id if `get_msg` fails, and cards are answered by quoting them.
  quotedId(session) {
    const { message } = rawOf(session);
    if (typeof message === 'string') return /\[CQ:reply,(?:[^\]]*,)?id=(-?\d+)/.exec(message)?.[1];
    return message.find(({ type }) => type === 'reply')?.data.id?.toString();
  },

  // A reused id can fetch a message of another chat, which must not be shown in this one.
  quoted({ quote, isDirect, guildId, userId, selfId }) {
    const isFromHere = isDirect
      ? !quote?.guild && [userId, selfId].includes(quote?.user?.id)
      : quote?.guild?.id === guildId;
    return isFromHere ? quote : undefined;
  },

  isAnonymous: (session) => rawOf(session).sub_type === 'anonymous' || Boolean(rawOf(session).anonymous),

  async download(bot, { type, src = '', file, fileId, busid, userId, guildId }, signal) {
    if (type === 'audio') return recording(bot, file);
    if (/^https?:/.test(src)) return download(src, signal);
    const link = await (guildId === undefined
      ? apiOf(bot)._get('get_private_file_url', { user_id: Number(userId), file_id: fileId })
      : apiOf(bot)._get('get_group_file_url', { group_id: Number(guildId), file_id: fileId, busid }));
    if (!link?.url) throw new Error('The OneBot implementation gave no link to the file.');
    return download(link.url, signal);
  },

  // Some servers still describe a single member after she has left, so the whole list is read.
  async membership(bot, { chat }, account) {
    type Member = { user_id: number; join_time?: number };
    const members = await apiOf(bot)._get('get_group_member_list', { group_id: Number(chat), no_cache: true });
    const member = (members as Member[]).find(({ user_id }) => String(user_id) === account);
    return { isMember: member !== undefined, joinedAt: (member?.join_time ?? 0) * 1000 };
  },

  // The plugin's encoder costs more than the rest of a turn, to make the same three segments.
  async say(bot, { type, chat }, { text, quote, ping }) {
    const message = [
      ...(quote ? [{ type: 'reply', data: { id: quote } }] : []),
      ...(ping ? [{ type: 'at', data: { qq: ping } }] : []),
      { type: 'text', data: { text: ping ? ` ${text}` : text } },
    ];
    return post(bot, { type, chat }, message);
  },

  // The plugin would pass a path, which an implementation in a container or on another machine cannot open.
  async upload(bot, { type, chat }, { name, data, kind }) {
    const file = { name, file: `base64://${data.toString('base64')}` };
    if (kind !== 'document')
      return post(bot, { type, chat }, [{ type: kind === 'image' ? 'image' : 'record', data: { file: file.file } }]);
    await (type === 'dm'
      ? apiOf(bot)._get('upload_private_file', { user_id: Number(chat), ...file })
      : apiOf(bot)._get('upload_group_file', { group_id: Number(chat), ...file }));
    return undefined;
  },

  // The plugin's messages repeat the whole request, so they are not passed on.
  explain(error) {
    if (error instanceof DeliveryError) return { reason: error.message, failure: error.failure };
    const { code } = error as { code?: unknown };
    if (typeof code !== 'number') return { reason: 'OneBot did not answer.', failure: { kind: 'retry' } };
    // Beyond these two, codes differ by implementation and do not tell a block from a mute or a kick.
    const kind = code === badRequest || code === noSuchAction ? 'rejected' : 'unreachable';
    return { reason: `OneBot refused it with retcode ${code}.`, failure: { kind } };
  },
};

const probeEveryMs = 30_000;

/** The plugin notices neither a connection that died without closing, nor one that woke up late. */
async function probe(bot: Bot, everyMs: number, signal: AbortSignal): Promise<void> {
  for await (const _ of setInterval(everyMs, undefined, { signal })) {
    const hasSocket = Boolean(bot.internal._request);
    if (hasSocket) await bot.getLogin().then(() => bot.online());
  }
}

export function setUpOneBot(plugin: LoadedPlugin): Setup {
  const link = readLink(plugin.name, plugin.options);
  const { responseTimeout } = link;
  const groups = new LRUCache<string, number>({ max: 20_000 });
  let hearEvent: HearEvent | undefined;
  const dialect: Dialect = {
    ...oneBotDialect,
    advice: adviceFor(link),
    isDialled: link.protocol === 'ws-reverse',
    async replay(bot, gap, hear) {
      for (const event of await missedEvents(bot, gap)) void hearEvent?.(event, hear);
    },
    async onConnect(bot, connection) {
      const { log, signal, fail } = connection;
      const accept = (socket: WebSocket): void => {
        hearEvent = attach(socket, untracked(bot), { plugin, responseTimeout, connection, groups });
      };
      if (link.protocol === 'ws') Object.assign(bot.adapter, { accept });
      else await listen(link, log, signal, accept);
      probe(bot, Math.min(probeEveryMs, responseTimeout), signal).catch(() => fail());
    },
  };
  // With `server` beside it, the plugin would open its own reverse server, which checks no token.
  return {
    platform: 'onebot',
    options: { ...link, retryTimes: 0, timeout: responseTimeout },
    dialect,
    runsAlone: true,
  };
}
