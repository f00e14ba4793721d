// What the gate grants a call, and what that makes of its result.
import type { Person } from '../chat.ts';
import type { Actor } from './actor.ts';
import { mergeOrigins, noOrigin, type Origin } from './origin.ts';

/** A kind of call that can be granted ahead, such as `bash(git log *)`. */
export interface Need {
  tool: string;
  pattern?: string;
  /** The pattern is one whole command or name, in which `*` means nothing special. */
  exact?: boolean;
  /** For a tool that starts work: what that work may be granted. */
  needs?: Need[];
}

export interface Permit {
  need: Need;
  giver: Person;
  /** The key of the actor whose work it covers, if the giver takes no part in that work. */
  askers?: string;
}

/** What the gate decided about a call that may run. */
export interface Clearance {
  approver?: Person;
  /** Someone said yes to it, on its own card or by a grant. */
  consented?: boolean;
  /** The needs that were approved with it, for the work that it starts. */
  permits?: Permit[];
  /** Takes the place of the call's origin in the text that the call carries on. */
  origin?: Origin;
  /** Reading the result takes this rank, or being one of the call's participants. */
  resultRank?: number;
  /** Patterns for the only hosts that it may send its address to, redirects included. */
  hosts?: string[];
}

/**
 * A result may repeat its call's arguments, so it has their voices and is as private as they are.
 * Unless its tool says whose words it brings in, the model may also have shaped it. So it may an error, and the
 * answer to an address that it made up.
 */
export function resultOrigin(
  call: { origin: Origin; actor: Actor; clearance?: Clearance },
  result: { origin?: Origin; refused?: boolean; isError?: boolean },
): Origin {
  const { byModel: _, ...copied } = call.origin;
  const ofArguments = result.isError || call.clearance?.hosts ? call.origin : copied;
  const rank = result.refused ? undefined : call.clearance?.resultRank;
  const own = result.origin ?? { voices: [], byModel: true };
  const origin = mergeOrigins([ofArguments, own, privateAt(rank, call.actor)]);
  return rank && !call.clearance?.consented ? { ...origin, unasked: true } : origin;
}

/** What needs no level is not private. */
export function privateAt(rank: number | undefined, { people }: Actor): Origin {
  return rank ? { voices: [], private: { rank, to: people.map(({ id }) => id) } } : noOrigin;
}
