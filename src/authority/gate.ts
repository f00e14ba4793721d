// Acts on each call's judgement: lets it run, refuses it, or holds it behind a card.
import type { Person } from '../chat.ts';
import type { Actor } from '../session/actor.ts';
import { variable } from '../session/history.ts';
import type { CheckedCall, Gate } from '../session/hooks.ts';
import type { Effect, Scope } from '../session/scope.ts';
import type { OpenCall } from '../session/state.ts';
import { StoreUnavailable } from '../store/database.ts';
import { messageOf } from '../util/errors.ts';
import { approvalText } from './cards/approval-text.ts';
import { type Answer, approveOrDeny, cardId } from './cards/card.ts';
import { type CardServices, type Cards, cardLimit } from './cards/cards.ts';
import { cardTexts } from './cards/texts.ts';
import { grant } from './grants.ts';
import { type Door, type Judgement, judgeCall, type Ruling, type Standing, standingOf } from './judgement.ts';
import { authorityPrompts } from './prompts.ts';
import { authorityTexts } from './texts.ts';

type Services = CardServices & Door & { readonly cards: Cards };
type Asking = Judgement & { ruling: Extract<Ruling, { verdict: 'ask' }> };

/** What a held call remembers. */
interface Held {
  card: string;
  /** The card said that it would run as its askers. */
  escalated: boolean;
}

/** Who approved each open call, for when it is judged again just before it runs. */
const approvers = variable<Record<string, Person>>('authority.approvers');

const refuse = (call: OpenCall, text: string): Effect => ({
  type: 'result',
  call: call.id,
  text,
  isError: true,
  refused: true,
});
const clear = (call: OpenCall, runsAs: Actor): Effect => ({ type: 'cleared', call: call.id, runsAs });

/** Ends a turn that nobody attends, where it would have had to ask. */
export function needsHuman(tool: string): Effect {
  return {
    type: 'ending',
    ending: { outcome: 'failed', reason: authorityTexts.needsHuman(tool) },
  };
}

