// Turns the ids in a request into the sessions and people that the chat commands take.
import { personById } from '../authority/people.ts';
import type { Address, Person } from '../chat.ts';
import type { Core } from '../core.ts';
import type { Asker } from '../feature.ts';
import { newChat, type Session } from '../session/records.ts';
import { sql } from '../store/database.ts';
import type { Store } from '../store/store.ts';
import { UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import type { Text } from '../util/text.ts';
import { owner, places } from './places.ts';
import type { Named } from './shapes.ts';

const texts = {
  notFound: (id: string): Text => ({
    en: `There is no "${id}". It may have ended or been deleted.`,
    zh: `找不到“${id}”，它可能已经结束或被删除了。`,
  }),
};

export class NotFound extends UserError {
  constructor(id: string) {
    super(texts.notFound(oneLine(id)));
  }
}

export async function demandSession({ sessions }: Core, id: string): Promise<Session> {
  const session = await sessions.get(id);
  if (!session) throw new NotFound(id);
  return session;
}

/** The owner, as if she stood in the chat at the root of that session. */
export async function ownerInRootChat(core: Core, sessionId: string): Promise<Asker> {
  const { rootId } = await demandSession(core, sessionId);
  return { person: owner, chat: await demandSession(core, rootId) };
}

/** The owner in her console chat, which need not exist yet. */
export const ownerInConsole: Asker = { person: owner, chat: newChat(places.chat.address, places.chat.title.en, 0) };

export const named = ({ id, name }: Person | Session): Named => ({ id, name });

/** The console's own people have names before they have spoken. */
export async function knownPerson(store: Store, id: string): Promise<Person | undefined> {
  return [owner, ...places.group.speakers].find((person) => person.id === id) ?? personById(store, id);
}

/** The name is empty for a session that is gone. */
export async function sessionNamed({ store }: Core, id: string): Promise<Named> {
  return (await store.get<Named>(sql`SELECT id, name FROM sessions WHERE id = ${id}`)) ?? { id, name: '' };
}

/** The bot may write where no session is, such as to an owner who has never spoken. */
export async function chatNamed({ sessions, store }: Core, address: Address): Promise<Named> {
  const { platform, type, chat } = address;
  const { id, name } = (await sessions.chatAt(address)) ?? newChat(address, '', 0);
  const person = !name && type === 'dm' ? await knownPerson(store, `${platform}:${chat}`) : undefined;
  return { id, name: name || person?.name || chat };
}
