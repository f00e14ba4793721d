import type { Schedule } from '../../src/schedule/records.ts';
import { sql } from '../../src/store/database.ts';
import type { World } from '../kit/index.ts';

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
