import { contextOrigin } from '../../src/session/context.ts';
import { sql } from '../../src/store/database.ts';
import { openWorld, type WorldOptions } from '../kit/index.ts';

/** A model that makes the calls that it is given, one a reply, and never repeats what it has read. */
export async function openOrigins(options: WorldOptions = {}) {
  const planned: { name: string; input: unknown }[] = [];
  const world = await openWorld({
    model: ({ system }) => {
      if (system.startsWith('Summarise')) return 'THE SUMMARY';
      return planned.length > 0 ? { calls: planned.splice(0, 1) } : 'Fine by me';
    },
    ...options,
  });
  const { core } = world.bot;

  /** The state of the session of this kind that changed last. */
  async function stateOf(kind = 'chat') {
    await world.bot.settle();
    const row = await core.store.get(sql`SELECT id FROM sessions WHERE kind = ${kind} ORDER BY updated_at DESC`);
    return core.sessions.stateOf(await core.sessions.get(row.id));
  }

  return {
    ...world,
    stateOf,
    plan: (name: string, input: unknown = {}) => planned.push({ name, input }),
    voices: async (kind?: string) => contextOrigin(await stateOf(kind)).voices.toSorted(),
    lastRequest: () => world.model.requests.at(-1).raw,
    async clear(seat) {
      await seat.says('/clear');
      await seat.card('Clear').approve();
      await seat.sees('Cleared');
    },
  };
}
