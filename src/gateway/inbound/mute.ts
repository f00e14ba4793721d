import type { Core } from '../../core.ts';
import { isHeld } from '../../session/outbox.ts';
import type { Session } from '../../session/records.ts';

/** A chat is muted for as long as its outbox is held. */
export function isMuted({ store }: Core, chat: Session): Promise<boolean> {
  return isHeld(store, chat.address);
}
