// `/memory forget me` asks first. The erasure feature handles the answer.
import { type Answer, approveOrDeny, cardId } from '../../authority/cards/card.ts';
import { cardLimit } from '../../authority/cards/cards.ts';
import { showPerson } from '../../authority/cards/lines.ts';
import { isLocal, splitPersonId } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Asker, Handled } from '../../feature.ts';
import { defineAction } from '../../session/actions.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { lines, type Text } from '../../util/text.ts';
import { dayMs, isWithin } from '../../util/time.ts';
import { accountsOf } from '../links/accounts.ts';

const texts = {
  confirm: (who: string): Text => ({
    en: `🧹 Forget ${who}? Nobody else can confirm, and it cannot be undone.`,
    zh: `🧹 忘记 ${who}？只有本人可以确认，且无法撤销。`,
  }),
  whatGoes: {
    en: 'In every chat I will erase your notes, messages, files and timers, my answers to you, and your words wherever I repeated them. You can do this once a day.',
    zh: '我会在所有聊天中删除你的笔记、消息、文件和定时任务，我给你的回复，以及我在别处复述的你的话。每天只能执行一次。',
  },
  alsoLinked: { en: 'That includes your linked accounts.', zh: '你关联的其他账号也包括在内。' },
  anonymous: {
    en: 'I cannot tell who is behind an anonymous message. Send this from your own account.',
    zh: '我无法确认匿名消息是谁发的。请用你自己的账号发送。',
  },
  tooManyCards: {
    en: `This chat has had too many cards. Try again in ${cardLimit.minutes} minutes, or in another chat.`,
    zh: `本聊天的卡片太多了，请 ${cardLimit.minutes} 分钟后再试，或换一个聊天。`,
  },
};

export const forgottenRecently = {
  en: 'I have already forgotten you once in the last 24 hours. Ask again tomorrow. /memory forget mine erases your notes now.',
  zh: '过去 24 小时内我已经忘记过你一次，请明天再试。/memory forget mine 可以立即删除你的笔记。',
};

export const erasuresTable = 'CREATE TABLE errand_erasures (account TEXT PRIMARY KEY, at BIGINT NOT NULL)';

export const noteErasure = (account: string, now: number): Change =>
  sql`INSERT INTO errand_erasures (account, at) VALUES (${account}, ${now}) ON CONFLICT (account) DO UPDATE SET at = excluded.at`;

/** An erasure reads every chat and takes its summary, so only an owner may repeat it within a day. */
export async function wasJustForgotten({ store, clock, authority }: Core, id: string): Promise<boolean> {
  const last = await store.get<{ at: number }>(sql`SELECT at FROM errand_erasures WHERE account = ${id}`);
  return last !== undefined && !authority.isOwner({ id }) && isWithin(dayMs, last.at, clock.now());
}

export const forgetMeAnswered = defineAction<Answer>('memory.forget-me');

/** A link raises no level, so only an owner's own account erases the owner's. */
export async function accountsToForget(core: Core, asker: string): Promise<string[]> {
  const isOwner = (id: string): boolean => core.authority.isOwner({ id });
  return (await accountsOf(core, asker)).filter((id) => isOwner(asker) || !isOwner(id));
}

export async function askToForget(core: Core, { person, chat }: Asker): Promise<Handled> {
  if (person.anonymous) throw new UserError(texts.anonymous);
  if (await wasJustForgotten(core, person.id)) throw new UserError(forgottenRecently);
  if ((await core.cards.allowance(chat.id, [person])) <= 0) throw new UserError(texts.tooManyCards);
  const others = (await accountsToForget(core, person.id)).slice(1);
  const isLinked = others.some((id) => !isLocal(splitPersonId(id).platform));
  const changes = await core.cards.open(chat, {
    id: cardId(chat, randomId()),
    kind: 'approval',
    audience: { who: 'these', people: [person.id] },
    askers: [person],
    text: lines(texts.confirm(showPerson(person)), texts.whatGoes, isLinked && texts.alsoLinked),
    choices: approveOrDeny,
    mail: [forgetMeAnswered.mail({ choice: 'cancelled' })],
  });
  return { changes };
}
