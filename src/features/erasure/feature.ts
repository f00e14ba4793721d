// Forgets a person everywhere. One commit erases her notes and posts an erasure to each chat that names her, so a
// crash can delay the rest but never lose it.
import { setImmediate } from 'node:timers/promises';
import type { Answer } from '../../authority/cards/card.ts';
import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { sessionsWithMail } from '../../session/mail-erasure.ts';
import { send } from '../../session/outbox.ts';
import type { Scope } from '../../session/scope.ts';
import { language } from '../../session/settings.ts';
import { containing, erasing, sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import type { Text } from '../../util/text.ts';
import { dmsOf } from '../memory/audience.ts';
import {
  accountsToForget,
  erasuresTable,
  forgetMeAnswered,
  forgottenRecently,
  noteErasure,
  wasJustForgotten,
} from '../memory/forget-me.ts';
import { copiesOf, notesBy, notesOf } from '../memory/notes.ts';
import { eraseNotes } from '../memory/redaction.ts';
import { eraseFromChat, eraseHerMessages, erasureDue, messagesDue, resumeErasures } from './chat.ts';

const forgotten = {
  en: "Forgotten. Where I am still working for someone else, your words go as soon as that ends. The chat app's own copies are yours to delete.",
  zh: '已忘记。如果我还在某处为别人工作，你的话会在工作结束后立即删除。聊天软件里的消息请自行删除。',
};

/** The chats that hold her voice, or one of her messages. Her id is followed by a quote mark, which JSON may escape. */
async function chatsNaming({ store, sessions }: Core, account: string): Promise<string[]> {
  const [bare, escaped] = [containing(`"${account}"`), containing(`id=\\"${account}\\"`)];
  const found = new Set<string>();
  // One search of all sessions would hold SQLite for seconds.
  for (const { id, rootId } of await store.records<{ id: string; rootId: string }>(
    sql`SELECT id, root_id FROM sessions`,
  )) {
    if (found.has(rootId)) continue;
    const naming = await store.get(sql`
      SELECT 1 FROM journal WHERE session_id = ${id} AND (events LIKE ${bare} ESCAPE '!' OR events LIKE ${escaped} ESCAPE '!')
      UNION ALL SELECT 1 FROM chat_log
        WHERE session_id = ${id} AND (message LIKE ${bare} ESCAPE '!' OR origin LIKE ${bare} ESCAPE '!')
      UNION ALL SELECT 1 FROM schedules WHERE session_id = ${id} AND schedule LIKE ${bare} ESCAPE '!'
      UNION ALL SELECT 1 FROM errand_uploads WHERE session_id = ${id} AND person = ${account}
      LIMIT 1`);
    if (naming) found.add(rootId);
    await setImmediate();
  }
  const awaiting = await sessions.select(sessionsWithMail(`"${account}"`));
  return [...found, ...awaiting.map(({ rootId }) => rootId)];
}

async function forget(core: Core, { session, settings, now }: Scope, { choice, by }: Answer): Promise<Change[]> {
  if (choice !== 'approve' || !by) return [];
  const accounts = await accountsToForget(core, by.id);
  const tell = (text: Text): Change[] => send(session.address, { text: text[settings.get(language)], urgent: true });
  // Several cards may have been open at once.
  if (await wasJustForgotten(core, by.id)) return tell(forgottenRecently);
  const dms = (await dmsOf(core, accounts)).map(({ id }) => id);
  const notes = [
    ...(await notesBy(core.store, accounts)).filter(({ chatId }) => !dms.includes(chatId)),
    ...(await Promise.all(dms.map((id) => notesOf(core.store, id)))).flat(),
  ];
  const withCopies = [...notes, ...(await Promise.all(notes.map((note) => copiesOf(core.store, note)))).flat()];
  const notesIn = (id: string): string[] => withCopies.filter(({ chatId }) => chatId === id).map(({ text }) => text);
  const chats = new Set([...dms, ...(await Promise.all(accounts.map((id) => chatsNaming(core, id)))).flat()]);
  return [
    ...(await eraseNotes(core, notes)),
    ...accounts.map((id) => erasing`DELETE FROM errand_dead_letters WHERE sender = ${id}`),
    ...[...chats].flatMap((id) => erasureDue.post(id, { accounts, words: notesIn(id) })),
    ...accounts.map((id) => noteErasure(id, now)),
    ...tell(forgotten),
  ];
}

export function erasureFeature(core: Core): Feature {
  return {
    name: 'erasure',
    schema: [erasuresTable],
    handlers: [
      forgetMeAnswered.handledBy((scope, answer) => forget(core, scope, answer)),
      erasureDue.handledBy((scope, erasure) => eraseFromChat(core, scope, erasure)),
      messagesDue.handledBy((scope, accounts) => eraseHerMessages(core, scope, accounts)),
    ],
    turnEnded: resumeErasures,
  };
}
