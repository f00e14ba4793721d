// Writes the chat log, always in a commit that happens anyway, and shows a turn what was said before it.

import type { Core } from '../../core.ts';
import type { Incoming } from '../../feature.ts';
import { frameMessage, type MessageData } from '../../gateway/inbound/intake.ts';
import { spoken } from '../../gateway/outbound/replies.ts';
import type { ModelReply } from '../../model/model.ts';
import { type Framed, frame } from '../../session/frame.ts';
import { variable } from '../../session/history.ts';
import type { Effect, Scope } from '../../session/hooks.ts';
import type { Input } from '../../session/inbox.ts';
import { selectSessions } from '../../session/records.ts';
import { timezone } from '../../session/settings.ts';
import type { Change } from '../../store/store.ts';
import { localTime } from '../../util/time.ts';
import { bytesOf, clipFramed, fairCap } from '../output/clip.ts';
import { pageBytes } from '../output/read-output.ts';
import { dropUnaddressed, keptSince, type Logged, logMessage, overheardAfter } from './log.ts';
import { memoryPrompts } from './prompts.ts';
import { contextMessages } from './settings.ts';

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
  return [logMessage(chat.id, framed, { at: now, expires: true })];
}

export async function takeMessages(core: Core, scope: Scope, inputs: readonly Input[]): Promise<Effect[]> {
  const { session, state, settings, now } = scope;
  const said = session.parentId ? [] : inputs.filter(({ source }) => source === 'message');
  const logged = said.map(({ text, data }) => {
    const expires = (data as MessageData | undefined)?.occasion === 'ambient';
    return logMessage(session.id, core.mask(text) as Framed, { at: now, turn: state.turnCount, expires });
  });
  if (said.length === 0 || session.address.type !== 'group') return logged;

  const rows = await overheardAfter(core.store, session.id, shownUpTo.get(state) ?? 0, settings.get(contextMessages));
  const newest = rows.at(-1);
  if (!newest) return logged;
  return [...logged, { type: 'note', text: memoryPrompts.overheard(excerpts(scope, rows)) }, shownUpTo.set(newest.id)];
}

export function logReply({ session, state, settings, now }: Scope, { message }: ModelReply): Change[] | undefined {
  const text = session.parentId ? '' : spoken(message.text);
  if (!text) return undefined;
  const framed = frame('message', { own: true, time: localTime(now, settings.get(timezone)) }, text);
  return [logMessage(session.id, framed, { at: now, turn: state.turnCount })];
}

export async function dropExpired({ sessions, settings }: Core, now: number): Promise<Change[]> {
  const chats = await sessions.select(selectSessions`
    WHERE s.place IS NOT NULL AND EXISTS (SELECT 1 FROM chat_log WHERE session_id = s.id AND expires = 1)`);
  const changes: Change[] = [];
  for (const chat of chats) changes.push(...dropUnaddressed(chat.id, keptSince(await settings.of(chat), now)));
  return changes;
}
