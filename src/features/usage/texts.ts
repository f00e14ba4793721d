import type { Text } from '../../util/text.ts';

/** Without `Intl`, whose tables would be loaded for this alone. */
export const figure = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

const outOf = (spent: number, cap: number): string => (cap > 0 ? `${figure(spent)} / ${figure(cap)}` : figure(spent));

export const usageTexts = {
  turnsPerMinute: {
    en: 'Messages a minute that one non-owner may put to the model; 0 is no limit',
    zh: '每位非主人每分钟最多可发给模型的消息数；0 为不限',
  },
  commandsPerMinute: {
    en: 'Commands, card answers and button presses a minute for one non-owner; 0 is no limit',
    zh: '每位非主人每分钟最多可发的命令、卡片回复和按钮点击数；0 为不限',
  },
  tokensPerDay: {
    en: 'Tokens a day for a chat with its subtasks; 0 is no limit',
    zh: '每个聊天（含子任务）每天的 token 上限；0 为不限',
  },
  tooFast: (limit: number): Text => ({
    en: `That is more than ${limit} messages in a minute, so I am skipping yours for a moment. Send it again in a minute.`,
    zh: `一分钟内超过了 ${limit} 条消息，我暂时不处理你的消息。请一分钟后重发。`,
  }),
  tooManyCommands: (limit: number): Text => ({
    en: `That is more than ${limit} commands and card answers in a minute, so I am skipping yours for a moment. Try again in a minute.`,
    zh: `一分钟内的命令和卡片回复超过了 ${limit} 条，我暂时不处理你的操作。请一分钟后重试。`,
  }),
  daySpent: (cap: number): Text => ({
    en: `This chat has used today's ${figure(cap)} tokens. Until tomorrow I answer only the owner, and background work waits. The owner can raise limits.tokensPerDay.`,
    zh: `本聊天今天的 ${figure(cap)} token 已用完。明天之前我只回答主人，后台工作暂停。主人可以调高 limits.tokensPerDay。`,
  }),
  daySpentIn: (chat: string, cap: number): Text => ({
    en: `${chat} has used today's ${figure(cap)} tokens, so its members and background work wait until tomorrow. To allow more, raise limits.tokensPerDay with /session.set.`,
    zh: `${chat} 今天的 ${figure(cap)} token 已用完，其成员和后台工作要等到明天。如需放宽，请用 /session.set 调高 limits.tokensPerDay。`,
  }),
  shareSpent: (who: string, share: number): Text => ({
    en: `${who} has used one person's share of today's tokens (${figure(share)}). I will answer them, and go on with their work, tomorrow.`,
    zh: `${who} 已用完今天的个人 token 份额（${figure(share)}）。明天我再回答其消息并继续其工作。`,
  }),
  help: { en: 'Tokens and cache use of this chat', zh: '查看本聊天的 token 和缓存用量' },
  today: (spent: number, cap: number): Text => ({
    en: `Tokens today: ${outOf(spent, cap)}`,
    zh: `今日 token：${outOf(spent, cap)}`,
  }),
  yours: (spent: number, cap: number): Text => ({
    en: `Yours: ${outOf(spent, cap)}`,
    zh: `其中你的：${outOf(spent, cap)}`,
  }),
  lastDays: (days: number): Text => ({ en: `The last ${days} days:`, zh: `最近 ${days} 天：` }),
  ofModel(row: { model: string } & Record<'calls' | 'input' | 'output' | 'cacheRead' | 'cacheWrite', number>): Text {
    const [calls, input, output, written] = [row.calls, row.input, row.output, row.cacheWrite].map(figure);
    const cached = `${Math.round((100 * row.cacheRead) / Math.max(row.input, 1))}%`;
    return {
      en: `• ${row.model}: ${calls} ${row.calls === 1 ? 'call' : 'calls'}, ${input} in (${cached} from cache, ${written} written to it), ${output} out`,
      zh: `• ${row.model}：${calls} 次调用，输入 ${input}（${cached} 命中缓存，写入缓存 ${written}），输出 ${output}`,
    };
  },
};
