// Acts on each call's judgement: lets it run, refuses it, or holds it behind a card.
import type { Person } from '../chat.ts';
import { actorKey } from '../session/actor.ts';
import { variable } from '../session/history.ts';
import type { CheckedCall, Gate } from '../session/hooks.ts';
import { saidBy } from '../session/origin.ts';
import type { Effect, Scope } from '../session/scope.ts';
import type { Clearance, Need, Permit } from '../session/tool.ts';
import { StoreUnavailable } from '../store/database.ts';
import { messageOf, UserError } from '../util/errors.ts';
import { ask, excessOf, type Held, refuse } from './asking.ts';
import type { Answer } from './cards/card.ts';
import { type Asking, isEscalated, type Offers } from './cards/offers.ts';
import { rankNeeded } from './decide.ts';
import { insertGrants, recordUse } from './grants/grants.ts';
import { grantNameOf } from './grants/needs.ts';
import { type Access, accountIn, type Judgement, judgeCall, rankFor, type Standing, standingOf } from './judgement.ts';
import { authorityPrompts } from './prompts.ts';
import type { AuthorityServices } from './services.ts';
import { failUnattended } from './unattended.ts';

type Services = Omit<AuthorityServices, 'gate' | 'compact'> & Access;

/** Where release 0.1.0 noted who approved the calls that had yet to run. */
const earlierApprovers = variable<Record<string, Person>>('authority.approvers');

/** A check that fails to run refuses. */
async function judgeSafely(
  services: Services,
  scope: Scope,
  standing: Standing,
  checked: CheckedCall,
): Promise<Judgement> {
  try {
    return await judgeCall(services, scope, standing, checked);
  } catch (error) {
    if (error instanceof StoreUnavailable) throw error;
    const reason = error instanceof UserError ? messageOf(error) : authorityPrompts.checkFailed(messageOf(error));
    const facts = { actor: checked.call.actor, permission: { capability: '' }, intent: {}, needs: [], madeUp: [] };
    return { ...checked, ...facts, ruling: { verdict: 'refuse', reason } };
  }
}

function permitsOf({ actor }: Judgement, needs: readonly Need[], giver: Person, escalated: boolean): Permit[] {
  const askers = escalated ? actorKey({ people: actor.people }) : undefined;
  return needs.map((need) => ({ need, giver, askers }));
}

/** With `by`, the call runs as the person who approved or granted it, unless it was escalated. */
function clear(
  services: Services,
  judgement: Judgement,
  by: Person | undefined,
  escalated: boolean,
  terms: Clearance,
): Effect {
  const { call, tool, actor, permission, intent, needs } = judgement;
  const runsAs = by && !escalated ? { ...actor, people: [by] } : actor;
  const steers = ('nature' in intent ? intent.nature : tool.nature) === 'steers';
  const resultRank = steers || intent.owners ? 0 : rankNeeded(services.authority.requirementOf(permission));
  const permits = by && needs.length > 0 ? permitsOf(judgement, needs, by, escalated) : undefined;
  return {
    type: 'cleared',
    call: call.id,
    runsAs,
    clearance: { ...terms, consented: by && true, permits, resultRank: resultRank || undefined },
  };
}

function letRun(services: Services, { now }: Scope, judgement: Judgement): Effect[] {
  const { call, actor, intent, ruling } = judgement;
  const { grants = [], hosts, escalated = false } = ruling.verdict === 'run' ? ruling : {};
  const giver = grants[0] && (accountIn(services, actor, grants[0].giver) ?? grants[0].giver);
  const use = services.mask([call.name, intent.target?.value].filter(Boolean).join(': '));
  return [
    clear(services, judgement, giver, escalated, { hosts }),
    ...grants.map((grant) => recordUse(grant, use, now)),
  ];
}

