import type { Person } from '../chat.ts';

/** On whose behalf something is done. Levels are never kept here: they are looked up afresh for each call. */
export interface Actor {
  people: readonly Person[];
  /** No person started it, so nobody can be asked. */
  unattended?: boolean;
  /** The standing work, such as a recurring prompt, whose run this is part of. */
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

/** Who work acts as once no person is there: the one who set it up, or else an anonymous member. */
export function soleIdentity({ people: [first, second] }: Actor): Person {
  return first && !second ? first : anonymousMember;
}

export function unattended(actor: Actor): Actor {
  return { ...actor, people: [soleIdentity(actor)], unattended: true };
}
