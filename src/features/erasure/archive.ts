// Takes a person out of a chat's archive: her messages, her words where others quoted them, and the bot's replies that
// have her voice. A message's entries in the search indexes go with its row.
import type { Core } from '../../core.ts';
import { storedOrigin } from '../../session/origin.ts';
import { asFramed, partsIn } from '../../session/parts.ts';
import { containing, erasing, sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import type { Logged } from '../memory/archive.ts';
import type { Scrubber } from './scrub.ts';

const rowsPerRead = 2000;

export async function eraseFromArchive({ store }: Core, chatId: string, scrubber: Scrubber): Promise<Change[]> {
  const changes = new Map<number, Change[]>();
  const scrub = ({ id, message, origin }: Logged): void => {
    if (!scrubber.hasVoice(storedOrigin(origin))) return;
    const rest = asFramed(scrubber.parts(partsIn(message)));
    if (!rest) changes.set(id, [erasing`DELETE FROM chat_log WHERE id = ${id}`]);
    else if (rest !== message)
      changes.set(id, [
        erasing`UPDATE chat_log SET message = ${rest}, indexed = 0 WHERE id = ${id}`,
        erasing`DELETE FROM passages WHERE log_id = ${id}`,
      ]);
  };
  for (const voice of scrubber.voices) {
    for (let after: number | undefined = 0; after !== undefined; ) {
      const rows: Logged[] = await store.all<Logged>(sql`
        SELECT id, message, origin FROM chat_log WHERE session_id = ${chatId} AND id > ${after}
        AND (origin IS NULL OR origin LIKE ${containing(JSON.stringify(voice))} ESCAPE '!') ORDER BY id LIMIT ${rowsPerRead}`);
      rows.forEach(scrub);
      after = rows.at(-1)?.id;
    }
  }
  return [...changes.values()].flat();
}
