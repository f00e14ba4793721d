// A new gateway session replays nothing, so each chat's history is read for what was said, edited and deleted meanwhile.
import { type APIDMChannel, type APIMessage, type Client, type REST, Routes, SnowflakeUtil } from 'discord.js';
import { dayMs } from '../../util/time.ts';
import type { AdapterHost, KnownChat } from '../adapter.ts';
import { findGaps, type Gap } from '../backfill.ts';
import { platform } from './translate.ts';

const pageSize = 100;
const maxMessages = 1000;
/** In a chat that was used this recently, at least this many messages from before the gap are looked at again. */
const recheck = { withinMs: 7 * dayMs, messages: 50 };

/** Newer messages than this one may have been missed. */
function startOf({ since, lastMessageId = '0' }: Gap): bigint {
  const floor = (BigInt(Math.floor(since)) - SnowflakeUtil.epoch) << 22n;
  return BigInt(lastMessageId) > floor ? BigInt(lastMessageId) : floor;
}

const isRecent = ({ lastMessageAt = 0 }: Gap): boolean => Date.now() - lastMessageAt < recheck.withinMs;

/** Discord names a channel's newest message, which tells of new ones but not of edits and deletions. */
function isWorthReading(gap: Gap, newestId: string | null | undefined): boolean {
  return isRecent(gap) || BigInt(newestId ?? 0) > startOf(gap);
}

/** Those of the known chats, and of the other channels and active threads of their servers. */
export function gapsIn({ channels: { cache } }: Client, known: readonly KnownChat[]): Gap[] {
  const servers = new Set(known.map(({ address }) => address.server));
  const others = cache
    .filter((channel) => !channel.isDMBased() && servers.has(channel.guildId))
    .map(({ id }) => ({ platform, type: 'group', chat: id }) as const);
  return findGaps(known, others).filter((gap) => {
    const { type, chat, thread } = gap.address;
    const channel = type === 'group' ? cache.get(thread ?? chat) : undefined;
    return !channel || (channel.isTextBased() && isWorthReading(gap, channel.lastMessageId));
  });
}

export async function openDm(rest: REST, userId: string): Promise<APIDMChannel> {
  return (await rest.post(Routes.userChannels(), { body: { recipient_id: userId } })) as APIDMChannel;
}

interface History {
  /** Oldest first. */
  messages: APIMessage[];
  /** Every message from this id on is among them. */
  from: bigint;
}

/** Pages backwards, so that a gap too large to read whole loses its oldest messages. */
async function readBack(rest: REST, channelId: string, gap: Gap, newer: APIMessage[] = []): Promise<History> {
  const before = newer[0]?.id;
  const query = new URLSearchParams({ limit: String(pageSize), ...(before && { before }) });
  const page = (await rest.get(Routes.channelMessages(channelId), { query })) as APIMessage[];
  const messages = [...page.reverse(), ...newer];
  if (page.length < pageSize) return { messages, from: 0n };
  const older = messages.filter(({ id }) => BigInt(id) <= startOf(gap)).length;
  const isEnough = older >= (isRecent(gap) ? recheck.messages : 1) || messages.length >= maxMessages;
  return isEnough ? { messages, from: BigInt(messages[0]?.id ?? 0) } : readBack(rest, channelId, gap, messages);
}

async function mayReadHistory(client: Client<true>, channelId: string): Promise<boolean> {
  const channel = await client.channels.fetch(channelId);
  return Boolean(channel && !channel.isDMBased() && channel.permissionsFor(client.user)?.has('ReadMessageHistory'));
}

interface Missed {
  /** Oldest first. */
  said: APIMessage[];
  edited: APIMessage[];
  deleted: string[];
}

export async function readGap(client: Client<true>, host: AdapterHost, gap: Gap): Promise<Missed | undefined> {
  const { address, lastMessageAt } = gap;
  const dm = address.type === 'dm' ? await openDm(client.rest, address.chat) : undefined;
  if (dm && !isWorthReading(gap, dm.last_message_id)) return undefined;
  const channelId = dm?.id ?? address.thread ?? address.chat;
  const { messages, from } = await readBack(client.rest, channelId, gap);
  // To a bot that may not read it, a history looks as if everything had been deleted.
  if (messages.length === 0 && !dm && !(await mayReadHistory(client, channelId))) return undefined;
  const start = startOf(gap);
  const said = messages.filter(({ id }) => BigInt(id) > start);
  if (lastMessageAt === undefined) return { said, edited: [], deleted: [] };
  const edited = messages.filter(
    ({ id, edited_timestamp: at }) => BigInt(id) <= start && at && Date.parse(at) >= lastMessageAt,
  );
  const left = new Set(messages.map(({ id }) => id));
  const isDeleted = (id: string): boolean => /^\d+$/.test(id) && BigInt(id) >= from && !left.has(id);
  // An outage of the store must not cost the missed messages, which can wait for it.
  const kept = await host.keptMessages(address).catch(() => []);
  return { said, edited, deleted: kept.filter(isDeleted) };
}
