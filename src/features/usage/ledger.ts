// Tokens spent, by day, chat, person and model. A subtask's go to the chat at its root.
import { type Address, placeOf } from '../../chat.ts';
import type { SettingValues } from '../../config/settings/settings.ts';
import type { ModelReply, Usage } from '../../model/model.ts';
import type { Actor } from '../../session/actor.ts';
import type { Kernel } from '../../session/kernel.ts';
import type { Scope } from '../../session/scope.ts';
import type { Sessions } from '../../session/sessions.ts';
import { timezone } from '../../session/settings.ts';
import { addUsage, noUsage } from '../../session/state.ts';
import { type Query, sql, sqlAfter } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { dayMs, localDate } from '../../util/time.ts';

export const usageTable = `CREATE TABLE usage (
  root_id TEXT NOT NULL,
  day TEXT NOT NULL,
  person TEXT NOT NULL,
  model TEXT NOT NULL,
  place TEXT,
  calls BIGINT NOT NULL,
  input BIGINT NOT NULL,
  output BIGINT NOT NULL,
  cache_read BIGINT NOT NULL,
  cache_write BIGINT NOT NULL,
  PRIMARY KEY (root_id, day, person, model)
) WITHOUT ROWID;
CREATE INDEX usage_by_day ON usage (day, model);
CREATE INDEX usage_by_place ON usage (place, day, person) WHERE place IS NOT NULL`;

/** Returns the date in the session's time zone, such as `2027-01-01`. */
export const dayOf = (time: number, settings: SettingValues): string => localDate(time, settings.get(timezone));

export type Spender = Pick<Scope, 'session' | 'settings' | 'now'>;

/** The day and the cap are those of the chat, whatever a subtask's own copy of the settings says. */
export async function withChatSettings(
  core: Pick<Kernel, 'settings'>,
  { session, settings, now }: Spender,
): Promise<Spender> {
  const { parentId, rootId: id, address } = session;
  return { session, now, settings: parentId ? await core.settings.of({ id, address }) : settings };
}

/** Every model call is recorded, side requests too. A turn's participants share its cost evenly. */
export async function recordUsage(
  core: Pick<Kernel, 'settings'>,
  spender: Spender,
  actor: Actor | undefined,
  { model, usage }: Pick<ModelReply, 'model' | 'usage'>,
): Promise<Change[]> {
  const { session, settings, now } = await withChatSettings(core, spender);
  const day = dayOf(now, settings);
  const payers = actor?.people.length ? actor.people.map(({ id }) => id) : [''];
  return payers.map((person, index) => {
    const share = (total: number): number => Math.floor((total + index) / payers.length);
    return sql`
      INSERT INTO usage (root_id, day, person, model, place, calls, input, output, cache_read, cache_write)
      VALUES (
        ${session.rootId}, ${day}, ${person}, ${model}, ${placeOf(session.address) ?? null}, ${share(1)},
        ${share(usage.input)}, ${share(usage.output)}, ${share(usage.cacheRead)}, ${share(usage.cacheWrite)}
      )
      ON CONFLICT (root_id, day, person, model) DO UPDATE SET
        calls = usage.calls + excluded.calls, input = usage.input + excluded.input, output = usage.output + excluded.output,
        cache_read = usage.cache_read + excluded.cache_read, cache_write = usage.cache_write + excluded.cache_write`;
  });
}

const selectTokens = sqlAfter('SELECT CAST(SUM(input + output) AS BIGINT) AS tokens FROM usage');
const tokensOf = async (store: Store, query: Query): Promise<number> =>
  (await store.get<{ tokens: number | null }>(query))?.tokens ?? 0;

/** The tokens that one chat and its subtasks have spent on that day. */
export function tokensSpent(store: Store, rootId: string, day: string): Promise<number> {
  return tokensOf(store, selectTokens` WHERE root_id = ${rootId} AND day = ${day}`);
}

/** One person's tokens in a whole group, so that opening a thread gives them no new share. */
export function shareSpent(store: Store, group: Address, day: string, person: string): Promise<number> {
  return tokensOf(store, selectTokens` WHERE place = ${placeOf(group) ?? ''} AND day = ${day} AND person = ${person}`);
}

export type ModelUsage = Usage & { model: string; calls: number };

const sums = `
  model, CAST(SUM(calls) AS BIGINT) AS calls, CAST(SUM(input) AS BIGINT) AS input,
    CAST(SUM(output) AS BIGINT) AS output, CAST(SUM(cache_read) AS BIGINT) AS "cacheRead",
    CAST(SUM(cache_write) AS BIGINT) AS "cacheWrite"
  FROM usage`;
const selectByModel = sqlAfter(`SELECT ${sums}`);
const selectByChat = sqlAfter(`SELECT root_id AS "rootId", day, ${sums}`);

/** Adds up the usage of one chat and its subtasks from that day on, with the most used model first. */
export function usageByModel(store: Store, rootId: string, firstDay: string): Promise<ModelUsage[]> {
  return store.all(selectByModel`
    WHERE root_id = ${rootId} AND day >= ${firstDay} GROUP BY model ORDER BY SUM(input + output) DESC`);
}

/** Adds up that day's usage across all chats. */
export function spentOn(store: Store, day: string): Promise<ModelUsage[]> {
  return store.all(selectByModel`WHERE day = ${day} GROUP BY model`);
}

/** Every time zone's date is within a day of this one. */
export const utcDay = (time: number): string => new Date(time).toISOString().slice(0, 10);

/** What each chat has spent since its own midnight, which is what `/usage` shows there. */
export async function spentToday(
  { store, settings, sessions }: Pick<Kernel, 'store' | 'settings'> & { sessions: Sessions },
  now: number,
): Promise<(ModelUsage & { rootId: string })[]> {
  const rows = await store.all<ModelUsage & { rootId: string; day: string }>(selectByChat`
    WHERE day >= ${utcDay(now - dayMs)} AND day <= ${utcDay(now + dayMs)} GROUP BY root_id, day, model`);
  const todays = new Map<string, string>();
  // Most bots have one zone, and then no chat's settings need reading.
  if (await store.get(sql`SELECT key FROM settings WHERE key = ${timezone.key} LIMIT 1`)) {
    for (const id of new Set(rows.map(({ rootId }) => rootId))) {
      const chat = await sessions.get(id);
      if (chat) todays.set(id, dayOf(now, await settings.of(chat)));
    }
  }
  const today = dayOf(now, settings.global);
  return rows.filter(({ rootId, day }) => day >= (todays.get(rootId) ?? today));
}

export function totalOf(parts: readonly Omit<ModelUsage, 'model'>[]): Omit<ModelUsage, 'model'> {
  return parts.reduce((a, b) => ({ ...addUsage(a, b), calls: a.calls + b.calls }), { ...noUsage, calls: 0 });
}

/** One entry for each model, the most used first. */
export function totalsByModel(parts: readonly ModelUsage[]): ModelUsage[] {
  return [...new Set(parts.map(({ model }) => model))]
    .map((model) => ({ model, ...totalOf(parts.filter((each) => each.model === model)) }))
    .sort((a, b) => b.input + b.output - a.input - a.output);
}
