// Work that nobody attends cannot wait for a card. It is told beforehand what it may use, and fails where it would
// have had to ask. A cron job's creator is then offered the missing grant.

import { defineAction, type Handler } from '../session/actions.ts';
import { type Actor, unattended } from '../session/actor.ts';
import { contextOrigin } from '../session/context.ts';
import { notice } from '../session/frame.ts';
import { type Input, readInbox } from '../session/inbox.ts';
import { noOrigin } from '../session/origin.ts';
import type { Session } from '../session/records.ts';
import type { Effect, Scope } from '../session/scope.ts';
import type { Need, Permit } from '../session/tool.ts';
import { accessTo, allTools } from '../session/toolbox.ts';
import type { Text } from '../util/text.ts';
import { dayMs } from '../util/time.ts';
import { approvalText, audienceOf } from './cards/approval.ts';
import { type Answer, type Audience, type Card, cardId } from './cards/card.ts';
import { type Batch, isEscalated, needsOf } from './cards/offers.ts';
import { cardTexts } from './cards/texts.ts';
import { distinctNeeds, spellNeed } from './grants/needs.ts';
import { grantsFor, isGrantable, permissionOf, rule, type Standing, standingOf } from './judgement.ts';
import { authorityPrompts } from './prompts.ts';
import type { AuthorityServices } from './services.ts';
import { unattendedSession } from './settings.ts';

type Services = Omit<AuthorityServices, 'gate' | 'compact'>;

/** Without `permits`, the card was denied or has expired. */
export interface OfferOutcome {
  job: string;
  permits?: Permit[];
}

/** The feature that owns cron jobs handles it: if the job is still there, it grants the permits and runs it again. */
export const offerClosed = defineAction<OfferOutcome>('job.offerClosed');

/** The job with this id has gone, or is no longer what the card was raised for. */
export const withdrawOffer = defineAction<string>('job.withdrawOffer');

const offerId = (home: Session, job: string): string => cardId(home, `job ${job}`);

const offerAnswered = defineAction<Partial<Answer> & { job: string; needs: Need[]; askers?: string }>('job.grant');

/** Whether the job has an open card, or an answer to one that has not been acted on yet. */
export async function hasOffer({ cards, store }: Services, { session, now }: Scope, job: string): Promise<boolean> {
  if (await cards.get(offerId(session, job))) return true;
  return (await readInbox(store, session.id, now)).some(
    ({ mail }) =>
      mail.type === 'action' &&
      [offerAnswered.name, offerClosed.name].includes(mail.handler) &&
      (mail.payload as OfferOutcome).job === job,
  );
}

/** A job often fails while its creator sleeps, so this card outlasts the usual ones. */
const offerLifeMs = 7 * dayMs;

const texts = {
  heading: { en: '🔐 A scheduled job stopped, because it may not do this', zh: '🔐 定时任务因无权执行以下操作而停止' },
  button: { en: 'Allow and run again', zh: '允许并重新运行' },
  failed: (tool: string, isOffered: boolean): Text => ({
    en: `needs_human: ${tool} needs a person's answer, and nobody attends this work. ${isOffered ? 'Its creator has a card that allows it and runs the job again.' : 'Start it with that among its needs, or choose Always allow on such a card in this chat.'}`,
    zh: `needs_human：${tool} 需要有人回应，而这项工作无人值守。${isOffered ? '创建者已收到卡片，可以授权并重新运行。' : '请在启动时把它写进 needs，或在本聊天的同类卡片上选择“始终允许”。'}`,
  }),
};

export function needsHuman(tool: string, isOffered = false): Effect {
  return { type: 'ending', ending: { outcome: 'failed', reason: texts.failed(tool, isOffered) } };
}

/** What unattended work lacks, and the card that offers it to a cron job. */
interface Want {
  name: string;
  needs: Need[];
  audience: Audience;
  /** Whoever answers takes no part in the job. */
  escalated: boolean;
  describe(heading: Text): Promise<Pick<Card, 'text' | 'attachment'>>;
}

