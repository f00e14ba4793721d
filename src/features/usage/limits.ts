// The limits on spending, and which of them has been reached.
import type { Person } from '../../chat.ts';
import type { Setting } from '../../config/settings/setting.ts';
import { number } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import { UserError } from '../../util/errors.ts';
import { figure } from '../../util/figure.ts';
import { dollars } from '../../util/money.ts';
import type { Text } from '../../util/text.ts';
import { dayOf, type Spender } from './ledger.ts';
import { costOfMonth, countedTokens, type Spending, spentBy, spentIn, totalOf } from './totals.ts';

const onlyForAll: Text = {
  en: 'limits.costPerMonth covers all chats together, so set it under settings in the config file. For one chat there is limits.costPerDay.',
  zh: 'limits.costPerMonth 是所有聊天的总上限，请在配置文件的 settings 中设置。单个聊天请用 limits.costPerDay。',
};

export const tokensPerDay: Setting<number> = {
  key: 'limits.tokensPerDay',
  type: number({ min: 0, whole: true }),
  default: 5_000_000,
  appliesTo: 'chats',
  help: {
    en: 'Tokens a day for a chat with its subtasks, cached input counting a tenth; 0 is no limit',
    zh: '每个聊天（含子任务）每天的 token 上限，命中缓存的输入按十分之一计；0 为不限',
  },
};

export const costPerDay: Setting<number> = {
  key: 'limits.costPerDay',
  type: number({ min: 0 }),
  default: 0,
  appliesTo: 'chats',
  help: {
    en: 'US dollars a day for a chat with its subtasks; 0 is no limit',
    zh: '每个聊天（含子任务）每天的费用上限（美元）；0 为不限',
  },
};

export const costPerMonth: Setting<number> = {
  key: 'limits.costPerMonth',
  type: number({ min: 0 }),
  default: 0,
  appliesTo: 'chats',
  help: {
    en: 'US dollars a calendar month for all chats together; 0 is no limit',
    zh: '所有聊天每个自然月的总费用上限（美元）；0 为不限',
  },
  check(_, { layer }) {
    if (layer !== 'global') throw new UserError(onlyForAll);
  },
};

export interface Limit {
  setting: Setting<number>;
  /** Writes an amount with its unit. */
  show(amount: number): Text;
}

export interface DailyLimit extends Limit {
  count(spent: Spending): number;
  /** How much of a group's day one person who is no owner may spend. */
  shareOf(cap: number): number;
}

const inDollars = (amount: number): Text => ({ en: dollars(amount), zh: dollars(amount) });

export const tokenLimit: DailyLimit = {
  setting: tokensPerDay,
  show: (amount) => ({ en: `${figure(amount)} tokens`, zh: `${figure(amount)} token` }),
  count: countedTokens,
  shareOf: (cap) => Math.ceil(cap / 5),
};

export const costLimit: DailyLimit = {
  setting: costPerDay,
  show: inDollars,
  count: ({ cost }) => cost,
  shareOf: (cap) => cap / 5,
};

export const monthlyLimit: Limit = { setting: costPerMonth, show: inDollars };

/** A limit that has been reached. With a person, it is only their share of it, and `cap` is that share. */
export interface Shortfall {
  limit: Limit;
  cap: number;
  person?: Person;
}

/** `spender` has the settings of the chat. Work goes on while any of its people has some of their share left. */
export async function shortfallOf(
  core: Core,
  { session, settings, now }: Spender,
  people: readonly Person[],
): Promise<Shortfall | undefined> {
  const { store, authority } = core;
  const monthly = core.settings.global.get(costPerMonth);
  if (monthly > 0 && (await costOfMonth(store, dayOf(now, core.settings.global))) >= monthly)
    return { limit: monthlyLimit, cap: monthly };

  const caps = [tokenLimit, costLimit]
    .map((limit) => ({ limit, cap: settings.get(limit.setting) }))
    .filter(({ cap }) => cap > 0);
  if (caps.length === 0) return undefined;
  const day = dayOf(now, settings);
  const spent = totalOf(await spentIn(store, session.rootId, day));
  const reached = caps.find(({ limit, cap }) => limit.count(spent) >= cap);
  if (reached || session.address.type !== 'group') return reached;

  const shares = caps.map(({ limit, cap }) => ({ limit, cap: limit.shareOf(cap) }));
  let first: Shortfall | undefined;
  for (const person of people) {
    if (authority.isOwner(person)) return undefined;
    const own = totalOf(await spentBy(store, session.address, day, person.id));
    const share = shares.find(({ limit, cap }) => limit.count(own) >= cap);
    if (!share) return undefined;
    first ??= { ...share, person };
  }
  return first;
}
