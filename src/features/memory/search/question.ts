// Reads what a query asks for besides its terms.
import { sql } from '../../../store/database.ts';
import type { Store } from '../../../store/store.ts';
import { keyOf } from './text-index.ts';
import { termsOf } from './words.ts';

export function formOf(query: string): { isQuestion: boolean; asksWhen: boolean } {
  const asksWhen = /^(when|how long)\b|什么时候|何时|哪天|多久/i.test(query);
  return { asksWhen, isQuestion: asksWhen || /^(what|which|who|where|why|how)\b|[?？]$/i.test(query) };
}

/** The terms by which a message tells when something happened. */
export const timeTerms = [
  ...termsOf(`yesterday today tonight tomorrow ago last next recently week weekend month year
    monday tuesday wednesday thursday friday saturday sunday`),
  ...'昨天 前天 今天 今晚 明天 后天 最近 上周 下周 周末 星期 个月 去年 今年 明年'.split(' '),
];

const recentPassages = 500;

/**
 * Takes the names of the chats' recent speakers out of a query. With a name in it, a query is nearest in meaning to
 * the greetings that hold that name. The ranking favours a named speaker anyway.
 */
export async function withoutSpeakers(store: Store, chatIds: readonly string[], query: string): Promise<string> {
  let rest = query;
  for (const chatId of chatIds) {
    const rows = await store.all<{ sender: string }>(sql`
      SELECT DISTINCT sender FROM (
        SELECT sender FROM errand_passages WHERE session_id = ${chatId} ORDER BY position DESC LIMIT ${recentPassages}
      ) AS recent`);
    const keys = new Set(rows.flatMap(({ sender }) => sender.split(' ')));
    rest = rest.replace(/(\p{Lu}\p{L}+)(?:['’]s)? ?/gu, (whole, word) =>
      termsOf(word).every((term) => keys.has(keyOf(chatId, term))) ? '' : whole,
    );
  }
  return /\p{L}/u.test(rest) ? rest : query;
}
