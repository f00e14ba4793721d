// A new gateway session replays nothing, so what was said while Errand was away is read from each chat's history.
import { type APIDMChannel, type APIMessage, type Client, type REST, Routes, SnowflakeUtil } from 'discord.js';
import type { Address } from '../../chat.ts';
import { dayMs } from '../../util/time.ts';
import type { AdapterHost } from '../adapter.ts';

export type KnownChats = Awaited<ReturnType<AdapterHost['knownChats']>>;

/** A channel, thread or DM in which the messages newer than `after` may have been missed. */
export interface Gap {
  type: Address['type'];
  /** The channel or thread; for a DM, the person. */
  id: string;
  after: bigint;
}

export const oldestBackfillMs = dayMs;
const pageSize = 100;
const maxMessages = 1000;

function idAt(timestamp: number): bigint {
  return (BigInt(Math.floor(timestamp)) - SnowflakeUtil.epoch) << 22n;
}

function hasNewer(lastMessageId: string | null | undefined, after: bigint): boolean {
  return BigInt(lastMessageId ?? 0) > after;
}

/** The most recently used chats come first. */
export function findGaps(client: Client, known: KnownChats, now: number): Gap[] {
  const floor = idAt(now - oldestBackfillMs);
  const chats = known.toSorted((a, b) => b.lastMessageAt - a.lastMessageAt);
  const gaps = chats.map(({ address, lastMessageId, lastMessageAt }): Gap => {
    const last = lastMessageId ? BigInt(lastMessageId) : idAt(lastMessageAt);
    return { type: address.type, id: address.thread ?? address.chat, after: last > floor ? last : floor };
  });
  // In a known server, a channel or thread without a session is read from the last moment that Errand was surely up.
  const lastUp = gaps[0]?.after ?? floor;
  const covered = new Set(gaps.filter(({ type }) => type === 'group').map(({ id }) => id));
  const servers = new Set(chats.map(({ address }) => address.server));
  const others = client.channels.cache
    .filter((channel) => !channel.isDMBased() && servers.has(channel.guildId) && !covered.has(channel.id))
    .map(({ id }): Gap => ({ type: 'group', id, after: lastUp }));
  // Discord names each channel's newest message on connecting, so a quiet one costs no request.
  return [...gaps, ...others].filter(({ type, id, after }) => {
    const channel = type === 'group' ? client.channels.cache.get(id) : undefined;
    return !channel || (channel.isTextBased() && hasNewer(channel.lastMessageId, after));
  });
}

export async function openDm(rest: REST, userId: string): Promise<APIDMChannel> {
  return (await rest.post(Routes.userChannels(), { body: { recipient_id: userId } })) as APIDMChannel;
}

/** Pages backwards, so that a gap too large to read whole loses its oldest messages. */
async function readBack(rest: REST, channelId: string, after: bigint, found: APIMessage[]): Promise<APIMessage[]> {
  const before = found.at(-1)?.id;
  const query = new URLSearchParams({ limit: String(pageSize), ...(before && { before }) });
  const page = (await rest.get(Routes.channelMessages(channelId), { query })) as APIMessage[];
  const missed = page.filter(({ id }) => BigInt(id) > after);
  const all = [...found, ...missed];
  return missed.length < pageSize || all.length >= maxMessages ? all : readBack(rest, channelId, after, all);
}

/** Oldest first. */
export async function readGap(rest: REST, { type, id, after }: Gap): Promise<APIMessage[]> {
  const dm = type === 'dm' ? await openDm(rest, id) : undefined;
  if (dm && !hasNewer(dm.last_message_id, after)) return [];
  return (await readBack(rest, dm?.id ?? id, after, [])).reverse();
}
