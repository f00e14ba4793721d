// Decides which chats a call of `recall` may search, and how far back.
import { addressKey } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { chatsNamed, showChat } from '../../gateway/chat-names.ts';
import { outside, QuotingError } from '../../session/origin.ts';
import type { Session } from '../../session/records.ts';
import type { CallScope } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { accountAt } from './audience.ts';
import { confirmStay, type Stay, staysOf } from './presence.ts';

const prompts = {
  onlyHere: 'Another chat can be searched only from a private chat. Leave out "chat".',
  unknown: 'You cannot search that: it is no group in which I have seen this person.',
  unconfirmed: 'You cannot search that group: I could not confirm that this person is in it now and may read it.',
};

const mostListed = 20;

export interface Reach {
  chat: Session;
  /** Nothing that was said before this time is found. */
  earliest: number;
  /** Nor is a message up to this id in the archive. Platforms tell the time only to the second. */
  afterId: number;
}

/** Only her own groups are matched or listed, so the answer tells nothing of any other chat. */
function noSuchGroup(stays: readonly Stay[]): UserError {
  const names = [...new Set(stays.filter(({ chat }) => chat.name).map(({ chat }) => showChat(chat)))];
  if (names.length === 0) return new UserError(prompts.unknown);
  return new QuotingError([`${prompts.unknown} These are:`, ...names.slice(0, mostListed)].join('\n'), outside('tool'));
}

/** `named` is the call's `chat` argument. */
export async function searchableChats(core: Core, { session }: CallScope, named?: string): Promise<Reach[]> {
  const here = [{ chat: (await core.sessions.get(session.rootId)) ?? session, earliest: 0, afterId: 0 }];
  if (!named || /^(here|this|current)( chat)?$/i.test(named)) return here;
  const stays = session.address.type === 'dm' ? await staysOf(core, accountAt(session.address)) : [];
  const found = await chatsNamed(core, named, [session.rootId, ...stays.map(({ chat }) => chat.id)]);
  const isMeant = ({ chat: { id, address } }: Stay): boolean =>
    found.some((chat) => chat.id === id || addressKey(chat.address) === addressKey({ ...address, thread: undefined }));
  const meant = stays.filter(isMeant);
  if (meant.length === 0 && found.length > 0) return here;
  if (meant.length === 0) throw session.address.type === 'dm' ? noSuchGroup(stays) : new UserError(prompts.onlyHere);

  const reaches = new Map<string, Reach>();
  for (const stay of meant) {
    const confirmed = !reaches.has(stay.chat.id) && (await confirmStay(core, stay));
    if (confirmed) reaches.set(stay.chat.id, { chat: stay.chat, earliest: confirmed.since, afterId: stay.afterId });
  }
  if (reaches.size === 0) throw new UserError(prompts.unconfirmed);
  return [...reaches.values()];
}
