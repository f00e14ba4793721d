// On a job's last day, one press keeps it for good.

import { type Answer, cardId } from '../authority/cards/card.ts';
import type { Core } from '../core.ts';
import { isWelcome } from '../gateway/inbound/access.ts';
import { defineAction, type Handler } from '../session/actions.ts';
import type { Session } from '../session/records.ts';
import type { Scope } from '../session/scope.ts';
import type { Change } from '../store/store.ts';
import type { Text } from '../util/text.ts';
import { endingSoon, getSchedule, isKeepable, type Schedule, updateSchedule } from './records.ts';
import { permissionToMake } from './rights.ts';
import { publicSubjectOf, zonedTime } from './texts.ts';

const texts = {
  endsSoon: (job: Schedule, time: Text): Text => ({
    en: `⏳ The job ${job.id} ends ${time.en}: ${publicSubjectOf(job)}\nKeep it running, with what it was granted, until someone deletes it?`,
    zh: `⏳ 定时任务 ${job.id} 将于 ${time.zh} 结束：${publicSubjectOf(job)}\n要连同它的授权一起保留，直到被删除吗？`,
  }),
  keep: { en: 'Keep it', zh: '保留' },
  letEnd: { en: 'Let it end', zh: '让它结束' },
};

const keepAnswered = defineAction<Partial<Answer> & { id: string }>('schedule.keep');

const keepCardId = (home: Session, id: string): string => cardId(home, `keep ${id}`);

export async function withdrawKeepCard({ cards }: Core, { session }: Scope, id: string): Promise<Change[]> {
  const card = await cards.get(keepCardId(session, id));
  return card ? cards.close(card, { choice: 'cancelled' }) : [];
}

async function offerToKeep(core: Core, { session, now }: Scope, id: string): Promise<Change[]> {
  const { store, authority, cards } = core;
  const job = await getSchedule(store, id);
  if (!job?.endsAt || !isKeepable(job) || job.endsAt <= now) return [];
  const { person } = job;
  if (!(await isWelcome(core, { person, chat: (await core.sessions.get(session.rootId)) ?? session }))) return [];
  // If it took an owner's approval to make the job, it takes one to keep it.
  const mayKeep =
    !person.anonymous && authority.allows(await authority.rankOf(person, session.address), permissionToMake(job));
  const opening = await cards.open(session, {
    id: keepCardId(session, id),
    kind: 'approval',
    audience: mayKeep ? { who: 'these', people: [person.id] } : { who: 'owner' },
    askers: [person],
    text: texts.endsSoon(job, zonedTime(job.endsAt, job.zone)),
    choices: [
      { id: 'approve', label: texts.keep },
      { id: 'deny', label: texts.letEnd },
    ],
    mail: [keepAnswered.mail({ id })],
    lifeMs: job.endsAt - now,
  });
  return [...updateSchedule({ ...job, keepOffered: true }), ...opening];
}

export function keepingHandlers(core: Core): Handler[] {
  return [
    endingSoon.handledBy((scope, id) => offerToKeep(core, scope, id)),
    keepAnswered.handledBy(async (_, { id, choice }) => {
      const job = choice === 'approve' ? await getSchedule(core.store, id) : undefined;
      return job && updateSchedule({ ...job, endsAt: undefined });
    }),
  ];
}
