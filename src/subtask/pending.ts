import type { Core } from '../core.ts';
import type { Scope, Work } from '../session/hooks.ts';
import { type Input, isInput, readInbox } from '../session/inbox.ts';

/** What will give a session more to do. */
export interface Pending {
  work: Work[];
  /** The inputs that will open a turn. */
  unread: Input[];
}

export async function unreadInputs({ store }: Core, { session, now }: Scope): Promise<Input[]> {
  const envelopes = (await readInbox(store, session.id, now)).filter(isInput);
  return envelopes.filter(({ wakeAt }) => wakeAt !== undefined).map(({ mail }) => mail);
}

/** Work is read before mail, because work that ends becomes mail. */
export async function pendingOf(core: Core, scope: Scope): Promise<Pending> {
  const work = await core.sessions.work(scope.session);
  return { work, unread: await unreadInputs(core, scope) };
}
