// Deleting a chat erases what was said and saved in it. The group or person is still there, so the rules for it stay,
// and its people are told of whatever they were still counting on.
import { eraseAuditOfChat } from '../authority/audit.ts';
import { showPerson } from '../authority/cards/approval-text.ts';
import { addressKey } from '../chat.ts';
import { scopeOf } from '../config/settings/settings.ts';
import type { Core } from '../core.ts';
import type { Handled } from '../feature.ts';
import { notesOf } from '../features/memory/notes.ts';
import { eraseFailedSends } from '../gateway/commands/history.ts';
import { isMuted } from '../gateway/inbound/trigger.ts';
import { visibleFrom } from '../schedule/records.ts';
import { scheduleTexts } from '../schedule/texts.ts';
import { release, send } from '../session/outbox.ts';
import { newChat, type Session } from '../session/records.ts';
import { language } from '../session/settings.ts';
import { erasing, sql } from '../store/database.ts';
import type { Change } from '../store/store.ts';
import { closeStatus } from '../subtask/status-message.ts';
import { oneLine } from '../util/strings.ts';
import { lines, type Text } from '../util/text.ts';
import { deletionTexts, consoleTexts as texts } from './texts.ts';
import { count } from './views/status.ts';

const mostListed = 30;

/** Hands the chat's own settings to the chat that the next message there opens. */
function keepSettings(chat: Session): Change {
  const scope = scopeOf('session', newChat(chat.address, '', 0)) ?? '';
  return sql`UPDATE settings SET session_id = NULL, scope = ${scope} WHERE session_id = ${chat.id}`;
}

/** The timer that would end a mute goes with the chat, so the mute ends now, and what it held back is erased. */
async function endMute(core: Core, chat: Session): Promise<{ changes: Change[]; news?: Text }> {
  if (!(await isMuted(core, chat))) return { changes: [] };
  const chatKey = addressKey(chat.address);
  const held = await count(
    core,
    sql`SELECT COUNT(*) AS n FROM outbox WHERE chat_key = ${chatKey} AND urgent = 0 AND error IS NULL`,
  );
  return {
    changes: [erasing`DELETE FROM outbox WHERE chat_key = ${chatKey} AND urgent = 0`],
    news: deletionTexts.unmuted(held),
  };
}

/** Schedules are named by person and time, because their words are being erased. */
async function lossesOf({ store }: Core, chat: Session): Promise<Text[]> {
  const [notes, schedules] = [await notesOf(store, chat.id), await visibleFrom(store, chat)];
  const listed = schedules
    .slice(0, mostListed)
    .map((each) => deletionTexts.schedule(showPerson(each.person), scheduleTexts.timing(each)));
  return [
    ...(notes.length > 0 ? [deletionTexts.notes(notes.length)] : []),
    ...(schedules.length > 0
      ? [lines(deletionTexts.schedules(schedules.length), ...listed, schedules.length > mostListed && '…')]
      : []),
  ];
}

export async function deleteChat(core: Core, chat: Session): Promise<Handled> {
  const { sessions, clock } = core;
  const { id, address } = chat;
  const settings = await core.settings.of(chat);
  const mute = await endMute(core, chat);
  const news = [...(await lossesOf(core, chat)), ...(mute.news ? [mute.news] : [])];
  const state = await sessions.stateOf(chat);
  const status = closeStatus({ session: chat, state, settings, now: clock.now(), signal: AbortSignal.any([]) });
  return {
    reply: lines(texts.deleted(oneLine(chat.name) || id), ...news),
    changes: [
      keepSettings(chat),
      ...mute.changes,
      ...(await sessions.remove(id)),
      eraseAuditOfChat(id),
      eraseFailedSends(address),
      ...release(address),
      ...status.filter((effect): effect is Change => !('type' in effect)),
      ...(news.length > 0
        ? send(address, { text: lines(deletionTexts.heading, ...news)[settings.get(language)] })
        : []),
    ],
  };
}
