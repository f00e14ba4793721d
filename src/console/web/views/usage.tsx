// Tokens and cost by day, model, chat, person and job.
import type { VNode } from 'preact';
import { figure } from '../../../util/figure.ts';
import { costText, dollars } from '../../../util/money.ts';
import type { Text } from '../../../util/text.ts';
import type { Named, Spending, Tokens, UsageView } from '../../shapes.ts';
import { say, showCount, showDay, showShare } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { Disclosure, Empty, Figures, Legend, Loaded, Section, View } from '../parts/layout.tsx';
import { SessionLink } from '../parts/marks.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { pageTexts as texts } from '../texts/page.ts';

export const usageTexts = {
  title: { en: 'Usage', zh: '用量' },
  about: {
    en: 'Tokens over all chats, as the providers reported them, and their cost in US dollars.',
    zh: '所有聊天的 token 用量（以服务商的报告为准）及其费用（美元）。',
  },
  none: { en: 'No model has been called lately.', zh: '最近没有调用过模型。' },
  noneToday: { en: 'No model has been called today.', zh: '今天还没有调用过模型。' },
  today: { en: 'Tokens today', zh: '今日 token' },
  period: (days: number): Text => ({ en: `Tokens in ${days} days`, zh: `${days} 天 token` }),
  cacheShare: { en: 'Input from cache', zh: '缓存命中率' },
  byDay: { en: 'Tokens by day', zh: '每日 token' },
  cost: { en: 'Cost', zh: '费用' },
  costToday: { en: 'Cost today', zh: '今日费用' },
  costOfMonth: { en: 'Cost this month', zh: '本月费用' },
  costOfMonthWithin: (limit: string): Text => ({ en: `Cost this month, of ${limit}`, zh: `本月费用（上限 ${limit}）` }),
  costByDay: { en: 'Known cost by day', zh: '每日已知费用' },
  unpriced: {
    en: 'Some prices are unknown. Give them in the config as providers.<id>.prices.<model>, and later calls will have a cost.',
    zh: '部分价格未知。在配置的 providers.<id>.prices.<model> 中填写后，之后的调用就会计费。',
  },
  modelsToday: { en: 'Models today', zh: '今日各模型' },
  byModel: { en: 'By model', zh: '按模型' },
  byChat: { en: 'By chat', zh: '按聊天' },
  byPerson: { en: 'By person', zh: '按用户' },
  byJob: { en: 'By job', zh: '按定时任务' },
  over: (title: Text, days: number): Text => ({ en: `${title.en}, ${days} days`, zh: `${title.zh}（${days} 天）` }),
  lastDays: (days: number): Text => ({ en: `The last ${days} days`, zh: `最近 ${days} 天` }),
  noJobs: { en: 'No job has called a model lately.', zh: '最近没有定时任务调用过模型。' },
  person: { en: 'Person', zh: '用户' },
  job: { en: 'Job', zh: '定时任务' },
  chatsToday: { en: 'Busiest chats today', zh: '今日用量最多的聊天' },
  asTable: { en: 'The days as a table', zh: '以表格查看每日数据' },
  day: { en: 'Day', zh: '日期' },
  model: { en: 'Model', zh: '模型' },
  calls: { en: 'Model calls', zh: '模型调用' },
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
  /** For a column's own figures, if `show` rounds them. */
  exactly?(value: number): string;
  /** The top of the axis. By default, a round number above the tallest column. */
  top?: number;
}

const labelEvery = 7;

function roundUp(value: number): number {
  if (value <= 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(value));
  return Math.ceil(value / unit) * unit;
}