export async function failForWantOf(
  services: Pick<Services, 'sessions' | 'cards'>,
  { routine: job, people }: Actor,
  { name, needs, audience, escalated, describe }: Want,
): Promise<Effect[]> {
  const home = job && (await services.sessions.get(job.sessionId));
  if (!job || !home) return [needsHuman(name)];

  const id = offerId(home, job.id);
  const failure = needsHuman(name, true);
  if (await services.cards.get(id)) return [failure];
  const opening = await services.cards.open(home, {
    id,
    kind: 'approval',
    audience: audience.who === 'capable' ? { ...audience, privately: true } : audience,
    askers: people,
    ...(await describe(texts.heading)),
    choices: [
      { id: 'approve', label: texts.button },
      { id: 'deny', label: cardTexts.choices.deny },
    ],
    mail: [offerAnswered.mail({ job: job.id, needs, askers: escalated ? people[0]?.id : undefined })],
    lifeMs: offerLifeMs,
  });
  return [failure, ...opening];
}

export async function failUnattended(
  services: Services,
  scope: Scope,
  standing: Standing,
  batch: Batch,
): Promise<Effect[]> {
  const [first] = batch;
  // A client's call belongs to no turn, so only that call fails.
  if (first.call.answerTo)
    return batch.map(({ call }) => ({
      type: 'result',
      call: call.id,
      text: authorityPrompts.clientNeedsHuman(call.name),
      isError: true,
      refused: true,
    }));
  if (!batch.every((each) => isGrantable(each, each.ruling))) return [needsHuman(first.call.name)];
  const needs = distinctNeeds(batch.flatMap((each) => needsOf(each, 'call')));
  return failForWantOf(services, first.actor, {
    name: first.call.name,
    needs,
    audience: audienceOf(batch),
    escalated: isEscalated(first),
    describe: (heading) => approvalText(services, scope, standing, batch, { heading, granted: needs }),
  });
}

export function offerHandlers({ cards }: Pick<Services, 'cards'>): Handler[] {
  return [
    offerAnswered.handledBy(({ session }, { choice, by, job, needs, askers }) => {
      const permits = choice === 'approve' && by ? needs.map((need) => ({ need, giver: by, askers })) : undefined;
      return offerClosed.post(session.id, { job, permits });
    }),
    withdrawOffer.handledBy(async ({ session }, job) => {
      const card = await cards.get(offerId(session, job));
      return card && cards.close(card, { choice: 'cancelled' });
    }),
  ];
}

/** Tells a turn that nobody attends what it may use, since one call that needs a card would end it. */
export async function briefUnattended(
  services: Services,
  scope: Scope,
  inputs: readonly Input[],
): Promise<Effect[] | undefined> {
  const { state, settings, session } = scope;
  const asked = inputs.find((input) => input.actor)?.actor;
  if (!asked || state.turn?.inputs.length || !(asked.unattended || settings.get(unattendedSession))) return undefined;

  const actor: Actor = unattended(asked);
  const standing = await standingOf(services, session);
  const voices = [...contextOrigin(state).voices, ...inputs.flatMap(({ origin }) => origin?.voices ?? [])];
  const usable: string[] = [];
  for (const tool of allTools(services.features)) {
    if (tool.name === 'ask_user' || accessTo(services.features, scope, tool) === 'withdrawn') continue;
    const ruling = await rule(
      services,
      standing,
      { tool, actor, permission: permissionOf(tool), intent: {} },
      { voices },
    );
    if (ruling.verdict === 'run') usable.push(tool.name);
  }
  const granted = (await grantsFor(services, standing, { actor })).map(({ need }) => spellNeed(need));
  const tools = [...new Set([...granted, ...usable])].join(', ') || 'no tools';
  const text = `Nobody attends the next turn: it cannot ask a question or get an approval, and trying ends it. It may use: ${tools}.`;
  return [{ type: 'note', text: notice('unattended', text), origin: noOrigin }];
}
