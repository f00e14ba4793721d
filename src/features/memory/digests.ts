// Each old stretch of a chat's log has a digest: its distinct words. A search skips the stretches that lack a word.
// A search makes the digests that it needs, so writing a message costs nothing more.
import { sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';

// `words` is null once a message of the stretch has expired.
export const digestsTable = `CREATE TABLE chat_digests (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  after_id BIGINT NOT NULL,
  last_id BIGINT NOT NULL,
  newest_at BIGINT NOT NULL,
  words TEXT,
  PRIMARY KEY (session_id, after_id)
);
CREATE INDEX chat_digests_blank ON chat_digests (session_id) WHERE words IS NULL`;

const stretchLength = 1000;
/** On PostgreSQL a message can be committed after one with a higher id, so the newest are left alone. */
const margin = 100;

export interface Stretch {
  after_id: number;
  last_id: number;
}

async function digest(store: Store, chatId: string, { after_id, last_id }: Stretch): Promise<void> {
  const rows = await store.all<{ at: number; words: string }>(sql`
    SELECT at, words FROM chat_log
    WHERE session_id = ${chatId} AND id > ${after_id} AND id <= ${last_id}`);
  const distinct = new Set(rows.flatMap(({ words }) => words.split(/\s+/)));
  const newestAt = Math.max(0, ...rows.map(({ at }) => at));
  // The count keeps out the words of messages that were cleared or expired since they were read.
  await store.commit([
    sql`
      INSERT INTO chat_digests (session_id, after_id, last_id, newest_at, words)
      SELECT id, ${after_id}, ${last_id}, ${newestAt}, ${[...distinct].join(' ')} FROM sessions WHERE id = ${chatId}
      AND ${rows.length} = (SELECT COUNT(*) FROM chat_log WHERE session_id = ${chatId} AND id > ${after_id} AND id <= ${last_id})
      ON CONFLICT (session_id, after_id) DO UPDATE SET last_id = excluded.last_id, words = excluded.words`,
  ]);
}

/** Brings a chat's digests up to date, and gives the id of the last message that they cover. */
export async function digestLog(store: Store, chatId: string): Promise<number> {
  const blank = await store.all<Stretch>(
    sql`SELECT after_id, last_id FROM chat_digests WHERE session_id = ${chatId} AND words IS NULL`,
  );
  for (const stretch of blank) await digest(store, chatId, stretch);
  for (;;) {
    const last = await store.get<Stretch>(
      sql`SELECT after_id, last_id FROM chat_digests WHERE session_id = ${chatId} ORDER BY after_id DESC LIMIT 1`,
    );
    const covered = last?.last_id ?? 0;
    const [end, ...newer] = await store.all<{ id: number }>(sql`
      SELECT id FROM chat_log WHERE session_id = ${chatId} AND id > ${covered}
      ORDER BY id LIMIT ${margin + 1} OFFSET ${stretchLength - 1}`);
    if (!end || newer.length < margin) return covered;
    await digest(store, chatId, { after_id: covered, last_id: end.id });
  }
}

/** Goes before the deletion of those messages. */
export function blankExpiring(chatId: string, before: number): Change {
  return sql`
    UPDATE chat_digests SET words = NULL WHERE session_id = ${chatId} AND EXISTS (
      SELECT 1 FROM chat_log
      WHERE session_id = ${chatId} AND expires = 1 AND at < ${before} AND id > after_id AND id <= last_id
    )`;
}

export function clearDigests(chatId: string): Change {
  return sql`DELETE FROM chat_digests WHERE session_id = ${chatId}`;
}