function DayChart({ title, days, series, show, exactly = show, top: given }: DayChartProps): VNode {
  const top = given ?? roundUp(Math.max(...days.map((day) => series.reduce((sum, { of }) => sum + of(day), 0))));
  const describe = (day: Day): string =>
    [showDay(day.day), ...series.map(({ name, of }) => `${say(name)}: ${exactly(of(day))}`)].join('\n');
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
const costSeries: Series[] = [{ name: usageTexts.cost, tone: 'output', of: ({ cost }) => cost }];
const cacheSeries: Series[] = [{ name: usageTexts.cached, tone: 'cached', of: cachedShare }];

const spending: Column<Spending>[] = [
  { title: usageTexts.calls, look: 'number', cell: ({ calls }) => figure(calls) },
  { title: usageTexts.input, look: 'number', cell: ({ input }) => figure(input) },
  { title: usageTexts.cached, look: 'number', cell: (spent) => showShare(cachedShare(spent)) },
  { title: usageTexts.output, look: 'number', cell: ({ output }) => figure(output) },
  { title: usageTexts.cost, look: 'number', cell: (spent) => say(costText(spent)) },
];
const modelColumns: Column<UsageView['models'][number]>[] = [
  { title: usageTexts.model, look: 'wide', cell: ({ model }) => <code>{model}</code> },
  ...spending,
];
const dayColumns: Column<UsageView['days'][number]>[] = [
  { title: usageTexts.day, look: 'wide', cell: ({ day }) => showDay(day) },
  ...spending,
];
const chatColumns: Column<Named & Spending>[] = [
  { title: texts.columns.chat, look: 'wide', cell: (chat) => <SessionLink session={chat} /> },
  ...spending,
];
const namedColumns = (title: Text): Column<Named & Spending>[] => [
  { title, look: 'wide', cell: ({ id, name }) => name || id },
  ...spending,
];

function Report({ usage }: { usage: UsageView }): VNode {
  const { today, month, days, models } = usage;
  if (models.length === 0) return <Empty text={usageTexts.none} />;
  const total = (part: keyof Tokens | 'calls'): number => days.reduce((sum, day) => sum + day[part], 0);
  const overDays = (title: Text): Text => usageTexts.over(title, days.length);
  const period = <span class="small muted">{say(usageTexts.lastDays(days.length))}</span>;
  const monthTitle = month.limit > 0 ? usageTexts.costOfMonthWithin(dollars(month.limit)) : usageTexts.costOfMonth;
  return (
    <>
      <Figures
        figures={[
          [usageTexts.costToday, say(costText(today))],
          [monthTitle, say(costText(month))],
        ]}
      />
      <Figures
        figures={[
          [usageTexts.today, figure(tokensOf(today))],
          [usageTexts.period(days.length), figure(total('input') + total('output'))],
          [
            overDays(usageTexts.cacheShare),
            showShare(cachedShare({ input: total('input'), cacheRead: total('cacheRead') })),
          ],
          [overDays(usageTexts.calls), figure(total('calls'))],
        ]}
      />
      {models.some(({ unpriced }) => unpriced) && <p class="small muted">{say(usageTexts.unpriced)}</p>}
      <Section title={usageTexts.modelsToday}>
        <Table columns={modelColumns} rows={usage.modelsToday} empty={usageTexts.noneToday} />
      </Section>
      <Section title={usageTexts.chatsToday}>
        <Table columns={chatColumns} rows={usage.chatsToday} empty={usageTexts.noneToday} />
      </Section>
      {days.some(({ cost }) => cost > 0) && (
        <DayChart title={usageTexts.costByDay} days={days} series={costSeries} show={dollars} />
      )}
      <DayChart title={usageTexts.byDay} days={days} series={tokenSeries} show={showCount} exactly={figure} />
      <DayChart title={usageTexts.cacheShare} days={days} series={cacheSeries} show={showShare} top={1} />
      <Disclosure summary={usageTexts.asTable}>
        <Table columns={dayColumns} rows={days.toReversed()} empty={usageTexts.none} />
      </Disclosure>
      <Section title={usageTexts.byModel} tools={period}>
        <Table columns={modelColumns} rows={models} empty={usageTexts.none} />
      </Section>
      <Section title={usageTexts.byChat} tools={period}>
        <Table columns={chatColumns} rows={usage.chats} empty={usageTexts.none} />
      </Section>
      <Section title={usageTexts.byPerson} tools={period}>
        <Table columns={namedColumns(usageTexts.person)} rows={usage.people} empty={usageTexts.none} />
      </Section>
      <Section title={usageTexts.byJob} tools={period}>
        <Table columns={namedColumns(usageTexts.job)} rows={usage.jobs} empty={usageTexts.noJobs} />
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