export function createGate(services: Services): Gate {
  const { authority, cards } = services;

  /** A check that fails to run refuses. */
  async function judgeSafely(scope: Scope, standing: Standing, checked: CheckedCall): Promise<Judgement> {
    try {
      return await judgeCall(services, scope, standing, checked);
    } catch (error) {
      if (error instanceof StoreUnavailable) throw error;
      const ruling = { verdict: 'refuse', reason: authorityPrompts.checkFailed(messageOf(error)) } as const;
      return { ...checked, actor: checked.call.actor, need: { capability: '' }, ruling };
    }
  }

  /** An owner's accounts are one participant, so her approval keeps the account that she asked with. */
  function asApprover({ people }: Actor, approver: Person | undefined): Actor {
    const ownerPresent = people.find((person) => authority.isOwner(person));
    const person = approver && !authority.isOwner(approver) ? approver : (ownerPresent ?? approver);
    return { people: person ? [person] : people };
  }

  async function raiseCard(
    scope: Scope,
    { root }: Standing,
    [first, ...rest]: [Asking, ...Asking[]],
  ): Promise<Effect[]> {
    const { session } = scope;
    const group = [first, ...rest];
    const calls = group.map(({ call }) => call);
    const { approver, escalated = false } = first.ruling;
    const askers = first.actor.people;
    const cautions = new Map(
      group.flatMap(({ caution }) => (caution ? [[caution.text.en, caution.text] as const] : [])),
    );
    const notes = [...cautions.values(), escalated ? cardTexts.runsAsAskers : cardTexts.runsAsApprover];
    const grantable = approver === 'owner' && session.parentId && !first.caution?.alwaysAsk;
    const id = cardId(session, first.call.id);
    const opening = await cards.open(session, {
      id,
      kind: 'approval',
      audience: approver === 'owner' ? { who: 'owner' } : { who: 'capable', needs: group.map(({ need }) => need) },
      askers,
      ...approvalText({ session, root, askers, calls, heading: cardTexts.heading[approver], notes }),
      choices: grantable ? [...approveOrDeny, { id: 'grant', label: cardTexts.grant }] : approveOrDeny,
      mail: calls.map((call) => ({ type: 'resume', call: call.id })),
    });
    const data: Held = { card: id, escalated };
    return [...calls.map((call): Effect => ({ type: 'held', call: call.id, data })), ...opening];
  }

  /** Calls share a card when the same people could approve each of them. */
  function approverKey({ call, caution, need, ruling }: Asking): string {
    if (caution?.alwaysAsk) return call.id;
    return ruling.approver === 'owner' ? `owner ${ruling.escalated}` : `level ${authority.requirementOf(need).rank}`;
  }

  /** Why the call may not run today, on this approval or without any. */
  async function objection({ ruling, need }: Judgement, { root }: Standing, by?: Person): Promise<string | undefined> {
    if (ruling.verdict === 'refuse') return ruling.reason;
    if (!by) return ruling.verdict === 'run' || ruling.granted ? undefined : authorityPrompts.rightsChanged;
    if (authority.isOwner(by)) return undefined;
    const ownerNeeded = ruling.verdict === 'ask' && ruling.approver === 'owner';
    const valid = !ownerNeeded && authority.allows(await authority.rankOf(by, root.address), need);
    return valid ? undefined : authorityPrompts.approverLostRights;
  }

  async function ask(scope: Scope, standing: Standing, asking: readonly Asking[]): Promise<Effect[]> {
    const groups = new Map<string, [Asking, ...Asking[]]>();
    for (const each of asking) {
      const key = approverKey(each);
      if (!groups.get(key)?.push(each)) groups.set(key, [each]);
    }
    let allowance = await cards.allowance(standing.root.id, asking[0]?.actor.people ?? []);
    const effects: Effect[] = [];
    for (const group of groups.values()) {
      if (allowance-- > 0) effects.push(...(await raiseCard(scope, standing, group)));
      else effects.push(...group.map(({ call }) => refuse(call, authorityPrompts.tooManyCards(cardLimit))));
    }
    return effects;
  }

  return {
    async judge(scope, calls) {
      const standing = await standingOf(services, scope.session);
      const effects: Effect[] = [];
      const asking: Asking[] = [];
      for (const checked of calls) {
        const judgement = await judgeSafely(scope, standing, checked);
        const { call, actor, ruling } = judgement;
        if (ruling.verdict === 'refuse') effects.push(refuse(call, ruling.reason));
        else if (ruling.verdict === 'run') effects.push(clear(call, actor));
        else if (call.answerTo) effects.push(refuse(call, authorityPrompts.clientNeedsHuman(call.name)));
        else if (actor.unattended) return [...effects, needsHuman(call.name)];
        else if (ruling.granted) effects.push(clear(call, ruling.escalated ? actor : asApprover(actor, undefined)));
        else asking.push({ ...judgement, ruling });
      }
      return asking.length > 0 ? [...effects, ...(await ask(scope, standing, asking))] : effects;
    },

    async resume(scope, checked, payload) {
      const { call, tool } = checked;
      const { choice, by, text } = payload as Answer;
      if (!by || (choice !== 'approve' && choice !== 'grant'))
        return [refuse(call, authorityPrompts.notApproved(choice, text))];

      // Levels and settings may have changed while the card was open.
      const standing = await standingOf(services, scope.session);
      const judgement = await judgeSafely(scope, standing, checked);
      const reason = await objection(judgement, standing, by);
      if (reason) return [refuse(call, reason)];

      const { ruling, actor } = judgement;
      const escalated = (call.data as Held).escalated || (ruling.verdict === 'ask' && ruling.escalated);
      const runsAs = escalated ? actor : asApprover(actor, by);
      const stillOpen = Object.entries(approvers.get(scope.state) ?? {}).filter(([id]) =>
        scope.state.calls.some((open) => open.id === id),
      );
      return [
        clear(call, runsAs),
        approvers.set({ ...Object.fromEntries(stillOpen), [call.id]: by }),
        ...(choice === 'grant' ? [grant(scope.session.id, tool.name, actor)] : []),
      ];
    },

    async recheck(scope, checked) {
      const standing = await standingOf(services, scope.session);
      const by = approvers.get(scope.state)?.[checked.call.id];
      const reason = await objection(await judgeSafely(scope, standing, checked), standing, by);
      return reason ? [refuse(checked.call, reason)] : [];
    },

    ranksOf: ({ session }, voices) => authority.ranksOfVoices(voices, session.address),

    async cancel(scope, calls) {
      const ids = calls.map((call) => (call.data as Held).card);
      const open = (await cards.ofSession(scope.session.id)).filter((card) => ids.includes(card.id));
      return open.flatMap((card) => cards.close(card, { choice: 'cancelled' }));
    },
  };
}
