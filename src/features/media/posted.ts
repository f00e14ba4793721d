// People post a file and then ask about it. A file that was not meant for the bot is only noted, and is downloaded
// if the bot is addressed soon afterwards.

import type { InboundDeletion } from '../../adapters/adapter.ts';
import { restoreAttachment, type StoredAttachment } from '../../adapters/attachments.ts';
import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Heard, Incoming } from '../../feature.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { minuteMs } from '../../util/time.ts';
import { contextMessages } from '../memory/log.ts';
import { mostAttachments, type Offered } from './download.ts';

export const postedTable = `CREATE TABLE errand_posted_files (
  id SERIAL KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  platform TEXT NOT NULL,
  chat TEXT NOT NULL,
  message_id TEXT NOT NULL,
  at BIGINT NOT NULL,
  post TEXT NOT NULL
);
CREATE INDEX errand_posted_files_by_chat ON errand_posted_files (session_id, id)`;

interface Post {
  poster: Person;
  files: StoredAttachment[];
}

/** How long after posting a file its poster, and anyone else, is taken to be asking about it. */
const ownMs = 30 * minuteMs;
const othersMs = 5 * minuteMs;
const mostPostsTaken = 3;
const mostPostsKept = 20;

export function notePosted({ isOverheard, message, chat, person, settings, now }: Heard): Change[] | undefined {
  const files = message.attachments?.filter(({ kind, ref }) => kind !== 'voice' && ref !== undefined);
  if (!isOverheard || !files?.length || settings.get(contextMessages) === 0) return undefined;
  const post: Post = { poster: person, files: files.slice(0, mostAttachments) };
  return [
    sql`
      INSERT INTO errand_posted_files (session_id, platform, chat, message_id, at, post)
      VALUES (${chat.id}, ${chat.address.platform}, ${chat.address.chat}, ${message.id ?? ''}, ${now}, ${JSON.stringify(post)})`,
    sql`
      DELETE FROM errand_posted_files WHERE session_id = ${chat.id}
      AND id NOT IN (SELECT id FROM errand_posted_files WHERE session_id = ${chat.id} ORDER BY id DESC LIMIT ${mostPostsKept})`,
  ];
}

/** The asker's own latest files, or else the latest post of anyone. The changes make sure that each is offered once. */
export async function takePosted(
  { store, platforms, authority }: Core,
  { chat, person, now }: Incoming,
): Promise<{ files: Offered[]; changes: Change[] }> {
  const rows = await store.all<{ id: number; at: number; post: string }>(
    sql`SELECT id, at, post FROM errand_posted_files WHERE session_id = ${chat.id} AND at > ${now - ownMs} ORDER BY id`,
  );
  const posts = rows.map(({ post, ...row }) => ({ ...row, ...(JSON.parse(post) as Post) }));
  const own = posts.filter(({ poster }) => poster.id === person.id).slice(-mostPostsTaken);
  const latest = posts.at(-1);
  const isFresh = latest && now - latest.at < othersMs && (await authority.rankOf(latest.poster, chat.address)) >= 0;
  const taken = own.length === 0 && isFresh ? [latest] : own;
  const adapter = platforms.adapter(chat.address.platform);
  const files = taken.flatMap(({ poster, files }) =>
    files.map((file) => ({ ...restoreAttachment(file, adapter), poster })),
  );
  // What was posted before these has been passed over, and must not come with the next question.
  const spent = posts.filter(
    (post) => post.id <= (taken.at(-1)?.id ?? 0) && (own.length === 0 || post.poster.id === person.id),
  );
  return {
    files: files.slice(-mostAttachments),
    changes: spent.map(({ id }) => sql`DELETE FROM errand_posted_files WHERE id = ${id}`),
  };
}

export function forgetPosted({ address, ids }: Pick<InboundDeletion, 'address' | 'ids'>): Change[] {
  return ids.map(
    (id) =>
      sql`DELETE FROM errand_posted_files WHERE platform = ${address.platform} AND chat = ${address.chat} AND message_id = ${id}`,
  );
}

export const clearPosted = (chatId: string): Change =>
  sql`DELETE FROM errand_posted_files WHERE session_id = ${chatId}`;

export const expirePosted = (now: number): Change => sql`DELETE FROM errand_posted_files WHERE at <= ${now - ownMs}`;
