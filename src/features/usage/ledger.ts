// Records what each model call spends, by day, chat, person, model and job. A subtask's go to the chat at its root.
import pLimit from 'p-limit';
import { placeOf } from '../../chat.ts';
import type { SettingValues } from '../../config/settings/settings.ts';
import type { Spent } from '../../model/model.ts';
import { costOf } from '../../model/prices.ts';
import type { Actor } from '../../session/actor.ts';
import type { Kernel } from '../../session/kernel.ts';
import type { Scope } from '../../session/scope.ts';
import { timezone } from '../../session/settings.ts';
import { requestUnfinished } from '../../session/unfinished.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { messageOf } from '../../util/errors.ts';
import { localDate } from '../../util/time.ts';

/** Costs are stored as whole numbers of this part of a dollar. */
export const unitsPerDollar = 1e9;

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
  core: Pick<Kernel, 'settings' | 'models'>,
  spender: Spender,
  actor: Actor | undefined,
  { model, usage }: Spent,
): Promise<Change[]> {
  const { session, settings, now } = await withChatSettings(core, spender);
  const day = dayOf(now, settings);
  const dollars = await costOf(core.models, model, usage, now);
  const payers = actor?.people.length ? actor.people.map(({ id }) => id) : [''];
  return payers.map((person, index) => {
    const share = (total: number): number => Math.floor((total + index) / payers.length);
    return sql`
      INSERT INTO usage (root_id, day, person, model, job, place, calls, input, output, cache_read, cache_write, cost, unpriced)
      VALUES (
        ${session.rootId}, ${day}, ${person}, ${model}, ${actor?.routine?.id ?? ''}, ${placeOf(session.address) ?? null},
        ${share(1)}, ${share(usage.input)}, ${share(usage.output)}, ${share(usage.cacheRead)}, ${share(usage.cacheWrite)},
        ${share(Math.round((dollars ?? 0) * unitsPerDollar))}, ${Number(dollars === undefined)}
      )
      ON CONFLICT (root_id, day, person, model, job) DO UPDATE SET
        calls = usage.calls + excluded.calls, input = usage.input + excluded.input, output = usage.output + excluded.output,
        cache_read = usage.cache_read + excluded.cache_read, cache_write = usage.cache_write + excluded.cache_write,
        cost = usage.cost + excluded.cost, unpriced = usage.unpriced | excluded.unpriced`;
  });
}

/** Records requests that gave no reply, each in a commit of its own. Gives the function that ends this. */
export function recordUnfinished(core: Kernel): () => Promise<void> {
  const oneAtATime = pLimit(1);
  const stopListening = core.store.on(requestUnfinished, ({ scope, actor, spent }) =>
    oneAtATime(async () => core.store.commit(await recordUsage(core, scope, actor, spent))).catch((error) =>
      core.log.warn(`The cost of an unfinished request could not be recorded: ${messageOf(error)}`),
    ),
  );
  // A shutdown stops requests too, so it waits for their records.
  return () => oneAtATime(stopListening);
}
