// Limits the tokens that a chat and its subtasks spend in a day. At the limit, work waits and is not dropped.

import { showPerson } from '../../authority/cards/lines.ts';
import { ownerRoutes } from '../../authority/cards/routes.ts';
import { addressKey, type Person } from '../../chat.ts';
import type { Setting } from '../../config/settings/setting.ts';
import { number } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import type { Handled, Incoming } from '../../feature.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { type Actor, actorKey } from '../../session/actor.ts';
import { notice } from '../../session/frame.ts';
import { pauseUntil } from '../../session/hooks.ts';
import { post } from '../../session/inbox.ts';
import { noOrigin } from '../../session/origin.ts';
import { send } from '../../session/outbox.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { language } from '../../session/settings.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { figure } from '../../util/figure.ts';
import { oneLine } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import { minuteMs } from '../../util/time.ts';
import { dayOf, type Spender, shareSpent, tokensSpent, withChatSettings } from './ledger.ts';

const texts = {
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
};

export const tokensPerDay: Setting<number> = {
  key: 'limits.tokensPerDay',
  type: number({ min: 0, whole: true }),
  default: 5_000_000,
  appliesTo: 'chats',
  help: {
    en: 'Tokens a day for a chat with its subtasks; 0 is no limit',
    zh: '每个聊天（含子任务）每天的 token 上限；0 为不限',
  },
};

export const budgetNoticesTable = `CREATE TABLE budget_notices (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  person TEXT NOT NULL,
  day TEXT NOT NULL,
  cap BIGINT NOT NULL,
  PRIMARY KEY (session_id, person, day, cap)
)`;

/** How much of a group's day one person who is no owner may spend. */
export const shareOf = (cap: number): number => Math.ceil(cap / 5);

/** Every zone's midnight falls on a quarter hour, and a cap that is raised takes effect as soon. */
const recheckMs = 15 * minuteMs;
const nextCheck = (now: number): number => (Math.floor(now / recheckMs) + 1) * recheckMs;

/** Without a person, it is the whole chat's budget that is used up. */
interface Shortfall {
  person?: Person;
}

async function shortfallOf(
  { store, authority }: Core,
  { session, settings, now }: Spender,
  people: readonly Person[],
): Promise<Shortfall | undefined> {
  const cap = settings.get(tokensPerDay);
  if (cap === 0) return undefined;
  const day = dayOf(now, settings);
  if ((await tokensSpent(store, session.rootId, day)) >= cap) return {};
  if (session.address.type !== 'group') return undefined;
  for (const person of people) {
    if (authority.isOwner(person) || (await shareSpent(store, session.address, day, person.id)) < shareOf(cap))
      return undefined;
  }
  return people[0] && { person: people[0] };
}

/** Announces a shortfall once for each day and cap. If two sessions try together, the second commit conflicts. */
async function announce(core: Core, { session, settings, now }: Spender, { person }: Shortfall): Promise<Change[]> {
  const { rootId, address } = session;
  const [who, day, cap] = [person?.id ?? '', dayOf(now, settings), settings.get(tokensPerDay)];
  const told = await core.store.get(sql`
    SELECT day FROM budget_notices WHERE session_id = ${rootId} AND person = ${who} AND day = ${day} AND cap = ${cap}`);
  if (told) return [];
  const text = person ? texts.shareSpent(showPerson(person), shareOf(cap)) : texts.daySpent(cap);
  const name = oneLine((await core.sessions.get(rootId))?.name ?? '') || address.chat;
  const owners = person ? [] : await ownerRoutes(core, address, []);
  return [
    sql`INSERT INTO budget_notices (session_id, person, day, cap) VALUES (${rootId}, ${who}, ${day}, ${cap})`,
    ...send(address, { text: text[settings.get(language)] }),
    ...owners
      .filter((route) => addressKey(route.address) !== addressKey(address))
      .flatMap((route) => send(route.address, { text: texts.daySpentIn(name, cap)[route.language] })),
  ];
}

export async function declineOverBudget(core: Core, incoming: Incoming): Promise<Handled | undefined> {
  const spender = { ...incoming, session: incoming.chat };
  const shortfall = await shortfallOf(core, spender, [incoming.person]);
  return shortfall && { changes: await announce(core, spender, shortfall) };
}

const carryOn = defineAction<Actor>('usage.carryOn');

function carryOnLater({ session, now }: Scope, actor: Actor): Change[] {
  return carryOn.post(session.id, actor, { key: `budget:${actorKey(actor)}`, dueAt: nextCheck(now) });
}

export function carryOnHandler(core: Core): Handler {
  return carryOn.handledBy(async (scope, actor) => {
    if (await shortfallOf(core, scope, actor.people)) return carryOnLater(scope, actor);
    const text = notice(
      'budget',
      "The day's token budget ran out before you had dealt with the input above. It is back: finish what is still due.",
    );
    return post(scope.session.id, { type: 'input', source: 'budget', text, origin: noOrigin, actor, joins: 'same' });
  });
}

export async function parkOverBudget(core: Core, scope: Scope): Promise<Effect[] | undefined> {
  const { session, state, now } = scope;
  if (!state.turn) return undefined;
  const { inputs, steps, actor } = state.turn;
  const speakers = session.parentId
    ? []
    : inputs.filter(({ source }) => source === 'message').flatMap((input) => input.actor?.people ?? []);
  // A message was checked when it came in, and an owner's is always answered.
  if (speakers.some((person) => steps === 0 || core.authority.isOwner(person))) return undefined;

  const spender = await withChatSettings(core, scope);
  const shortfall = await shortfallOf(core, spender, actor.people);
  if (!shortfall) return undefined;
  const told = await announce(core, spender, shortfall);
  if (session.parentId) return [...told, ...pauseUntil(session, nextCheck(now))];
  // A paused turn would keep the owner waiting, so a chat's turn ends, and another takes its input up later.
  return [...told, ...carryOnLater(scope, actor), { type: 'ending', ending: { outcome: 'stopped' } }];
}

export function forgetNoticesBefore(day: string): Change {
  return sql`DELETE FROM budget_notices WHERE day < ${day}`;
}
