// Tokens spent, by day, chat, person and model. A subtask's go to the chat at its root.
import { localTime } from '../base/time.ts';
import type { ModelReply } from '../model/model.ts';
import type { Actor } from '../session/actor.ts';
import type { Scope } from '../session/hooks.ts';
import { timezone } from '../session/settings.ts';
import { sql } from '../store/database.ts';
import type { Change } from '../store/store.ts';

export const usageTable = `CREATE TABLE usage (
  root_id TEXT NOT NULL,
  day TEXT NOT NULL,
  person TEXT NOT NULL,
  model TEXT NOT NULL,
  calls BIGINT NOT NULL,
  input BIGINT NOT NULL,
  output BIGINT NOT NULL,
  cache_read BIGINT NOT NULL,
  cache_write BIGINT NOT NULL,
  PRIMARY KEY (root_id, day, person, model)
)`;

/** Every model call is recorded, side requests too. A turn's participants share its cost evenly. */
export function recordUsage(
  { session, settings, now }: Pick<Scope, 'session' | 'settings' | 'now'>,
  actor: Actor | undefined,
  { model, usage }: Pick<ModelReply, 'model' | 'usage'>,
): Change[] {
  const day = localTime(now, settings.get(timezone)).slice(4, 14);
  const payers = actor?.people.length ? actor.people.map(({ id }) => id) : [''];
  return payers.map((person, index) => {
    const share = (total: number): number => Math.floor((total + index) / payers.length);
    return sql`
      INSERT INTO usage (root_id, day, person, model, calls, input, output, cache_read, cache_write)
      VALUES (
        ${session.rootId}, ${day}, ${person}, ${model}, ${share(1)},
        ${share(usage.input)}, ${share(usage.output)}, ${share(usage.cacheRead)}, ${share(usage.cacheWrite)}
      )
      ON CONFLICT (root_id, day, person, model) DO UPDATE SET
        calls = usage.calls + excluded.calls, input = usage.input + excluded.input, output = usage.output + excluded.output,
        cache_read = usage.cache_read + excluded.cache_read, cache_write = usage.cache_write + excluded.cache_write`;
  });
}