/** Why the call may not run today, on this approval or without any. */
async function objection(
  services: Services,
  standing: Standing,
  judgement: Judgement,
  by?: Person,
): Promise<string | undefined> {
  const { ruling, permission } = judgement;
  if (ruling.verdict === 'refuse') return ruling.reason;
  if (!by) return ruling.verdict === 'run' ? undefined : authorityPrompts.rightsChanged;
  const needed = ruling.verdict === 'ask' ? ruling.rank : rankNeeded(services.authority.requirementOf(permission));
  return (await rankFor(services, standing, judgement, by)) >= needed ? undefined : authorityPrompts.approverLostRights;
}

/** Grants what the chosen button offered. */
function grantOffer(scope: Scope, judgement: Judgement, choice: string, by: Person, escalated: boolean): Effect[] {
  const { session } = scope;
  const { call, tool } = judgement;
  // Release 0.1.0 stored no offers, and its one button granted the tool.
  const offers = (call.data as Held).offers ?? { grant: [{ tool: grantNameOf(tool) }] };
  const task = session.parentId ? undefined : call.task;
  const holder = choice === 'always' ? { sessionId: session.rootId } : { sessionId: session.id, task };
  return insertGrants(scope, holder, permitsOf(judgement, offers[choice as keyof Offers] ?? [], by, escalated));
}

export function createGate(services: Services): Gate {
  const { cards } = services;

  return {
    async judge(scope, calls) {
      const standing = await standingOf(services, scope.session);
      const effects: Effect[] = [];
      const asking: Asking[] = [];
      for (const checked of calls) {
        const judgement = await judgeSafely(services, scope, standing, checked);
        const { call, ruling } = judgement;
        if (ruling.verdict === 'run') effects.push(...letRun(services, scope, judgement));
        else if (ruling.verdict === 'refuse') effects.push(refuse(call, ruling.reason));
        else {
          const excess = await excessOf(services, standing, { ...judgement, ruling });
          if (excess) effects.push(refuse(call, excess));
          else asking.push({ ...judgement, ruling });
        }
      }
      const [first, ...rest] = asking;
      if (!first) return effects;
      if (first.actor.unattended)
        return [...effects, ...(await failUnattended(services, scope, standing, [first, ...rest]))];
      return [...effects, ...(await ask(services, scope, standing, asking))];
    },

    async resume(scope, checked, payload) {
      const { call } = checked;
      const { choice, by: answerer, text } = payload as Answer;
      if (!answerer || choice === 'deny') {
        return [
          refuse(call, authorityPrompts.notApproved(choice, text), answerer && text ? saidBy(answerer) : undefined),
        ];
      }

      // Levels and settings may have changed while the card was open.
      const standing = await standingOf(services, scope.session);
      const judgement = await judgeSafely(services, scope, standing, checked);
      const reason = await objection(services, standing, judgement, answerer);
      if (reason) return [refuse(call, reason)];

      const { ruling, actor } = judgement;
      const escalated =
        (call.data as Held).escalated || (ruling.verdict === 'ask' && isEscalated({ ...judgement, ruling }));
      const by = accountIn(services, actor, answerer) ?? answerer;
      // She has read the whole call, so the text that it passes on is hers. It stays as private as it was.
      const origin = { ...saidBy(by), private: call.origin.private };
      return [
        ...grantOffer(scope, judgement, choice, by, escalated),
        clear(services, judgement, by, escalated, { approver: by, origin }),
      ];
    },

    async recheck(scope, checked) {
      const { call } = checked;
      const standing = await standingOf(services, scope.session);
      const by = call.clearance?.approver ?? earlierApprovers.get(scope.state)?.[call.id];
      const reason = await objection(services, standing, await judgeSafely(services, scope, standing, checked), by);
      return reason ? [refuse(call, reason)] : [];
    },

    ranksOf: ({ session }, voices) => services.authority.ranksOfVoices(voices, session.address),

    async cancel(scope, calls) {
      const ids = calls.map((call) => (call.data as Held).card);
      const open = (await cards.ofSession(scope.session.id)).filter((card) => ids.includes(card.id));
      return open.flatMap((card) => cards.close(card, { choice: 'cancelled' }));
    },
  };
}
