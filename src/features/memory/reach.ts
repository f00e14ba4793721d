// Decides which chats a call of `recall` may search, and how far back.
import type { Core } from '../../core.ts';
import type { Session } from '../../session/records.ts';
import type { CallScope } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';

export interface Reach {
  chat: Session;
  /** Nothing that was said before this time is found. */
  earliest: number;
}

/** `named` is the call's `chat` argument. */
export async function searchableChats({ sessions }: Core, { session }: CallScope, named?: string): Promise<Reach[]> {
  if (named) throw new UserError('Only this chat can be searched from here. Leave out "chat".');
  return [{ chat: (await sessions.get(session.rootId)) ?? session, earliest: 0 }];
}
