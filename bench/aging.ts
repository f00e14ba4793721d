// Gives chats a long past without playing it through.
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { sqliteFile } from '../src/store/sqlite.ts';
import { dayMs } from '../src/util/time.ts';
import type { Rig } from './rig.ts';
import { madeUpSentence } from './workload.ts';

/**
 * Repeats all that a stopped bot has stored, spread over the past year, with the journal's copies before each
 * checkpoint. Gives the number of stored messages.
 */
export function age(rig: Rig, copies: number): number {
  const database = new Sqlite(sqliteFile(rig.dataDir));
  database.function('sentence', madeUpSentence);
  const rounds = `WITH RECURSIVE rounds (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM rounds WHERE n < ${copies})`;
  const then = `at - n * ${Math.floor((365 * dayMs) / copies)}`;
  database.exec(`
    ${rounds} INSERT INTO journal (session_id, epoch, at, events)
      SELECT session_id, epoch - n * 1000000, ${then}, events FROM rounds CROSS JOIN journal;
    ${rounds} INSERT INTO chat_log (session_id, at, said_at, turn, expires, message)
      SELECT session_id, ${then}, ${then}, turn, 0, '<message>' || sentence() || '</message>' FROM rounds CROSS JOIN chat_log;
    ${rounds} INSERT INTO seen (key, at) SELECT key || '.' || n, at FROM rounds CROSS JOIN seen`);
  const stored = database.prepare('SELECT COUNT(*) FROM chat_log').pluck().get() as number;
  database.close();
  return stored;
}

/** Resolves once the running bot has indexed all that is stored, as it would have done over the year. */
export async function indexed(rig: Rig): Promise<void> {
  const database = new Sqlite(sqliteFile(rig.dataDir), { readonly: true });
  while (database.prepare('SELECT 1 FROM chat_log WHERE indexed = 0').get()) await sleep(500);
  database.close();
}
