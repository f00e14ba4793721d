// The history actions, which are outside the standard. Only what NapCat, LLOneBot and Lagrange all read is accepted.
import type { Room } from './platform.ts';

export interface Stored {
  time: number;
  message_id: number;
  sender: { user_id: number };
  message: object[];
}

type Params = Record<string, unknown>;

export function createHistory(selfId: number, must: (condition: unknown, rule: string) => void) {
  const chats = new Map<string, { room: Room; messages: Stored[] }>();
  /** How many messages each request for a history asked for. */
  const asked: number[] = [];

  const asEvent = (stored: Stored) => ({
    self_id: selfId,
    user_id: stored.sender.user_id,
    post_type: stored.sender.user_id === selfId ? 'message_sent' : 'message',
    ...stored,
    group_name: undefined,
  });

  function newest(type: Room['type'], field: string, { [field]: id, count = 20, ...others }: Params) {
    must(Number.isInteger(id) && Number.isInteger(count), `${field} and count must be numbers`);
    must(Object.keys(others).length === 0, `Implementations differ on ${Object.keys(others)}`);
    asked.push(Number(count));
    const messages = chats.get(`${type}:${id}`)?.messages.slice(-Number(count));
    if (!messages) throw Object.assign(new Error('消息undefined不存在'), { retcode: 1200 });
    return { messages: messages.map(asEvent) };
  }

  return {
    asked,
    add(room: Room, stored: Stored) {
      const key = `${room.type}:${room.id}`;
      if (!chats.has(key)) chats.set(key, { room, messages: [] });
      chats.get(key).messages.push(stored);
    },
    actions: {
      get_group_msg_history: (params: Params) => newest('group', 'group_id', params),
      get_friend_msg_history: (params: Params) => newest('dm', 'user_id', params),
      get_recent_contact: ({ count = 10 }: Params) =>
        [...chats.values()]
          .map(({ room, messages }) => ({
            peerUin: room.id,
            chatType: room.type === 'dm' ? 1 : 2,
            msgTime: String(messages.at(-1).time),
            lastestMsg: asEvent(messages.at(-1)),
          }))
          .sort((a, b) => Number(b.msgTime) - Number(a.msgTime))
          .slice(0, Number(count)),
    },
  };
}
