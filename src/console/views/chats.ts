// The chats that the owner picks from. Groups are few and all come first, so that a crowd of DMs hides none.
import type { Core } from '../../core.ts';
import { selectSessions } from '../../session/records.ts';
import { containing } from '../../store/database.ts';
import { named } from '../lookup.ts';
import type { ChatList } from '../shapes.ts';

const mostChats = 1000;

/** A search reads names and addresses. */
export async function listChats({ sessions }: Core, search: string, onlyGroups: boolean): Promise<ChatList> {
  const chats = await sessions.select(selectSessions`
    WHERE s.chat_key IS NOT NULL AND (s.place IS NOT NULL OR 0 = ${Number(onlyGroups)})
      AND LOWER(s.name || ' ' || s.chat_key) LIKE LOWER(${containing(search)}) ESCAPE '!'
    ORDER BY s.place IS NULL, LOWER(s.name), s.chat_key LIMIT ${mostChats + 1}`);
  const items = chats.slice(0, mostChats).map((chat) => ({ ...named(chat), address: chat.address }));
  return { items, truncated: chats.length > mostChats };
}
