// Tells a chat and the owners that a limit is near or has been reached, once for each period and cap.
import { showPerson } from '../../authority/cards/lines.ts';
import { ownerRoutes } from '../../authority/cards/routes.ts';
import { addressKey } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { send } from '../../session/outbox.ts';
import { language } from '../../session/settings.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { dollars } from '../../util/money.ts';
import { oneLine } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import { dayOf, type Spender, withChatSettings } from './ledger.ts';
import { costPerDay, costPerMonth, monthlyLimit, type Shortfall } from './limits.ts';
import { costOfMonth, monthOf, spentIn, totalOf, totalsBy } from './totals.ts';

const texts = {
  daySpent: (cap: Text, key: string): Text => ({
    en: `This chat has used today's ${cap.en}. Until tomorrow I answer only the owner, and background work waits. The owner can raise ${key}.`,
    zh: `本聊天今天的 ${cap.zh} 已用完。明天之前我只回答主人，后台工作暂停。主人可以调高 ${key}。`,
  }),
  daySpentIn: (chat: string, cap: Text, key: string): Text => ({
    en: `${chat} has used today's ${cap.en}, so its members and background work wait until tomorrow. To allow more, raise ${key} with /session.set.`,
    zh: `${chat} 今天的 ${cap.zh} 已用完，其成员和后台工作要等到明天。如需放宽，请用 /session.set 调高 ${key}。`,
  }),
  shareSpent: (who: string, share: Text): Text => ({
    en: `${who} has used one person's share of today's budget (${share.en}). I will answer them, and go on with their work, tomorrow.`,
    zh: `${who} 已用完今天的个人份额（${share.zh}）。明天我再回答其消息并继续其工作。`,
  }),
  monthSpent: {
    en: "This month's budget is used up. Until next month I answer only the owner, and background work waits. The owner can raise limits.costPerMonth.",
    zh: '本月的预算已用完。下个月之前我只回答主人，后台工作暂停。主人可以调高 limits.costPerMonth。',
  },
  monthSpentInAll: (cap: number): Text => ({
    en: `All chats together have used this month's ${dollars(cap)}, so members and background work wait until next month. To allow more, raise limits.costPerMonth.`,
    zh: `所有聊天本月的 ${dollars(cap)} 已用完，成员和后台工作要等到下个月。如需放宽，请调高 limits.costPerMonth。`,
  }),
  dayNear: (chat: Text, spent: number, cap: number): Text => ({
    en: `${chat.en} has reached 80% of today's budget: ${dollars(spent)} of ${dollars(cap)} (limits.costPerDay).`,
    zh: `${chat.zh} 已达到今日预算的 80%：${dollars(spent)} / ${dollars(cap)}（limits.costPerDay）。`,
  }),
  thisChat: { en: 'This chat', zh: '本聊天' },
  monthNear: (spent: number, cap: number): Text => ({
    en: `All chats together have reached 80% of this month's budget: ${dollars(spent)} of ${dollars(cap)} (limits.costPerMonth).`,
    zh: `所有聊天已达到本月预算的 80%：${dollars(spent)} / ${dollars(cap)}（limits.costPerMonth）。`,
  }),
  unpriced: (model: string): Text => ({
    en: `The price of ${model} is unknown, so its calls do not count against the cost limits. Give it under the provider's prices in the config file.`,
    zh: `${model} 的价格未知，其调用不计入费用上限。请在配置文件中该提供方的 prices 下填写。`,
  }),
};

const warnAt = 0.8;

interface Notice {
  /** What it is about. One subject is told once, until `lastDay` is over. */
  subject: (string | number)[];
  lastDay: string;
  toChat?: Text;
  toOwners?: Text;
}

/** If two sessions try together, the second commit conflicts. */
async function tellOnce(core: Core, { session: { address }, settings }: Spender, notice: Notice): Promise<Change[]> {
  const { lastDay, toChat, toOwners } = notice;
  const subject = [lastDay, ...notice.subject].join(' ');
  if (await core.store.get(sql`SELECT subject FROM errand_limit_notices WHERE subject = ${subject}`)) return [];
  const routes = toOwners ? await ownerRoutes(core, address, []) : [];
  const others = routes.filter((route) => !toChat || addressKey(route.address) !== addressKey(address));
  return [
    sql`INSERT INTO errand_limit_notices (subject, last_day) VALUES (${subject}, ${lastDay})`,
    ...(toChat ? send(address, { text: toChat[settings.get(language)] }) : []),
    ...others.flatMap((route) => (toOwners ? send(route.address, { text: toOwners[route.language] }) : [])),
  ];
}

