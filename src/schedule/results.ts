// Posts what a schedule has to say, in its own chat or in the one that it was told to use.

import { type Answer, approveOrDeny, cardId } from '../authority/cards/card.ts';
import { indented } from '../authority/cards/lines.ts';
import type { OutgoingMessage } from '../chat.ts';
import type { Core } from '../core.ts';
import { showChat } from '../gateway/chat-names.ts';
import { isWelcome } from '../gateway/inbound/access.ts';
import { defineAction, type Handler } from '../session/actions.ts';
import { mayRead, type Origin } from '../session/origin.ts';
import { send } from '../session/outbox.ts';
import type { Session } from '../session/records.ts';
import type { Scope } from '../session/scope.ts';
import { languageFor } from '../session/settings.ts';
import type { Change } from '../store/store.ts';
import { randomId } from '../util/ids.ts';
import { lines, type Text } from '../util/text.ts';
import { dayMs } from '../util/time.ts';
import type { Schedule } from './records.ts';

export type Home = Pick<Scope, 'session' | 'settings'>;

const longestInCard = 1200;

const texts = {
  notSent: (id: string, chat: string): Text => ({
    en: `⚠️ ${id} can no longer post in ${chat}, so its result is here.`,
    zh: `⚠️ ${id} 已无法发到 ${chat}，结果改发在这里。`,
  }),
  maySend: (id: string, chat: string): Text => ({
    en: `🔐 May ${id} post this in ${chat}? It was written from private results, together with words of someone who may not read them.`,
    zh: `🔐 允许 ${id} 把以下内容发到 ${chat} 吗？它写自私密结果，而上下文里还有无权查看这些结果的人的话。`,
  }),
  inFile: { en: 'The text is in the attached file.', zh: '内容见附件。' },
};

const postAnswered = defineAction<Partial<Answer> & { to: string; message: OutgoingMessage }>('schedule.post');

/** It is written for the schedule's creator, who is mentioned in a warning because she is not watching. */
export function tellChat({ session, settings }: Home, { person }: Schedule, text: Text, isWarning = false): Change[] {
  const mention = isWarning && !person.anonymous ? person : undefined;
  return send(session.address, { text: text[languageFor(settings, person)], mention });
}

async function couldLeak({ authority }: Core, { address }: Session, origin: Origin): Promise<boolean> {
  const ranks = await authority.ranksOfVoices(origin.voices, address);
  return origin.voices.some((id, nth) => !mayRead(origin, { id, rank: ranks[nth] ?? -1 }));
}

/** `origin` is given for a message that a model wrote. */
export async function postResult(
  core: Core,
  home: Home,
  schedule: Schedule,
  message: OutgoingMessage,
  origin?: Origin,
): Promise<Change[]> {
  const { session } = home;
  const { id, to, person } = schedule;
  if (!to) return send(session.address, message);
  const chat = await core.sessions.get(to.id);
  if (!chat || !core.authority.isOwner(person) || !(await isWelcome(core, { person, chat })))
    return [...tellChat(home, schedule, texts.notSent(id, to.name)), ...send(session.address, message)];
  if (!origin || !(await couldLeak(core, session, origin))) return send(chat.address, message);

  const isLong = message.text.length > longestInCard;
  return core.cards.open(session, {
    id: cardId(session, randomId()),
    kind: 'approval',
    audience: { who: 'owner' },
    askers: [person],
    text: lines(texts.maySend(id, showChat(chat)), '', isLong ? texts.inFile : indented(message.text)),
    attachment: isLong ? message.text : undefined,
    choices: approveOrDeny,
    mail: [postAnswered.mail({ to: to.id, message })],
    lifeMs: dayMs,
  });
}

export function postHandler({ sessions }: Core): Handler {
  return postAnswered.handledBy(async (_, { choice, to, message }) => {
    const chat = choice === 'approve' ? await sessions.get(to) : undefined;
    return chat && send(chat.address, message);
  });
}
