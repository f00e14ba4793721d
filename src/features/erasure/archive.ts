// Takes a person out of a chat's archive: her messages, the answers to them, and her words wherever others quoted or
// the bot repeated them. A message's entries in the search indexes go with its row.
import { setImmediate } from 'node:timers/promises';
import type { Core } from '../../core.ts';
import { storedOrigin } from '../../session/origin.ts';
import { asFramed, isFrame, type Part, partsIn } from '../../session/parts.ts';
import { erasing, sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import type { Logged } from '../memory/archive.ts';
import type { Scrubber } from './scrub.ts';

const rowsPerRead = 500;

type Row = Logged & { turn: number | null };

/** Oldest first. Other chats get their turn between two reads. */
async function* rowsOf({ store }: Core, chatId: string): AsyncGenerator<Row & { parts: Part[]; isReply: boolean }> {
  for (let after: number | undefined = 0; after !== undefined; await setImmediate()) {
    const rows: Row[] = await store.all<Row>(sql`
      SELECT id, turn, message, origin FROM chat_log WHERE session_id = ${chatId} AND id > ${after}
      ORDER BY id LIMIT ${rowsPerRead}`);
    for (const row of rows) {
      const parts = partsIn(row.message);
      yield { ...row, parts, isReply: isFrame(parts[0]) && 'own' in parts[0].attributes };
    }
    after = rows.at(-1)?.id;
  }
}

/** Teaches the scrubber which words are hers alone. `recent` are parts that may not be in the archive. */
export async function learnFromArchive(
  core: Core,
  chatId: string,
  scrubber: Scrubber,
  recent: readonly Part[],
): Promise<void> {
  for await (const { id, parts } of rowsOf(core, chatId)) scrubber.learnHers(parts, id);
  scrubber.learnHers(recent);
  for await (const { id, parts, message, isReply } of rowsOf(core, chatId)) {
    if (isReply) scrubber.echoes.exclude(message, id);
    else scrubber.learnOthers(parts);
  }
  scrubber.learnOthers(recent);
}

export async function eraseFromArchive(core: Core, chatId: string, scrubber: Scrubber): Promise<Change[]> {
  const changes: Change[] = [];
  const isHerTurn = new Map<number | null, boolean>();
  for await (const { id, turn, message, origin, parts, isReply } of rowsOf(core, chatId)) {
    if (turn !== null && !isReply) isHerTurn.set(turn, scrubber.isHers(parts[0]) && isHerTurn.get(turn) !== false);
    if (!scrubber.hasVoice(storedOrigin(origin))) continue;
    const rest = isReply && isHerTurn.get(turn) ? '' : asFramed(scrubber.parts(parts));
    if (!rest) changes.push(erasing`DELETE FROM chat_log WHERE id = ${id}`);
    else if (rest !== message)
      changes.push(
        erasing`UPDATE chat_log SET message = ${rest}, indexed = 0 WHERE id = ${id}`,
        erasing`DELETE FROM errand_passages WHERE log_id = ${id}`,
      );
  }
  return changes;
}