async function tellAll(core: Core, spender: Spender, notices: readonly Notice[]): Promise<Change[]> {
  return (await Promise.all(notices.map((notice) => tellOnce(core, spender, notice)))).flat();
}

const endOfMonth = ({ settings }: Core, now: number): string => monthOf(dayOf(now, settings.global))[1];

async function chatName({ sessions }: Core, { session }: Spender): Promise<string> {
  return oneLine((await sessions.get(session.rootId))?.name ?? '') || session.address.chat;
}

/** What a chat is told of a shortfall. */
export function shortfallText({ limit, cap, person }: Shortfall): Text {
  if (limit === monthlyLimit) return texts.monthSpent;
  if (person) return texts.shareSpent(showPerson(person), limit.show(cap));
  return texts.daySpent(limit.show(cap), limit.setting.key);
}

export async function announce(core: Core, spender: Spender, shortfall: Shortfall): Promise<Change[]> {
  const { session, settings, now } = spender;
  const { limit, cap, person } = shortfall;
  const { key } = limit.setting;
  const notice = { subject: [key, cap, session.rootId, person?.id ?? ''], toChat: shortfallText(shortfall) };
  if (limit === monthlyLimit) {
    const lastDay = endOfMonth(core, now);
    const toOwners = texts.monthSpentInAll(cap);
    return tellAll(core, spender, [
      { ...notice, lastDay },
      { subject: [key, cap], lastDay, toOwners },
    ]);
  }
  const toOwners = person ? undefined : texts.daySpentIn(await chatName(core, spender), limit.show(cap), key);
  return tellOnce(core, spender, { ...notice, lastDay: dayOf(now, settings), toOwners });
}

/** Looks at the cost limits once a reply's cost has been committed. */
const costsChanged = defineAction('usage.costsChanged');

export async function watchCosts(core: Core, scope: Spender): Promise<Change[]> {
  const { settings } = await withChatSettings(core, scope);
  const isLimited = settings.get(costPerDay) > 0 || core.settings.global.get(costPerMonth) > 0;
  return isLimited ? costsChanged.post(scope.session.rootId) : [];
}

async function warnings(core: Core, spender: Spender): Promise<Notice[]> {
  const { session, settings, now } = spender;
  const [day, lastDay] = [dayOf(now, settings), endOfMonth(core, now)];
  const today = await spentIn(core.store, session.rootId, day);
  const notices = totalsBy('model', today)
    .filter(({ unpriced, cost }) => unpriced && cost === 0)
    .map(({ model }): Notice => ({ subject: ['unpriced', model], lastDay, toOwners: texts.unpriced(model) }));
  // The allowance keeps a rounding error from hiding an amount that is exactly at the mark.
  const isNear = (spent: number, cap: number): boolean => cap > 0 && spent / cap >= warnAt - 1e-9;

  const [daily, { cost }] = [settings.get(costPerDay), totalOf(today)];
  if (isNear(cost, daily)) {
    const name = await chatName(core, spender);
    notices.push({
      subject: ['near', costPerDay.key, daily, session.rootId],
      lastDay: day,
      toChat: texts.dayNear(texts.thisChat, cost, daily),
      toOwners: texts.dayNear({ en: name, zh: name }, cost, daily),
    });
  }
  const monthly = core.settings.global.get(costPerMonth);
  const spent = monthly > 0 ? await costOfMonth(core.store, lastDay) : 0;
  if (isNear(spent, monthly))
    notices.push({ subject: ['near', costPerMonth.key, monthly], lastDay, toOwners: texts.monthNear(spent, monthly) });
  return notices;
}

export function costsChangedHandler(core: Core): Handler {
  return costsChanged.handledBy(async (scope) => tellAll(core, scope, await warnings(core, scope)));
}

export function forgetNoticesBefore(day: string): Change {
  return sql`DELETE FROM errand_limit_notices WHERE last_day < ${day}`;
}
