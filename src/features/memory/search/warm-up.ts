// The first search of a long chat would have to read its vectors into memory, and would run code that is not yet
// compiled. Both are done ahead of it, in the background.
import { setImmediate } from 'node:timers/promises';
import type { Framed } from '../../../session/frame.ts';
import { sql } from '../../../store/database.ts';
import type { Store } from '../../../store/store.ts';
import { passagesOf } from './passages.ts';
import { endOfTime, type Source, searchArchive } from './search.ts';
import type { VectorIndex } from './vectors.ts';
import { queryTerms } from './words.ts';

/** A shorter chat is searched quickly enough anyway. */
export const longChat = 2000;
const rehearsals = 5;

export async function warmUp(store: Store, vectors: VectorIndex, model: string, signal: AbortSignal): Promise<void> {
  const chats = await store.all<{ id: string }>(sql`
    SELECT id FROM sessions s WHERE EXISTS (SELECT 1 FROM errand_passages WHERE session_id = s.id AND position > ${longChat})
    ORDER BY (SELECT MAX(id) FROM chat_log WHERE session_id = s.id) DESC`);
  for (const { id } of chats) if (model && !signal.aborted) await vectors.preload(id, model);

  const chatId = chats[0]?.id;
  if (!chatId) return;
  const latest = await store.all<{ message: Framed }>(
    sql`SELECT message FROM chat_log WHERE session_id = ${chatId} ORDER BY id DESC LIMIT ${rehearsals}`,
  );
  const source: Source = { chatId, since: 0, until: endOfTime, keptSince: 0, exceptTurn: 0 };
  const vector = await vectors.sample(chatId, model);
  const nearest = vector && (() => vectors.nearest(source, model, vector));
  for (const { message } of latest) {
    await setImmediate();
    if (signal.aborted) return;
    const terms = queryTerms(passagesOf(message)[0]?.text ?? '');
    await searchArchive(store, [source], { terms, nearest, namesTime: () => 0 }, 1);
  }
}
