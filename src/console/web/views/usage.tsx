// Tokens by day, model and chat.
import type { VNode } from 'preact';
import type { Text } from '../../../util/text.ts';
import type { Spending, Tokens, UsageView } from '../../shapes.ts';
import { say, showCount, showDay, showShare } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { Disclosure, Empty, Figures, Legend, Loaded, Section, View } from '../parts/layout.tsx';
import { SessionLink } from '../parts/marks.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { pageTexts as texts } from '../texts/page.ts';

export const usageTexts = {
  title: { en: 'Usage', zh: '用量' },
  about: {
    en: 'Tokens over all chats, as the providers reported them.',
    zh: '所有聊天的 token 用量，以服务商的报告为准。',
  },
  none: { en: 'No model has been called lately.', zh: '最近没有调用过模型。' },
  noneToday: { en: 'No model has been called today.', zh: '今天还没有调用过模型。' },
  today: { en: 'Tokens today', zh: '今日 token' },
  period: (days: number): Text => ({ en: `Tokens in ${days} days`, zh: `${days} 天 token` }),
  cacheShare: { en: 'Input from cache', zh: '缓存命中率' },
  byDay: { en: 'Tokens by day', zh: '每日 token' },
  byModel: { en: 'By model', zh: '按模型' },
  byChat: { en: 'Busiest chats today', zh: '今日用量最多的聊天' },
  asTable: { en: 'The days as a table', zh: '以表格查看每日数据' },
  day: { en: 'Day', zh: '日期' },
  model: { en: 'Model', zh: '模型' },
  calls: { en: 'Model calls', zh: '模型调用' },
  tokens: { en: 'Tokens', zh: 'Token' },
  input: { en: 'Input', zh: '输入' },
  cached: { en: 'From cache', zh: '缓存读取' },
  written: { en: 'Into cache', zh: '缓存写入' },
  fresh: { en: 'Other input', zh: '其他输入' },
  output: { en: 'Output', zh: '输出' },
};

type Day = UsageView['days'][number];

interface Series {
  name: Text;
  /** Picks its colour. */
  tone: 'cached' | 'written' | 'fresh' | 'output';
  of(day: Day): number;
}

interface DayChartProps {
  title: Text;
  days: readonly Day[];
  series: readonly Series[];
  show(value: number): string;
  /** The top of the axis. By default, a round number above the tallest column. */
  top?: number;
}

const labelEvery = 7;

function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return Math.max(1, Math.ceil(value / unit)) * unit;
}

function DayChart({ title, days, series, show, top: given }: DayChartProps): VNode {
  const top = given ?? roundUp(Math.max(...days.map((day) => series.reduce((sum, { of }) => sum + of(day), 0))));
  const describe = (day: Day): string =>
    [showDay(day.day), ...series.map(({ name, of }) => `${say(name)}: ${show(of(day))}`)].join('\n');
  return (
    <Section title={title} tools={series.length > 1 && <Legend entries={series} />}>
      <div class="panel day-chart small muted">
        <div class="axis" aria-hidden="true">
          <span>{show(top)}</span>
          <span>{show(top / 2)}</span>
          <span>{show(0)}</span>
        </div>
        <div class="columns">
          {days.map((day, index) => (
            <div key={day.day} role="img" aria-label={describe(day)} title={describe(day)}>
              {series.map(({ tone, of }) => (
                <span key={tone} data-tone={tone} style={{ height: `${(100 * of(day)) / top}%` }} />
              ))}
              {(days.length - 1 - index) % labelEvery === 0 && <small>{showDay(day.day)}</small>}
            </div>
          ))}
        </div>
      </div>
    </Section>
  );
}

const tokensOf = ({ input, output }: Tokens): number => input + output;
const cachedShare = ({ input, cacheRead }: Pick<Tokens, 'input' | 'cacheRead'>): number => cacheRead / (input || 1);

const tokenSeries: Series[] = [
  { name: usageTexts.cached, tone: 'cached', of: ({ cacheRead }) => cacheRead },
  { name: usageTexts.written, tone: 'written', of: ({ cacheWrite }) => cacheWrite },
  { name: usageTexts.fresh, tone: 'fresh', of: ({ input, cacheRead, cacheWrite }) => input - cacheRead - cacheWrite },
  { name: usageTexts.output, tone: 'output', of: ({ output }) => output },
];
const cacheSeries: Series[] = [{ name: usageTexts.cached, tone: 'cached', of: cachedShare }];

const spending: Column<Spending>[] = [
  { title: usageTexts.calls, look: 'number', cell: ({ calls }) => showCount(calls) },
  { title: usageTexts.input, look: 'number', cell: ({ input }) => showCount(input) },
  { title: usageTexts.cached, look: 'number', cell: (spent) => showShare(cachedShare(spent)) },
  { title: usageTexts.output, look: 'number', cell: ({ output }) => showCount(output) },
];
const modelColumns: Column<UsageView['models'][number]>[] = [
  { title: usageTexts.model, look: 'wide', cell: ({ model }) => <code>{model}</code> },
  ...spending,
];
const dayColumns: Column<UsageView['days'][number]>[] = [
  { title: usageTexts.day, look: 'wide', cell: ({ day }) => showDay(day) },
  ...spending,
];
const chatColumns: Column<UsageView['chatsToday'][number]>[] = [
  { title: texts.columns.chat, look: 'wide', cell: (chat) => <SessionLink session={chat} /> },
  { title: usageTexts.tokens, look: 'number', cell: ({ tokens }) => showCount(tokens) },
];

function Report({ usage: { today, days, models, chatsToday } }: { usage: UsageView }): VNode {
  if (models.length === 0) return <Empty text={usageTexts.none} />;
  const total = (part: keyof Spending): number => days.reduce((sum, day) => sum + day[part], 0);
  return (
    <>
      <Figures
        figures={[
          [usageTexts.today, showCount(tokensOf(today))],
          [usageTexts.period(days.length), showCount(total('input') + total('output'))],
          [usageTexts.cacheShare, showShare(cachedShare({ input: total('input'), cacheRead: total('cacheRead') }))],
          [usageTexts.calls, showCount(total('calls'))],
        ]}
      />
      <DayChart title={usageTexts.byDay} days={days} series={tokenSeries} show={showCount} />
      <DayChart title={usageTexts.cacheShare} days={days} series={cacheSeries} show={showShare} top={1} />
      <Disclosure summary={usageTexts.asTable}>
        <Table columns={dayColumns} rows={days.toReversed()} empty={usageTexts.none} />
      </Disclosure>
      <Section title={usageTexts.byModel}>
        <Table columns={modelColumns} rows={models} empty={usageTexts.none} />
      </Section>
      <Section title={usageTexts.byChat}>
        <Table columns={chatColumns} rows={chatsToday} empty={usageTexts.noneToday} />
      </Section>
    </>
  );
}

export function Usage(): VNode {
  return (
    <View title={usageTexts.title} about={usageTexts.about}>
      <Loaded live={useLive<UsageView>('/usage')}>{(usage) => <Report usage={usage} />}</Loaded>
    </View>
  );
}
