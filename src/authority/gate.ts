// Acts on each call's judgement: lets it run, refuses it, or holds it behind a card.
import type { Person } from '../chat.ts';
import { actorKey } from '../session/actor.ts';
import { variable } from '../session/history.ts';
import type { CheckedCall, Gate } from '../session/hooks.ts';
import { type Origin, saidBy } from '../session/origin.ts';
import type { Effect, Scope } from '../session/scope.ts';
import type { OpenCall } from '../session/state.ts';
import type { Clearance, Need, Permit } from '../session/tool.ts';
import { allTools } from '../session/toolbox.ts';
import { StoreUnavailable } from '../store/database.ts';
import { messageOf, UserError } from '../util/errors.ts';
import {
  type Asking,
  approvalText,
  audienceOf,
  type Batch,
  choicesOf,
  isEscalated,
  type Offers,
  offersOf,
} from './cards/approval.ts';
import { type Answer, cardId } from './cards/card.ts';
import { cardLimit } from './cards/cards.ts';
import { approvalTexts } from './cards/texts.ts';
import { ownerRank, rankNeeded } from './decide.ts';
import { insertGrants, recordUse } from './grants/grants.ts';
import { grantNameOf, spellNeed } from './grants/needs.ts';
import {
  type Access,
  accountIn,
  type Judgement,
  judgeCall,
  permissionOf,
  rankFor,
  type Standing,
  standingOf,
} from './judgement.ts';
import { authorityPrompts } from './prompts.ts';
import type { AuthorityServices } from './services.ts';
import { failUnattended } from './unattended.ts';

type Services = Omit<AuthorityServices, 'gate' | 'compact'> & Access;

/** What a held call remembers of its card. */
interface Held {
  card: string;
  /** The card said that it would run as its askers. */
  escalated: boolean;
  /** Only the first call of a card has any, so that they are granted once. */
  offers?: Offers;
}

/** Where release 0.1.0 noted who approved the calls that had yet to run. */
const earlierApprovers = variable<Record<string, Person>>('authority.approvers');

const refuse = (call: OpenCall, text: string, origin?: Origin): Effect => ({
  type: 'result',
  call: call.id,
  text,
  isError: true,
  refused: true,
  origin,
});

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

/** The lowest rank that may give this need. A host takes the owner, since it opens the sandbox. */
function rankToGive({ authority, features }: Services, need: Need): number {
  const tool = allTools(features).find((each) => grantNameOf(each) === need.tool);
  const requirement = tool && authority.requirementOf(permissionOf(tool));
  if (requirement?.denied) return Infinity;
  return requirement ? rankNeeded(requirement) : ownerRank;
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

/** Gives the reason to refuse a call whose needs are more than anyone who is asked may give. */
async function excessOf(services: Services, standing: Standing, asking: Asking): Promise<string | undefined> {
  const { actor, needs, ruling } = asking;
  const ranks = await Promise.all(
    actor.people.map((person) => services.authority.rankOf(person, standing.root.address)),
  );
  const highest = ruling.ofOwner ? ownerRank : Math.max(...ranks);
  const excess = needs.filter((need) => rankToGive(services, need) > highest);
  const rest = needs.filter((need) => !excess.includes(need));
  return excess.length > 0 ? authorityPrompts.needsTooMuch(excess.map(spellNeed), rest.map(spellNeed)) : undefined;
}

async function raiseCard(services: Services, scope: Scope, standing: Standing, batch: Batch): Promise<Effect[]> {
  const [first] = batch;
  const offers = await offersOf(services, standing, batch);
  const audience = audienceOf(batch);
  const heading = approvalTexts.heading[audience.who === 'owner' ? 'owner' : 'participant'];
  const id = cardId(scope.session, first.call.id);
  const opening = await services.cards.open(scope.session, {
    id,
    kind: 'approval',
    audience,
    askers: first.actor.people,
    ...(await approvalText(services, scope, standing, batch, { heading, offers })),
    choices: choicesOf(offers),
    mail: batch.map(({ call }) => ({ type: 'resume', call: call.id })),
  });
  const hold = ({ call }: Asking): Effect => {
    const data: Held = { card: id, escalated: isEscalated(first), offers: call === first.call ? offers : {} };
    return { type: 'held', call: call.id, data };
  };
  return [...batch.map(hold), ...opening];
}

/** The calls of one reply share a card, which goes to whoever may approve them all. */
function batchesOf(asking: readonly Asking[]): Batch[] {
  const batches = new Map<string, [Asking, ...Asking[]]>();
  const strictestFirst = asking.toSorted(
    (a, b) => b.ruling.rank - a.ruling.rank || Number(b.ruling.ofOwner) - Number(a.ruling.ofOwner),
  );
  for (const each of strictestFirst) {
    const key = each.caution?.alwaysAsk ? each.call.id : `${isEscalated(each)} ${each.intent.owners ?? ''}`;
    if (!batches.get(key)?.push(each)) batches.set(key, [each]);
  }
  return [...batches.values()];
}

async function ask(services: Services, scope: Scope, standing: Standing, asking: readonly Asking[]): Promise<Effect[]> {
  let allowance = await services.cards.allowance(standing.root.id, asking[0]?.actor.people ?? []);
  const effects: Effect[] = [];
  for (const batch of batchesOf(asking)) {
    if (allowance-- > 0) effects.push(...(await raiseCard(services, scope, standing, batch)));
    else effects.push(...batch.map(({ call }) => refuse(call, authorityPrompts.tooManyCards(cardLimit))));
  }
  return effects;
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
