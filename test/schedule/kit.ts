import type { Schedule } from '../../src/schedule/records.ts';
import { sql } from '../../src/store/database.ts';
import { hourMs, minuteMs } from '../../src/util/time.ts';
import { call, noCards, openWorld, type World } from '../kit/index.ts';

export const inUtc = { timezone: 'UTC' };
export const quietly = { config: noCards, settings: inUtc };
export const hourly = (prompt: string, more = {}) => call('cron_create', { cron: '0 * * * *', prompt, ...more });

/** Halfway through an hour, so that nothing hourly fires before the test moves the clock. */
export async function openAtHalfPast(options: Parameters<typeof openWorld>[0] = quietly) {
  const world = await openWorld(options);
  await advanceTo(world, hourMs, 30 * minuteMs);
  return world;
}

/** All that the model was last given. */
export const lastRequest = ({ model }: Pick<World, 'model'>) => JSON.stringify(model.requests.at(-1)?.messages);

/** A call that has an effect, and so needs a grant where a member's words or outside text are present. */
export const writing = (path = 'a.txt') => call('write_file', { path, content: 'x' });

export const idIn = (text: string) => /t_[0-9a-f]{12}/.exec(text)?.[0] ?? `no id in: ${text}`;

export async function stored({ bot }: Pick<World, 'bot'>): Promise<Schedule[]> {
  const rows = await bot.core.store.all<{ schedule: string }>(
    sql`SELECT schedule FROM schedules ORDER BY created_at, id`,
  );
  return rows.map((row) => JSON.parse(row.schedule));
}

/** Moves the clock on to the next time that is this far into a period, counted in UTC. */
export function advanceTo({ bot }: Pick<World, 'bot'>, periodMs: number, intoMs: number) {
  return bot.advance(periodMs - ((bot.clock.now() - intoMs) % periodMs));
}

/** The opening tags of the fired messages that the model has been given, each once. */
export const firings = ({ model }: Pick<World, 'model'>) =>
  model.requests.flatMap(({ fresh }) => fresh.match(/<message fired=[^>]*>/g) ?? []);
