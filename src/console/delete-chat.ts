// Deleting a chat erases what was said and saved in it. The group or person is still there, so the rules for it stay,
// and its people are told of whatever they were still counting on.
import { eraseAuditOfChat } from '../authority/audit.ts';
import { showPerson } from '../authority/cards/lines.ts';
import { addressKey } from '../chat.ts';
import { scopeOf } from '../config/settings/settings.ts';
import type { Core } from '../core.ts';
import type { Handled } from '../feature.ts';
import { clearLog } from '../features/memory/archive.ts';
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
import { minuteMs } from '../util/time.ts';
import { deletionDue } from './deletion-mail.ts';
import { count, rowsOf } from './views/status.ts';

/** What a deleted chat is told, and the owner too. */
const texts = {
  heading: {
    en: 'The owner has deleted all that I kept of this chat. Settings and levels stay.',
    zh: '主人删除了我保存的本聊天的全部内容。设置和等级会保留。',
  },
  notes: (count: number): Text => ({ en: `Notes erased: ${count}.`, zh: `已删除 ${count} 条笔记。` }),
  schedules: (count: number): Text => ({
    en: `Reminders and other schedules cancelled: ${count}. Set again any that are still wanted.`,
    zh: `已取消 ${count} 项提醒或定时任务，仍然需要的请重新设置。`,
  }),
  schedule: (who: string, timing: Text): Text => ({ en: `• ${who}: ${timing.en}`, zh: `• ${who}：${timing.zh}` }),
  unmuted: (held: number): Text => ({
    en: `The chat is no longer muted.${held > 0 ? ` Held messages dropped: ${held}.` : ''}`,
    zh: `本聊天已解除静音。${held > 0 ? `静音期间积压的 ${held} 条消息已丢弃。` : ''}`,
  }),
};

const mostListed = 30;

export function deletedText({ id, name }: Session): Text {
  const shown = oneLine(name) || id;
  return { en: `Deleted ${shown}.`, zh: `已删除 ${shown}。` };
}

/** Hands the chat's own settings, but not what its platform suggested, to the chat that the next message there opens. */
function keepSettings(chat: Session): Change {
  const scope = scopeOf('session', newChat(chat.address, '', 0)) ?? '';
  return sql`UPDATE settings SET session_id = NULL, scope = ${scope} WHERE scope = ${scopeOf('session', chat) ?? ''}`;
}

/** The timer that would end a mute goes with the chat, so the mute ends now, and what it held back is erased. */
async function endMute(core: Core, chat: Session): Promise<{ changes: Change[]; news?: Text }> {
  if (!(await isMuted(core, chat))) return { changes: [] };
  const chatKey = addressKey(chat.address);
  const held = await count(core, rowsOf`outbox WHERE chat_key = ${chatKey} AND urgent = 0 AND error IS NULL`);
  return {
    changes: [erasing`DELETE FROM outbox WHERE chat_key = ${chatKey} AND urgent = 0`],
    news: texts.unmuted(held),
  };
}

/** Schedules are named by person and time, because their words are being erased. */
async function lossesOf({ store }: Core, chat: Session): Promise<Text[]> {
  const [notes, schedules] = [await notesOf(store, chat.id), await visibleFrom(store, chat)];
  const listed = schedules
    .slice(0, mostListed)
    .map((each) => texts.schedule(showPerson(each.person), scheduleTexts.timing(each)));
  return [
    ...(notes.length > 0 ? [texts.notes(notes.length)] : []),
    ...(schedules.length > 0
      ? [lines(texts.schedules(schedules.length), ...listed, schedules.length > mostListed && '…')]
      : []),
  ];
}

export async function deleteChat(core: Core, chat: Session): Promise<Handled> {
  const { sessions, clock } = core;
  const { id, address } = chat;
  // A long archive goes in many commits. If a crash comes between them, this mail finishes the deletion.
  await core.store.commit(deletionDue.post(id, undefined, { key: deletionDue.name, dueAt: clock.now() + minuteMs }));
  const restOfArchive = await clearLog(core.store, id);
  const settings = await core.settings.of(chat);
  const mute = await endMute(core, chat);
  const news = [...(await lossesOf(core, chat)), ...(mute.news ? [mute.news] : [])];
  const state = await sessions.stateOf(chat);
  const status = closeStatus({ session: chat, state, settings, now: clock.now(), signal: AbortSignal.any([]) });
  return {
    reply: lines(deletedText(chat), ...news),
    changes: [
      keepSettings(chat),
      ...mute.changes,
      ...restOfArchive,
      ...(await sessions.remove(id)),
      eraseAuditOfChat(id),
      eraseFailedSends(address),
      ...release(address),
      ...status.filter((effect): effect is Change => !('type' in effect)),
      ...(news.length > 0 ? send(address, { text: lines(texts.heading, ...news)[settings.get(language)] }) : []),
    ],
  };
}
