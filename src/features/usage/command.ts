import { ownerRank } from '../../authority/decide.ts';
import { personById } from '../../authority/people.ts';
import type { Core } from '../../core.ts';
import type { Command, Incoming } from '../../feature.ts';
import { figure } from '../../util/figure.ts';
import { costText, dollars } from '../../util/money.ts';
import { oneLine } from '../../util/strings.ts';
import { lines, type Text } from '../../util/text.ts';
import { dayMs } from '../../util/time.ts';
import { dayOf } from './ledger.ts';
import { costLimit, costPerDay, costPerMonth, tokenLimit, tokensPerDay } from './limits.ts';
import {
  countedTokens,
  type Entry,
  type Keys,
  monthOf,
  type Spending,
  spentBy,
  spentIn,
  spentOn,
  totalOf,
  totalsBy,
} from './totals.ts';

const outOf = (spent: number, cap: number): string => (cap > 0 ? `${figure(spent)} / ${figure(cap)}` : figure(spent));

const texts = {
  today: (spent: number, cap: number): Text => ({
    en: `Tokens today: ${outOf(spent, cap)}`,
    zh: `今日 token：${outOf(spent, cap)}`,
  }),
  yours: (spent: number, cap: number): Text => ({
    en: `Yours: ${outOf(spent, cap)}`,
    zh: `其中你的：${outOf(spent, cap)}`,
  }),
  cachedWorth: { en: 'Input from cache counts a tenth.', zh: '命中缓存的输入按十分之一计。' },
  ofModel(row: Spending & { model: string }): Text {
    const [calls, input, output, written] = [row.calls, row.input, row.output, row.cacheWrite].map(figure);
    const cached = `${Math.round((100 * row.cacheRead) / Math.max(row.input, 1))}%`;
    return {
      en: `• ${row.model}: ${calls} ${row.calls === 1 ? 'call' : 'calls'}, ${input} in (${cached} from cache, ${written} written to it), ${output} out`,
      zh: `• ${row.model}：${calls} 次调用，输入 ${input}（${cached} 命中缓存，写入缓存 ${written}），输出 ${output}`,
    };
  },
  cost(label: Text, spent: Spending, cap = 0): Text {
    const [{ en, zh }, limit] = [costText(spent), cap > 0 ? ` / ${dollars(cap)}` : ''];
    return { en: `${label.en}: ${en}${limit}`, zh: `${label.zh}：${zh}${limit}` };
  },
  costToday: { en: 'Cost today', zh: '今日费用' },
  yourCost: { en: 'Your cost today', zh: '你今日的费用' },
  lastDays: (days: number): Text => ({ en: `The last ${days} days`, zh: `最近 ${days} 天` }),
  month: { en: 'All chats this month', zh: '本月所有聊天' },
  by: {
    day: { en: 'By day:', zh: '按日期：' },
    model: { en: 'By model:', zh: '按模型：' },
    person: { en: 'By person:', zh: '按用户：' },
    job: { en: 'By job:', zh: '按定时任务：' },
    rootId: { en: 'By chat:', zh: '按聊天：' },
  },
  row(name: string, spent: Spending): Text {
    const [{ en, zh }, tokens] = [costText(spent), figure(spent.input + spent.output)];
    return { en: `• ${name}: ${en}, ${tokens} tokens`, zh: `• ${name}：${zh}，${tokens} token` };
  },
  more: (count: number): Text => ({ en: `• and ${count} more`, zh: `• 另有 ${count} 项` }),
};

const recentDays = 30;
const rowsShown = 7;
/** Admins and owners see what each person has spent. */
const adminRank = 2;

/** A job goes by its id, since its prompt may not be for everyone. */
async function nameOf({ store, sessions }: Core, key: keyof Keys, id: string): Promise<string> {
  if (key === 'person') return oneLine((await personById(store, id))?.name ?? '') || id;
  return (key === 'rootId' && oneLine((await sessions.get(id))?.name ?? '')) || id;
}

async function breakdown(core: Core, spent: readonly Entry[], keys: readonly (keyof Keys)[]): Promise<Text[]> {
  const parts: Text[] = [];
  for (const key of keys) {
    const totals = totalsBy(key, spent);
    if (key === 'day') totals.sort((a, b) => b.day.localeCompare(a.day));
    if (totals.length > 0) parts.push(texts.by[key]);
    for (const total of totals.slice(0, rowsShown)) parts.push(texts.row(await nameOf(core, key, total[key]), total));
    if (totals.length > rowsShown) parts.push(texts.more(totals.length - rowsShown));
  }
  return parts;
}

async function todayHere({ store }: Core, { person, rank, chat, settings, now }: Incoming): Promise<Text> {
  const day = dayOf(now, settings);
  const today = await spentIn(store, chat.id, day);
  const total = totalOf(today);
  const own = chat.address.type === 'group' && totalOf(await spentBy(store, chat.address, day, person.id));
  const [tokenCap, costCap] = [settings.get(tokensPerDay), settings.get(costPerDay)];
  const isOwner = rank === ownerRank;
  return lines(
    texts.today(countedTokens(total), tokenCap),
    ...totalsBy('model', today).map(texts.ofModel),
    own && texts.yours(countedTokens(own), isOwner ? 0 : tokenLimit.shareOf(tokenCap)),
    total.cacheRead > 0 && texts.cachedWorth,
    texts.cost(texts.costToday, total, costCap),
    own && texts.cost(texts.yourCost, own, isOwner ? 0 : costLimit.shareOf(costCap)),
  );
}

async function recentlyHere(core: Core, { rank, chat, settings, now }: Incoming): Promise<Text | false> {
  const firstDay = dayOf(now - (recentDays - 1) * dayMs, settings);
  const spent = await spentIn(core.store, chat.id, firstDay, dayOf(now + dayMs, settings));
  const people = chat.address.type === 'group' && rank >= adminRank ? (['person'] as const) : [];
  const parts = await breakdown(core, spent, ['day', 'model', ...people, 'job']);
  return spent.length > 0 && lines('', texts.cost(texts.lastDays(recentDays), totalOf(spent)), ...parts);
}

/** Other chats are the owner's business alone, so they are shown only in her DM. */
async function monthEverywhere(core: Core, { rank, chat, now }: Incoming): Promise<Text | false> {
  if (rank !== ownerRank || chat.address.type !== 'dm') return false;
  const { global } = core.settings;
  const spent = await spentOn(core.store, ...monthOf(dayOf(now, global)));
  const isAllHere = spent.every(({ rootId }) => rootId === chat.id);
  const parts = isAllHere ? [] : await breakdown(core, spent, ['day', 'model', 'rootId', 'person', 'job']);
  return lines('', texts.cost(texts.month, totalOf(spent), global.get(costPerMonth)), ...parts);
}

/** The line of `/status` that shows the day's tokens. */
export async function tokensToday({ store }: Core, { chat, settings, now }: Incoming): Promise<Text> {
  const spent = totalOf(await spentIn(store, chat.id, dayOf(now, settings)));
  return texts.today(countedTokens(spent), settings.get(tokensPerDay));
}

export function usageCommand(core: Core): Command {
  return {
    name: 'usage',
    help: { en: 'Tokens and cost of this chat', zh: '查看本聊天的 token 用量和费用' },
    risk: 'safe',
    async run(_, incoming) {
      const parts = [todayHere, recentlyHere, monthEverywhere].map((part) => part(core, incoming));
      return { reply: lines(...(await Promise.all(parts))) };
    },
  };
}
