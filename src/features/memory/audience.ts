// Who a note is for. One that was saved in a group is for that group. One that was saved in a DM is for its person,
// in each of her DMs, and reaches a group only as a copy that she shares there by command.
import { type Address, dmOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { mayRead } from '../../session/origin.ts';
import type { Session } from '../../session/records.ts';
import type { Change } from '../../store/store.ts';
import { accountsOf, usableAccountsOf } from '../links/accounts.ts';
import { type KeptNote, noteOrigin, notesChanged, notesOf } from './notes.ts';

/** The account whose DM this is. */
export const accountAt = ({ platform, chat }: Address): string => `${platform}:${chat}`;

export async function dmsOf({ sessions }: Core, accounts: readonly string[]): Promise<Session[]> {
  const chats = await Promise.all(accounts.map((account) => sessions.chatAt(dmOf(account))));
  return chats.filter((chat) => chat !== undefined);
}

/** The notes that follow a person from her other accounts. A private one needs the level of the account that reads. */
async function followingNotes(core: Core, account: string): Promise<KeptNote[]> {
  const chats = await dmsOf(core, (await usableAccountsOf(core, account)).slice(1));
  if (chats.length === 0) return [];
  const reader = { id: account, rank: await core.authority.rankOf({ id: account }, dmOf(account)) };
  const notes = await Promise.all(chats.map(({ id }) => notesOf(core.store, id)));
  return notes.flat().filter((note) => mayRead(noteOrigin(note), reader));
}

/** The notes whose audience this session's chat is, oldest first. */
export async function notesFor(
  core: Core,
  { rootId, address }: Pick<Session, 'rootId' | 'address'>,
): Promise<KeptNote[]> {
  const own = await notesOf(core.store, rootId);
  const following = address.type === 'dm' ? await followingNotes(core, accountAt(address)) : [];
  return following.length > 0 ? [...following, ...own].sort((a, b) => a.at - b.at) : own;
}

/** The ids of the chats that may have been shown this chat's notes. */
export async function readersOf(core: Core, chatId: string): Promise<string[]> {
  const address = (await core.sessions.get(chatId))?.address;
  const others = address?.type === 'dm' ? (await accountsOf(core, accountAt(address))).slice(1) : [];
  return [chatId, ...(await dmsOf(core, others)).map(({ id }) => id)];
}

/** Tells a note's audience that it is new or has changed, except the session whose model knows already. */
export async function announce(core: Core, saved: KeptNote, except?: string): Promise<Change[]> {
  const readers = (await readersOf(core, saved.chatId)).filter((id) => id !== except);
  return readers.flatMap((id) => notesChanged.post(id, { saved: { id: saved.id } }));
}
