// What could not be handled is kept for the owner to look at, within bounds, and its chat is told.

import { type Address, addressKey, type Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { actionFailed } from '../../session/failed-mail.ts';
import { type Action, post } from '../../session/inbox.ts';
import { send } from '../../session/outbox.ts';
import type { Session } from '../../session/records.ts';
import { language } from '../../session/settings.ts';
import { guarded, sql } from '../../store/database.ts';
import { type Change, type Store, topic } from '../../store/store.ts';
import { ownPrefix } from '../../util/reserved-names.ts';
import { oneLine } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import { dayMs, minuteMs } from '../../util/time.ts';
import { backlogTable } from './queue.ts';

const texts = {
  mailGivenUp: (handler: string): Text => ({
    en: `I gave up on some work for this chat (${handler}), because what handles it is gone or keeps failing. The owner can see why, and retry it, under Health.`,
    zh: `我放弃了本聊天的一项工作（${handler}），因为处理它的功能已不存在或一直出错。主人可以在“运行状况”里查看原因并重试。`,
  }),
};

const deadLettersTable = `CREATE TABLE errand_dead_letters (
  id SERIAL KEY,
  at BIGINT NOT NULL,
  chat_key TEXT NOT NULL,
  sender TEXT NOT NULL,
  envelope TEXT NOT NULL
)`;

const bounds = { inAll: 200, perChat: 20, keepMs: 30 * dayMs, textLength: 1000, mailLength: 64_000 };
const noticesPerMinute = 3;

interface Unhandled {
  kind: 'message' | 'press' | 'join' | 'move' | 'unknown' | 'mail';
  address: Address;
  sender?: Person;
  /** A message's words, or the name of the handler that mail was for. */
  text: string;
  error: string;
  /** The mail itself is kept, so that the owner can retry it. */
  mail?: { sessionId: string; action: Action };
}

export type DeadLetter = Unhandled & { id: number; at: number };

export const deadLetterKept = topic<null>('gateway.dead-letter', 'shared');

export function keepDeadLetter({ clock, mask }: Core, letter: Unhandled): Change[] {
  const { address, sender, text, error, mail } = letter;
  const chatKey = addressKey(address);
  const excerpt = (words: string): string => oneLine(mask(words), bounds.textLength);
  const kept: Unhandled = {
    ...letter,
    sender: sender && { id: sender.id, name: oneLine(String(sender.name)) },
    text: excerpt(text),
    error: excerpt(error),
    mail: JSON.stringify(mail ?? '').length <= bounds.mailLength ? mail : undefined,
  };
  return [
    sql`
      INSERT INTO errand_dead_letters (at, chat_key, sender, envelope)
      VALUES (${clock.now()}, ${chatKey}, ${sender?.id ?? ''}, ${JSON.stringify(kept)})`,
    sql`
      DELETE FROM errand_dead_letters WHERE chat_key = ${chatKey}
      AND id NOT IN (SELECT id FROM errand_dead_letters WHERE chat_key = ${chatKey} ORDER BY id DESC LIMIT ${bounds.perChat})`,
    sql`DELETE FROM errand_dead_letters WHERE id NOT IN (SELECT id FROM errand_dead_letters ORDER BY id DESC LIMIT ${bounds.inAll})`,
    deadLetterKept(null),
  ];
}

/** Limits the notices about dead letters, so that someone who causes many of them gets only a few answers. */
export async function mayTell({ store, clock }: Core, address: Address, sender?: Person): Promise<boolean> {
  const recent = await store.all(sql`
    SELECT id FROM errand_dead_letters
    WHERE chat_key = ${addressKey(address)} AND sender = ${sender?.id ?? ''} AND at > ${clock.now() - minuteMs}`);
  return recent.length < noticesPerMinute;
}

/** Newest first. */
export async function deadLetters(store: Store): Promise<DeadLetter[]> {
  const rows = await store.all<{ id: number; at: number; envelope: string }>(
    sql`SELECT id, at, envelope FROM errand_dead_letters ORDER BY id DESC`,
  );
  return rows.map(({ id, at, envelope }) => ({ ...JSON.parse(envelope), id, at }));
}

export function dismiss({ id }: DeadLetter): Change[] {
  return [guarded`DELETE FROM errand_dead_letters WHERE id = ${id}`];
}

/** Returns undefined unless the dead letter holds mail, since nothing else can be retried. */
export function postAgain(letter: DeadLetter): Change[] | undefined {
  return letter.mail && [...dismiss(letter), ...post(letter.mail.sessionId, letter.mail.action)];
}

function forgetChat({ address, parentId }: Session): Change[] {
  return parentId ? [] : [sql`DELETE FROM errand_dead_letters WHERE chat_key = ${addressKey(address)}`];
}

export function deadLettersFeature(core: Core): Feature {
  return {
    name: 'dead-letters',
    schema: [[deadLettersTable, backlogTable].join(';\n')],
    handlers: [
      actionFailed.handledBy(async ({ session: { id, address }, settings }, { action, error }) => {
        const name = action.handler.replace(ownPrefix, '');
        const text = texts.mailGivenUp(name)[settings.get(language)];
        // The input that it was to complete has been withdrawn.
        const mail = action.completes ? undefined : { sessionId: id, action };
        return [
          ...((await mayTell(core, address)) ? send(address, { text }) : []),
          ...keepDeadLetter(core, { kind: 'mail', address, text: name, error, mail }),
        ];
      }),
    ],
    clearing: ({ session }) => forgetChat(session),
    deleting: forgetChat,
    tidy: (now) => [sql`DELETE FROM errand_dead_letters WHERE at < ${now - bounds.keepMs}`],
  };
}
