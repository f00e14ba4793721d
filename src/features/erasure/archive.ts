// Takes a person out of a chat's archive: her messages, the answers to them, and her words wherever others quoted or
// the bot repeated them. A message's entries in the search indexes go with its row.
import { setImmediate } from 'node:timers/promises';
import type { Core } from '../../core.ts';
import { storedOrigin } from '../../session/origin.ts';
import { asFramed, isFrame, type Part, partsIn } from '../../session/parts.ts';
import { erasing, sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { type Logged, thinOutDocuments, withDocuments } from '../memory/archive.ts';
import { isSent, type Scrubber } from './scrub.ts';

const rowsPerRead = 500;

type Row = Logged & { turn: number | null };
type ParsedRow = Row & { parts: Part[]; isReply: boolean };

/** Oldest first. Other chats get their turn between two reads. */
async function* rowsOf({ store }: Core, chatId: string): AsyncGenerator<ParsedRow> {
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

/** SQLite does nothing else while it takes this many messages out of its indexes. */
const changesPerCommit = 250;

/**
 * Gives each row that has her voice the text that `rewrite` leaves of it. All but the last few are committed here, so
 * `rewrite` must give the same again after a crash.
 */
async function rewriteRows(
  core: Core,
  chatId: string,
  scrubber: Scrubber,
  rewrite: (row: ParsedRow) => string,
): Promise<Change[]> {
  const changes: Change[] = [];
  const haveDocuments = await withDocuments(core.store, chatId);
  for await (const row of rowsOf(core, chatId)) {
    const { id, message, origin } = row;
    const rest = scrubber.hasVoice(storedOrigin(origin)) ? rewrite(row) : message;
    if (rest !== message && haveDocuments.includes(id)) await thinOutDocuments(core.store, id);
    if (!rest) changes.push(erasing`DELETE FROM chat_log WHERE id = ${id}`);
    else if (rest !== message)
      changes.push(
        erasing`UPDATE chat_log SET message = ${rest}, indexed = 0 WHERE id = ${id}`,
        erasing`DELETE FROM errand_passages WHERE log_id = ${id}`,
        erasing`DELETE FROM errand_documents WHERE log_id = ${id}`,
      );
    if (changes.length >= changesPerCommit) await core.store.commit(changes.splice(0));
  }
  return changes;
}

const isPersons = ({ parts }: ParsedRow): boolean => parts.every((part) => isFrame(part) && isSent(part));

/** Erases the answers to her, and her phrases in other replies. People's messages stay, since they tell which those are. */
export async function eraseRepeats(core: Core, chatId: string, scrubber: Scrubber): Promise<Change[]> {
  const isHerTurn = new Map<number | null, boolean>();
  for await (const { turn, parts, isReply } of rowsOf(core, chatId))
    if (turn !== null && !isReply) isHerTurn.set(turn, scrubber.isHers(parts[0]) && isHerTurn.get(turn) !== false);
  return rewriteRows(core, chatId, scrubber, (row) => {
    if (isPersons(row)) return row.message;
    return row.isReply && isHerTurn.get(row.turn) ? '' : asFramed(scrubber.parts(row.parts));
  });
}

/** Erases her messages and the quotes of them. Their frames name her, so the scrubber need have learned nothing. */
export function eraseMessages(core: Core, chatId: string, scrubber: Scrubber): Promise<Change[]> {
  return rewriteRows(core, chatId, scrubber, (row) =>
    isPersons(row) ? asFramed(scrubber.parts(row.parts)) : row.message,
  );
}
