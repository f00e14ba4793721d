import type { Person } from '../chat.ts';

/** The people for whom a turn or a call runs. Their levels are looked up for each call, so a demotion holds at once. */
export interface Actor {
  people: readonly Person[];
  /** Something like a timer or a hook started it, so nobody is there to answer a card. */
  unattended?: boolean;
  /** The cron job, loop, watch or hook that started it, and whose grants it may use. */
  routine?: { sessionId: string; id: string };
}

export function actorKey({ people, unattended, routine }: Actor): string {
  const ids = people.map((person) => person.id).sort();
  return `${unattended ? 'unattended ' : ''}${ids.join(' ')}${routine ? ` ${routine.id}` : ''}`;
}

export function sameActor(a: Actor, b: Actor): boolean {
  return actorKey(a) === actorKey(b);
}

export function takesPart({ id }: Person, actor: Actor | undefined): boolean {
  return actor?.people.some((person) => person.id === id) ?? false;
}

export function together(actors: readonly Actor[]): Actor {
  const people = new Map(actors.flatMap((actor) => actor.people).map((person) => [person.id, person]));
  const { unattended, routine } = actors.find((actor) => actor.unattended) ?? {};
  return { people: [...people.values()], ...(unattended && { unattended }), ...(routine && { routine }) };
}

const anonymousMember: Person = { id: 'nobody:anonymous', name: 'anonymous', anonymous: true };

/**
 * Unattended work runs as one person. If several set it up together, it runs as an anonymous member, so that none of
 * them gains another's rights.
 */
export function soleIdentity({ people: [first, second] }: Actor): Person {
  return first && !second ? first : anonymousMember;
}

export function unattended(actor: Actor): Actor {
  return { ...actor, people: [soleIdentity(actor)], unattended: true };
}
