// The chat log: what people and the bot said in a chat, kept framed as the model reads it. It is only written
// in commits that happen anyway. A turn in a group is shown the messages that were overheard before it.

import type { Setting } from '../../config/settings/setting.ts';
import type { SettingValues } from '../../config/settings/settings.ts';
import { number } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import type { Incoming } from '../../feature.ts';
import { frameMessage, type MessageData, messageOrigin } from '../../gateway/inbound/intake.ts';
import { spoken } from '../../gateway/outbound/spoken.ts';
import type { ModelReply } from '../../model/model.ts';
import { type Framed, frame, nest } from '../../session/frame.ts';
import { variable } from '../../session/history.ts';
import type { Input } from '../../session/inbox.ts';
import { mergeOrigins, type Origin, saidAloud, storedOrigin, unknownOrigin } from '../../session/origin.ts';
import { selectSessions } from '../../session/records.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { timezone } from '../../session/settings.ts';
import { erasing, sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { dayMs, localTime } from '../../util/time.ts';
import { bytesOf, clipFramed, fairCap } from '../output/clip.ts';
import { pageBytes } from '../output/read-output.ts';
import { blankExpiring, clearDigests } from './digests.ts';
import { searchable } from './words.ts';

export const contextMessages: Setting<number> = {
  key: 'trigger.context',
  type: number({ min: 0, max: 500, whole: true }),
  default: 20,
  appliesTo: 'groups',
  help: {
    en: 'How many unaddressed messages the model sees before a turn',
    zh: '每轮之前给模型看多少条未点名机器人的消息',
  },
};

export const keepDays: Setting<number> = {
  key: 'history.keepDays',
  type: number({ min: 0, max: 36_500 }),
  default: 30,
  appliesTo: 'groups',
  help: { en: 'Days to keep unaddressed messages for recall', zh: '未点名机器人的消息保留多少天以供检索' },
};

/** Enough for a message's tags and a sentence. */
const shortestExcerpt = 300;

/** The id of the last overheard message that the model was shown. */
const shownUpTo = variable<number>('memory.shown');

/** Cuts the longest of these messages until together they take about half a page. */
export function excerpts(scope: Scope, rows: readonly Logged[]): Framed[] {
  const sizes = rows.map(({ message }) => bytesOf(message));
  const cap = Math.max(fairCap(sizes, pageBytes(scope) / 2), shortestExcerpt);
  return rows.map(({ message }) => clipFramed(message, cap));
}

export function logOverheard(core: Core, { message, chat, settings, now }: Incoming): Change[] {
  const files = (message.attachments ?? []).map(({ kind, name }) => frame('attachment', { kind, name }, ''));
  if (!message.text.trim() && files.length === 0) return [];
  const framed = core.mask(frameMessage(message, settings.get(timezone), files)) as Framed;
  return [logMessage(chat.id, framed, { at: now, expires: true, origin: messageOrigin(message) })];
}

export async function takeMessages(core: Core, scope: Scope, inputs: readonly Input[]): Promise<Effect[]> {
  const { session, state, settings, now } = scope;
  const said = session.parentId ? [] : inputs.filter(({ source }) => source === 'message');
  const logged = said.map(({ text, origin, data }) => {
    const expires = (data as MessageData | undefined)?.occasion === 'ambient';
    return logMessage(session.id, core.mask(text) as Framed, { at: now, turn: state.turnCount, expires, origin });
  });
  if (said.length === 0 || session.address.type !== 'group') return logged;

  const rows = await overheardAfter(core.store, session.id, shownUpTo.get(state) ?? 0, settings.get(contextMessages));
  const newest = rows.at(-1);
  if (!newest) return logged;
  return [
    ...logged,
    { type: 'note', text: nest('context', { type: 'overheard' }, excerpts(scope, rows)), origin: loggedOrigin(rows) },
    shownUpTo.set(newest.id),
  ];
}

export function logReply({ session, state, settings, now }: Scope, { message }: ModelReply): Change[] | undefined {
  const text = session.parentId ? '' : spoken(message.text);
  if (!text) return undefined;
  const framed = frame('message', { own: true, time: localTime(now, settings.get(timezone)) }, text);
  const origin = saidAloud(state.history.findLast(({ role }) => role === 'assistant')?.origin ?? unknownOrigin);
  return [logMessage(session.id, framed, { at: now, turn: state.turnCount, origin })];
}

export async function dropExpired({ sessions, settings }: Core, now: number): Promise<Change[]> {
  const chats = await sessions.select(selectSessions`
    WHERE s.place IS NOT NULL AND EXISTS (SELECT 1 FROM chat_log WHERE session_id = s.id AND expires = 1)`);
  const changes: Change[] = [];
  for (const chat of chats) changes.push(...dropUnaddressed(chat.id, keptSince(await settings.of(chat), now)));
  return changes;
}

// `turn` is null for an overheard message.
export const logTable = `CREATE TABLE chat_log (
  id SERIAL KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  at BIGINT NOT NULL,
  turn INTEGER,
  expires INTEGER NOT NULL,
  words TEXT NOT NULL,
  message TEXT NOT NULL
);
CREATE INDEX chat_log_by_chat ON chat_log (session_id, id);
CREATE INDEX chat_log_expiring ON chat_log (session_id, id, at) WHERE expires = 1`;

const longestMessageBytes = 64_000;

export interface Logged {
  id: number;
  at: number;
  message: Framed;
  origin: string | null;
}

export const loggedOrigin = (rows: readonly Logged[]): Origin =>
  mergeOrigins(rows.map(({ origin }) => storedOrigin(origin)));

/** A message that was not meant for the bot `expires`, even if it happened to open a turn. */
export function logMessage(
  chatId: string,
  framed: Framed,
  {
    at,
    turn,
    expires = false,
    origin = unknownOrigin,
  }: { at: number; turn?: number; expires?: boolean; origin?: Origin },
): Change {
  // PostgreSQL's text cannot hold a NUL.
  const message = clipFramed(framed, longestMessageBytes).replaceAll('\0', '\ufffd') as Framed;
  return sql`
    INSERT INTO chat_log (session_id, at, turn, expires, words, message, origin)
    VALUES (${chatId}, ${at}, ${turn ?? null}, ${Number(expires)}, ${searchable(message)}, ${message}, ${JSON.stringify(origin)})`;
}

/** The last `count` overheard messages after an id, oldest first. */
async function overheardAfter(store: Store, chatId: string, id: number, count: number): Promise<Logged[]> {
  const rows = await store.all<Logged>(sql`
    SELECT id, at, message, origin FROM chat_log
    WHERE session_id = ${chatId} AND expires = 1 AND turn IS NULL AND id > ${id} ORDER BY id DESC LIMIT ${count}`);
  return rows.reverse();
}

/** Unaddressed messages from before this time are no longer kept. */
export const keptSince = (settings: SettingValues, now: number): number =>
  Math.floor(now - settings.get(keepDays) * dayMs);

export function dropUnaddressed(chatId: string, before: number): Change[] {
  return [
    blankExpiring(chatId, before),
    erasing`DELETE FROM chat_log WHERE session_id = ${chatId} AND expires = 1 AND at < ${before}`,
  ];
}

export function clearLog(chatId: string): Change[] {
  return [erasing`DELETE FROM chat_log WHERE session_id = ${chatId}`, clearDigests(chatId)];
}
