import type { Core } from '../../core.ts';
import type { Command, Incoming } from '../../feature.ts';
import { figure } from '../../util/figure.ts';
import { sum } from '../../util/lists.ts';
import { lines, type Text } from '../../util/text.ts';
import { dayMs } from '../../util/time.ts';
import { shareOf, tokensPerDay } from './budget.ts';
import { dayOf, type ModelUsage, shareSpent, tokensSpent, usageByModel } from './ledger.ts';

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
  lastDays: (days: number): Text => ({ en: `The last ${days} days:`, zh: `最近 ${days} 天：` }),
  ofModel(row: ModelUsage): Text {
    const [calls, input, output, written] = [row.calls, row.input, row.output, row.cacheWrite].map(figure);
    const cached = `${Math.round((100 * row.cacheRead) / Math.max(row.input, 1))}%`;
    return {
      en: `• ${row.model}: ${calls} ${row.calls === 1 ? 'call' : 'calls'}, ${input} in (${cached} from cache, ${written} written to it), ${output} out`,
      zh: `• ${row.model}：${calls} 次调用，输入 ${input}（${cached} 命中缓存，写入缓存 ${written}），输出 ${output}`,
    };
  },
};

const recentDays = 30;

async function report({ store, authority }: Core, { person, chat, settings, now }: Incoming): Promise<Text> {
  const day = dayOf(now, settings);
  const cap = settings.get(tokensPerDay);
  const today = await usageByModel(store, chat.id, day);
  const recent = await usageByModel(store, chat.id, dayOf(now - (recentDays - 1) * dayMs, settings));
  const ownCap = authority.isOwner(person) ? 0 : shareOf(cap);
  return lines(
    texts.today(sum(today.map(({ input, output }) => input + output)), cap),
    ...today.map(texts.ofModel),
    chat.address.type === 'group' && texts.yours(await shareSpent(store, chat.address, day, person.id), ownCap),
    recent.length > 0 && lines('', texts.lastDays(recentDays), ...recent.map(texts.ofModel)),
  );
}

/** The line of `/status` that shows the day's tokens. */
export async function tokensToday({ store }: Core, { chat, settings, now }: Incoming): Promise<Text> {
  return texts.today(await tokensSpent(store, chat.id, dayOf(now, settings)), settings.get(tokensPerDay));
}

export function usageCommand(core: Core): Command {
  return {
    name: 'usage',
    help: { en: 'Tokens and cache use of this chat', zh: '查看本聊天的 token 和缓存用量' },
    risk: 'safe',
    run: async (_, incoming) => ({ reply: await report(core, incoming) }),
  };
}
