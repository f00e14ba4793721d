// The whole policy. Everything else in this folder gathers its inputs or acts on its answer.
import type { Risk } from '../config/config.ts';

/** A rank is a level from -1 (banned) to 2 (admin), or this. */
export const ownerRank = 3;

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

export type Escalation = 'off' | 'trusted' | 'everyone';

interface Situation {
  requirement: Requirement;
  /** One for each participant. */
  ranks: readonly number[];
  /** The owner has said that she need not confirm this when only owners take part. */
  preapproved: boolean;
  escalate: Escalation;
}

export type Decision =
  | { verdict: 'run' }
  | { verdict: 'ask'; approver: 'participant' | 'owner'; escalated?: boolean }
  | { verdict: 'refuse'; because: 'denied' | 'no-owner' | 'nobody-may' };

const lowestEscalating: Readonly<Record<Escalation, number>> = { off: Infinity, trusted: 1, everyone: 0 };

export function decide({ requirement, ranks, preapproved, escalate }: Situation): Decision {
  if (requirement.denied) return { verdict: 'refuse', because: 'denied' };

  const needed = requirement.confirm ? ownerRank : requirement.rank;
  const able = ranks.filter((rank) => rank >= needed).length;

  if (able === 0) {
    if (ranks.some((rank) => rank >= lowestEscalating[escalate]))
      return { verdict: 'ask', approver: 'owner', escalated: true };
    return { verdict: 'refuse', because: requirement.confirm ? 'no-owner' : 'nobody-may' };
  }
  if (able === ranks.length && (preapproved || !requirement.confirm)) return { verdict: 'run' };
  return { verdict: 'ask', approver: requirement.confirm ? 'owner' : 'participant' };
}
