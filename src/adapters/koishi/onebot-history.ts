// Reads QQ's histories, through actions that NapCat, LLOneBot and Lagrange add to the standard.
import type { Address } from '../../chat.ts';
import { minuteMs } from '../../util/time.ts';
import type { Gap } from '../backfill.ts';
import type { Bot } from './dialect.ts';
import { untracked } from './plugins.ts';

interface Past {
  message_id: number;
  /** In seconds. */
  time: number;
  user_id?: number;
  sender?: { user_id?: number };
  message: string | unknown[];
}

/** Each implementation pages in its own way, but all give the newest messages. So more are asked for each time. */
const counts = [20, 100, 500];
const mostContacts = 50;
const chatTypes: Record<number, Address['type']> = { 1: 'dm', 2: 'group', 100: 'dm' };

/** An id can come round again, but not within minutes. */
const isLast = ({ message_id, time }: Past, { since, lastMessageId }: Gap): boolean =>
  String(message_id) === lastMessageId && Math.abs(time * 1000 - since) < 5 * minuteMs;

/** Where the gap begins in a history. If the ids have changed, the last message is known only by its second. */
function startOf(history: readonly Past[], gap: Gap): number {
  const isOld = ({ time }: Past): boolean => (gap.lastMessageId ? time * 1000 <= gap.since : time * 1000 < gap.since);
  return history.findIndex((past) => isLast(past, gap)) + 1 || history.findLastIndex(isOld) + 1;
}

/** Oldest first. If a longer history is refused, the shorter one serves. */
async function readHistory(bot: Bot, gap: Gap): Promise<Past[]> {
  const { type, chat } = gap.address;
  const [action, field] = type === 'dm' ? ['get_friend_msg_history', 'user_id'] : ['get_group_msg_history', 'group_id'];
  let history: Past[] = [];
  for (const count of counts) {
    const asked = untracked(bot).internal._get(action, { [field]: Number(chat), count });
    const messages: Past[] = (await (history.length > 0 ? asked.catch(() => undefined) : asked))?.messages ?? [];
    if (messages.length <= history.length) break;
    history = messages.toSorted((a, b) => a.time - b.time);
    if (history.some((past) => isLast(past, gap) || past.time * 1000 < gap.since)) break;
  }
  return history;
}

/** The events that a chat would have sent during the gap, in order. */
export async function missedEvents(bot: Bot, gap: Gap): Promise<Record<string, unknown>[]> {
  const { type, chat } = gap.address;
  const history = await readHistory(bot, gap);
  const start = startOf(history, gap);
  const where = type === 'dm' ? { message_type: 'private' } : { message_type: 'group', group_id: Number(chat) };
  return history.flatMap((past, index) => {
    const user_id = past.sender?.user_id ?? past.user_id;
    if (String(user_id) === bot.selfId || (type === 'dm' && String(user_id) !== chat)) return [];
    const event = { ...past, ...where, user_id, self_id: Number(bot.selfId) };
    if (past.message.length > 0) return index < start ? [] : { ...event, post_type: 'message' };
    // NapCat keeps a recalled message in the history, with nothing in it.
    const notice_type = type === 'dm' ? 'friend_recall' : 'group_recall';
    return index < start ? { ...event, post_type: 'notice', notice_type } : [];
  });
}

/** Only NapCat lists them. */
export async function activeChats(bot: Bot, since: number): Promise<Address[]> {
  type Contact = { peerUin: string; chatType: number; msgTime: string };
  const contacts: Contact[] = await untracked(bot).internal._get('get_recent_contact', { count: mostContacts });
  return contacts.flatMap(({ peerUin: chat, chatType, msgTime }) => {
    const type = chatTypes[chatType];
    return type && Number(msgTime) * 1000 >= since ? { platform: 'onebot', type, chat: String(chat) } : [];
  });
}
