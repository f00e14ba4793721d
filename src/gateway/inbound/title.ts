// A group's session is named after the group, and follows its title until someone names it by hand.

import { placeOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Incoming } from '../../feature.ts';
import { retitleChat, selectSessions } from '../../session/records.ts';
import type { Change } from '../../store/store.ts';
import { oneLine } from '../../util/strings.ts';

export async function followTitle({ sessions }: Core, { chat, message }: Incoming): Promise<Change[]> {
  const { address, chatTitle = '' } = message;
  const title = address.type === 'group' && oneLine(chatTitle);
  if (!title || chat.namedBy === 'hand') return [];
  // An earlier version did not record who chose a name, so one that differs from the title may be someone's choice.
  if (!chat.namedBy) return !chat.name || chat.name === title ? retitleChat(chat.id, title) : [];
  if (chat.name === title) return [];
  // A group's topics bear its title too.
  const namesakes = await sessions.select(selectSessions`
    WHERE s.place = ${placeOf(address) ?? ''} AND s.name = ${chat.name} AND s.id <> ${chat.id}`);
  const topics = namesakes.filter((other) => other.address.chat === address.chat);
  return [chat, ...topics].flatMap(({ id }) => retitleChat(id, title));
}
