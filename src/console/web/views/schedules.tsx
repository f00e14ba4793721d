import type { VNode } from 'preact';
import type { Page, ScheduleLine } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say } from '../data/language.ts';
import { useLivePages } from '../data/live.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { Section, View } from '../parts/layout.tsx';
import { Loaded, ShowMore } from '../parts/loaded.tsx';
import { nameOf, SessionLink, Time } from '../parts/marks.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { Running } from '../sessions/running.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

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
      <ActionButton
        label={texts.delete}
        path={route`/schedules/${id}/delete`}
        confirm={texts.schedules.confirmDelete}
      />
    ),
  },
];

export function Schedules(): VNode {
  const live = useLivePages<Page<ScheduleLine>>('/schedules');
  return (
    <View title={texts.schedules.title} about={texts.schedules.about}>
      <Section title={texts.schedules.later}>
        <Loaded live={live}>
          {({ items }) => <Table columns={columns} rows={items} keyOf={({ id }) => id} empty={texts.schedules.none} />}
        </Loaded>
        <ShowMore live={live} />
      </Section>
      <Running />
    </View>
  );
}
