// Writes what is said into the archive, in commits that happen anyway.
// A turn in a group is shown the messages that were overheard before it.

import type { Setting } from '../../config/settings/setting.ts';
import type { SettingValues } from '../../config/settings/settings.ts';
import { number } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import type { Incoming } from '../../feature.ts';
import { frameMessage, hasWords, messageOrigin } from '../../gateway/inbound/framing.ts';
import type { MessageData } from '../../gateway/inbound/intake.ts';
import { spoken } from '../../gateway/outbound/spoken.ts';
import type { ModelReply } from '../../model/model.ts';
import { type Framed, frame, nest } from '../../session/frame.ts';
import type { Input } from '../../session/inbox.ts';
import { saidAloud, unknownOrigin } from '../../session/origin.ts';
import { selectSessions } from '../../session/records.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { timezone } from '../../session/settings.ts';
import { sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { dayMs, localTime } from '../../util/time.ts';
import { bytesOf, clipFramed, fairCap } from '../output/clip.ts';
import { pageBytes } from '../output/read-output.ts';
import { dropUnaddressed, type Logged, loggedOrigin, logMessage } from './archive.ts';
import { shownUpTo } from './overheard.ts';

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

/** Cuts the longest of these messages until together they take about half a page. */
export function excerpts(scope: Scope, rows: readonly Logged[]): Framed[] {
  const sizes = rows.map(({ message }) => bytesOf(message));
  const cap = Math.max(fairCap(sizes, pageBytes(scope) / 2), shortestExcerpt);
  return rows.map(({ message }) => clipFramed(message, cap));
}

export function logOverheard(core: Core, { message, chat, settings, now }: Incoming): Change[] {
  const files = (message.attachments ?? []).map(({ kind, name }) => frame('attachment', { kind, name }, ''));
  if (!hasWords(message) && files.length === 0) return [];
  const framed = core.mask(frameMessage(message, settings.get(timezone), files)) as Framed;
  const entry = { at: now, saidAt: message.at, messageId: message.id, expires: true, origin: messageOrigin(message) };
  return [logMessage(chat.id, framed, entry)];
}

export async function takeMessages(core: Core, scope: Scope, inputs: readonly Input[]): Promise<Effect[]> {
  const { session, state, settings, now } = scope;
  const said = session.parentId ? [] : inputs.filter(({ source }) => source === 'message');
  const logged = said.map(({ text, origin, data }) => {
    const { id: messageId, at: saidAt, occasion } = (data ?? {}) as Partial<MessageData>;
    const entry = { at: now, saidAt, messageId, turn: state.turnCount, expires: occasion === 'ambient', origin };
    return logMessage(session.id, core.mask(text) as Framed, entry);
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

export async function dropExpired({ sessions, settings, store }: Core, now: number): Promise<Change[]> {
  const chats = await sessions.select(selectSessions`
    WHERE s.place IS NOT NULL AND EXISTS (SELECT 1 FROM chat_log WHERE session_id = s.id AND expires = 1)`);
  const changes: Change[] = [];
  for (const chat of chats)
    changes.push(...(await dropUnaddressed(store, chat.id, keptSince(await settings.of(chat), now))));
  return changes;
}

/** The last `count` overheard messages after an id, oldest first. */
async function overheardAfter(store: Store, chatId: string, id: number, count: number): Promise<Logged[]> {
  const rows = await store.all<Logged>(sql`
    SELECT id, message, origin FROM chat_log
    WHERE session_id = ${chatId} AND expires = 1 AND turn IS NULL AND id > ${id} ORDER BY id DESC LIMIT ${count}`);
  return rows.reverse();
}

/** Unaddressed messages from before this time are no longer kept. */
export const keptSince = (settings: SettingValues, now: number): number =>
  Math.floor(now - settings.get(keepDays) * dayMs);
