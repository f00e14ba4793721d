import type { VNode } from 'preact';
import type { Spending, Tokens, UsageView } from '../../shapes.ts';
import { showCount, showDay, showShare } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { Disclosure, Empty, Figures, Section, View } from '../parts/layout.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { SessionLink } from '../parts/marks.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { DayChart, type Series } from './day-chart.tsx';

const { usage: words } = texts;

const tokensOf = ({ input, output }: Tokens): number => input + output;
const cachedShare = ({ input, cacheRead }: Pick<Tokens, 'input' | 'cacheRead'>): number => cacheRead / (input || 1);

const tokenSeries: Series[] = [
  { name: words.cached, tone: 'cached', of: ({ cacheRead }) => cacheRead },
  { name: words.written, tone: 'written', of: ({ cacheWrite }) => cacheWrite },
  { name: words.fresh, tone: 'fresh', of: ({ input, cacheRead, cacheWrite }) => input - cacheRead - cacheWrite },
  { name: words.output, tone: 'output', of: ({ output }) => output },
];
const cacheSeries: Series[] = [{ name: words.cached, tone: 'cached', of: cachedShare }];

const spending: Column<Spending>[] = [
  { title: words.calls, look: 'number', cell: ({ calls }) => showCount(calls) },
  { title: words.input, look: 'number', cell: ({ input }) => showCount(input) },
  { title: words.cached, look: 'number', cell: (spent) => showShare(cachedShare(spent)) },
  { title: words.output, look: 'number', cell: ({ output }) => showCount(output) },
];
const modelColumns: Column<UsageView['models'][number]>[] = [
  { title: words.model, look: 'wide', cell: ({ model }) => <code>{model}</code> },
  ...spending,
];
const dayColumns: Column<UsageView['days'][number]>[] = [
  { title: words.day, look: 'wide', cell: ({ day }) => showDay(day) },
  ...spending,
];
const chatColumns: Column<UsageView['chatsToday'][number]>[] = [
  { title: texts.columns.chat, look: 'wide', cell: (chat) => <SessionLink session={chat} /> },
  { title: words.tokens, look: 'number', cell: ({ tokens }) => showCount(tokens) },
];

function Report({ usage: { today, days, models, chatsToday } }: { usage: UsageView }): VNode {
  if (models.length === 0) return <Empty text={words.none} />;
  const total = (part: keyof Spending): number => days.reduce((sum, day) => sum + day[part], 0);
  return (
    <>
      <Figures
        figures={[
          [words.today, showCount(tokensOf(today))],
          [words.period(days.length), showCount(total('input') + total('output'))],
          [words.cacheShare, showShare(cachedShare({ input: total('input'), cacheRead: total('cacheRead') }))],
          [words.calls, showCount(total('calls'))],
        ]}
      />
      <DayChart title={words.byDay} days={days} series={tokenSeries} show={showCount} />
      <DayChart title={words.cacheShare} days={days} series={cacheSeries} show={showShare} top={1} />
      <Disclosure summary={words.asTable}>
        <Table columns={dayColumns} rows={days.toReversed()} keyOf={({ day }) => day} empty={words.none} />
      </Disclosure>
      <Section title={words.byModel}>
        <Table columns={modelColumns} rows={models} keyOf={({ model }) => model} empty={words.none} />
      </Section>
      <Section title={words.byChat}>
        <Table columns={chatColumns} rows={chatsToday} keyOf={({ id }) => id} empty={words.noneToday} />
      </Section>
    </>
  );
}

export function Usage(): VNode {
  return (
    <View title={words.title} about={words.about}>
      <Loaded live={useLive<UsageView>('/usage')}>{(usage) => <Report usage={usage} />}</Loaded>
    </View>
  );
}
