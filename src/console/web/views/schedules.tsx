import type { VNode } from 'preact';
import type { ScheduleLine } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say } from '../data/language.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { Section, View } from '../parts/layout.tsx';
import { nameOf, SessionLink, Time } from '../parts/marks.tsx';
import { type Column, LiveTable } from '../parts/table.tsx';
import { Running } from '../sessions/running.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

export const schedulesTexts = {
  title: { en: 'Schedules', zh: '定时任务' },
  about: { en: 'What is set for later, and what is running now.', zh: '安排在以后的事，以及正在运行的工作。' },
  later: { en: 'Reminders, jobs and loops', zh: '提醒、定时任务和循环' },
  none: {
    en: 'Nothing is scheduled. In any chat, try "remind me at 18:00 to call Sam".',
    zh: '还没有安排。可以在任意聊天里说“18:00 提醒我给小王打电话”。',
  },
  confirmDelete: { en: 'Delete this schedule? It will not fire again.', zh: '删除这项安排？它将不再触发。' },
};

const columns: Column<ScheduleLine>[] = [
  {
    title: texts.columns.what,
    look: 'wide',
    cell: ({ kind, text, timing }) => (
      <>
        <p class="prose">{text}</p>
        <p class="small muted">{`${say(vocabulary.scheduleKinds[kind])} · ${say(timing)}`}</p>
      </>
    ),
  },
  { title: texts.columns.next, cell: ({ nextAt }) => nextAt !== undefined && <Time at={nextAt} /> },
  { title: texts.columns.chat, cell: ({ session }) => <SessionLink session={session} /> },
  { title: texts.columns.who, cell: ({ person }) => nameOf(person) },
  {
    cell: ({ id }) => (
      <ActionButton label={texts.delete} path={route`/schedules/${id}/delete`} confirm={schedulesTexts.confirmDelete} />
    ),
  },
];

export function Schedules(): VNode {
  return (
    <View title={schedulesTexts.title} about={schedulesTexts.about}>
      <Section title={schedulesTexts.later}>
        <LiveTable path="/schedules" columns={columns} empty={schedulesTexts.none} />
      </Section>
      <Running />
    </View>
  );
}
