import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Requester } from '../../util/fair-limit.ts';

/** Work for several people waits in a member's line, so that she gains nothing by joining an owner's turn. */
export function requesterOf({ authority }: Core, people: readonly Person[]): Requester {
  const member = people.find((person) => !authority.isOwner(person));
  return { id: member?.id ?? '', isOwner: people.length > 0 && !member };
}
