// The whole policy, as one pure function. The rest of this folder gathers its inputs or acts on its answer.
import type { Risk } from '../config/config.ts';

/** A rank is a level from -1 (banned) to 2 (admin), or this. */
export const ownerRank = 3;

/** The rank of a voice from outside, or of a banned person's. It may do what a member may, and may read nothing. */
export const outsideRank = -1;

export interface Requirement {
  rank: number;
  /** The owner must also confirm each call. */
  confirm: boolean;
  /** Nobody may, owners included. */
  denied?: boolean;
}

export const requirementOfRisk: Readonly<Record<Risk, Requirement>> = {
  safe: { rank: 0, confirm: false },
  sensitive: { rank: 1, confirm: false },
  restricted: { rank: 2, confirm: false },
  dangerous: { rank: 2, confirm: true },
  owner: { rank: ownerRank, confirm: false },
};

const riskOfLevel: readonly Risk[] = ['safe', 'sensitive', 'restricted'];

/** The risk that takes this rank, and no confirmation. */
export const riskOfRank = (rank: number): Risk => riskOfLevel[Math.max(rank, 0)] ?? 'owner';

/** The lowest rank that can do it, or approve it, alone. */
export const rankNeeded = ({ rank, confirm }: Requirement): number => (confirm ? ownerRank : rank);

export type Escalation = 'off' | 'trusted' | 'everyone';

export interface Situation {
  requirement: Requirement;
  /** The rank of each person whom the call is for. */
  participants: readonly number[];
  /** The rank of each voice in the context from which the model made the call. */
  voices?: readonly number[];
  /** Without one, the call has an effect. */
  nature?: 'reads' | 'steers';
  /** Other people see what is said in the chat at the root. */
  inGroup?: boolean;
  /** Set if the call sends data to an address that the model made up: the rank that may read all of the context. */
  outflow?: number;
  /** `listed` waives the owner's confirmation when only owners are involved. `auto` also waives the voices. */
  waiver?: 'listed' | 'auto';
  escalate?: Escalation;
}

/** Why somebody has to be asked. */
export type Cause = 'escalation' | 'confirmation' | 'participants' | 'voices' | 'outflow';

export type Decision =
  | { verdict: 'run' }
  /** Anyone of `rank` can approve. The question goes to the owner alone if `ofOwner`, and else to the chat. */
  | { verdict: 'ask'; causes: Cause[]; rank: number; ofOwner: boolean }
  | { verdict: 'refuse'; because: 'denied' | 'no-owner' | 'nobody-may' };

const lowestEscalating: Readonly<Record<Escalation, number>> = { off: Infinity, trusted: 1, everyone: 0 };

/** Someone of a lower rank who asks alone is refused. */
export const lowestUnrefused = (requirement: Requirement, escalate: Escalation): number =>
  requirement.denied ? Infinity : Math.min(rankNeeded(requirement), lowestEscalating[escalate]);

export function decide(situation: Situation): Decision {
  const { requirement, participants, nature, inGroup, outflow, waiver, escalate = 'off' } = situation;
  if (requirement.denied) return { verdict: 'refuse', because: 'denied' };

  const needed = rankNeeded(requirement);
  const may = (rank: number): boolean => rank >= needed;
  if (!participants.some(may)) {
    if (participants.some((rank) => rank >= lowestUnrefused(requirement, escalate)))
      return { verdict: 'ask', causes: ['escalation'], rank: ownerRank, ofOwner: true };
    return { verdict: 'refuse', because: requirement.confirm ? 'no-owner' : 'nobody-may' };
  }

  const voices = waiver === 'auto' ? [] : (situation.voices ?? []);
  // Work that a call starts carries the voices on, and what is read in a DM is shown to nobody else.
  const voicesCount = nature !== 'steers' && (nature !== 'reads' || inGroup);
  const leaks = outflow !== undefined && voices.some((rank) => rank < outflow);

  const causes: Cause[] = [];
  if (requirement.confirm && !waiver) causes.push('confirmation');
  if (!participants.every(may)) causes.push('participants');
  if (voicesCount && !voices.every((rank) => may(Math.max(rank, 0)))) causes.push('voices');
  if (leaks) causes.push('outflow');
  if (causes.length === 0) return { verdict: 'run' };

  const rank = leaks ? Math.max(needed, outflow) : needed;
  return { verdict: 'ask', causes, rank, ofOwner: requirement.confirm || participants.every((each) => each < rank) };
}
