// Holds the calls that need an approval behind cards, with as few cards as possible.

import type { Origin } from '../session/origin.ts';
import type { Effect, Scope } from '../session/scope.ts';
import type { OpenCall } from '../session/state.ts';
import type { Need } from '../session/tool.ts';
import { allTools } from '../session/toolbox.ts';
import { approvalText, audienceOf } from './cards/approval.ts';
import { cardId } from './cards/card.ts';
import { cardLimit } from './cards/cards.ts';
import { type Asking, type Batch, choicesOf, isEscalated, type Offers, offersOf } from './cards/offers.ts';
import { approvalTexts } from './cards/texts.ts';
import { ownerRank, rankNeeded } from './decide.ts';
import { grantNameOf, spellNeed } from './grants/needs.ts';
import { permissionOf, type Standing } from './judgement.ts';
import { authorityPrompts } from './prompts.ts';
import type { AuthorityServices } from './services.ts';

type Services = Omit<AuthorityServices, 'gate' | 'compact'>;

/** What a held call remembers of its card. */
export interface Held {
  card: string;
  /** The card said that it would run as its askers. */
  escalated: boolean;
  /** Only the first call of a card has any, so that they are granted once. */
  offers?: Offers;
}

export const refuse = (call: OpenCall, text: string, origin?: Origin): Effect => ({
  type: 'result',
  call: call.id,
  text,
  isError: true,
  refused: true,
  origin,
});

/** The lowest rank that may give this need. A host takes the owner, since it opens the sandbox. */
function rankToGive({ authority, features }: Services, need: Need): number {
  const tool = allTools(features).find((each) => grantNameOf(each) === need.tool);
  const requirement = tool && authority.requirementOf(permissionOf(tool));
  if (requirement?.denied) return Infinity;
  return requirement ? rankNeeded(requirement) : ownerRank;
}

/** Gives the reason to refuse a call whose needs are more than anyone who is asked may give. */
export async function excessOf(services: Services, standing: Standing, asking: Asking): Promise<string | undefined> {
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
  const offers = await offersOf(services, scope, batch);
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

export async function ask(
  services: Services,
  scope: Scope,
  standing: Standing,
  asking: readonly Asking[],
): Promise<Effect[]> {
  let allowance = await services.cards.allowance(standing.root.id, asking[0]?.actor.people ?? []);
  const effects: Effect[] = [];
  for (const batch of batchesOf(asking)) {
    if (allowance-- > 0) effects.push(...(await raiseCard(services, scope, standing, batch)));
    else effects.push(...batch.map(({ call }) => refuse(call, authorityPrompts.tooManyCards(cardLimit))));
  }
  return effects;
}
