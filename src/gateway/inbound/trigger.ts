// Decides which messages the model is asked to answer.

import type { Setting } from '../../config/settings/setting.ts';
import { choice, list, number } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import type { Incoming } from '../../feature.ts';
import { isHeld } from '../../session/outbox.ts';
import type { Session } from '../../session/records.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { escapeRegExp } from '../../util/strings.ts';
import { isWithin } from '../../util/time.ts';

/** A chat is muted for as long as its outbox is held. */
export function isMuted({ store }: Core, chat: Session): Promise<boolean> {
  return isHeld(store, chat.address);
}

/** `addressed` expects an answer. After `ambient`, the model may stay silent. */
export type Occasion = 'addressed' | 'ambient';

export interface Triggered {
  opensTurn?: Occasion;
  changes?: Change[];
}

export const triggerMode: Setting<'mention' | 'all' | 'ambient'> = {
  key: 'trigger',
  type: choice('mention', 'all', 'ambient'),
  default: 'mention',
  appliesTo: 'groups',
  help: {
    en: 'mention: answer when addressed; all: answer everything; ambient: also join in now and then',
    zh: 'mention：被叫到才回答；all：回答所有消息；ambient：还会偶尔插话',
  },
};

const names: Setting<readonly string[]> = {
  key: 'names',
  type: list,
  default: [],
  appliesTo: 'groups',
  help: { en: 'Words that address the bot as a mention does', zh: '与 @ 效果相同的称呼' },
};

const every: Setting<number> = {
  key: 'trigger.every',
  type: number({ min: 1, whole: true }),
  default: 5,
  appliesTo: 'groups',
  help: {
    en: 'In ambient mode, messages between two chances to join in',
    zh: 'ambient 模式下，每隔多少条消息插话一次',
  },
};

const cooldownSeconds: Setting<number> = {
  key: 'trigger.cooldownSeconds',
  type: number({ min: 0 }),
  default: 10,
  appliesTo: 'groups',
  help: {
    en: 'In ambient mode, the least seconds between two of those',
    zh: 'ambient 模式下，两次插话至少间隔多少秒',
  },
};

export const triggerSettings: readonly Setting[] = [triggerMode, names, every, cooldownSeconds];

export const ambientTable = `CREATE TABLE ambient (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  unanswered INTEGER NOT NULL,
  joined_at BIGINT NOT NULL
)`;

/** Matches a letter of a script that puts spaces between its words. */
const spaced = '[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\d_]';
const withinWord = `(?<=${spaced})(?=${spaced})`;

/** "Max" is not in "maximum", but "小助" is in "请小助看看". */
export function hasName(text: string, name: string): boolean {
  return new RegExp(`(?!${withinWord})${escapeRegExp(name)}(?!${withinWord})`, 'iu').test(text);
}

export function isAddressed({ message, settings }: Incoming): boolean {
  if (message.address.type === 'dm' || message.mentionsBot || message.quote?.fromBot) return true;
  return !message.forwarded && settings.get(names).some((name) => hasName(message.text, name));
}

export function expectsAnswer(incoming: Incoming): boolean {
  return isAddressed(incoming) || incoming.settings.get(triggerMode) === 'all';
}

export async function trigger(core: Core, incoming: Incoming): Promise<Triggered> {
  const { address } = incoming.chat;
  const expected = expectsAnswer(incoming);
  if (!expected && incoming.settings.get(triggerMode) !== 'ambient') return {};
  // What is said in a muted group is only context. In a muted DM it waits for its answer.
  if (address.type === 'group' && (await isMuted(core, incoming.chat))) return {};
  return expected ? { opensTurn: 'addressed' } : joinIn(core, incoming);
}

async function joinIn({ store }: Core, { chat, settings, now }: Incoming): Promise<Triggered> {
  const row = await store.get<{ unanswered: number; joined_at: number }>(
    sql`SELECT unanswered, joined_at FROM ambient WHERE session_id = ${chat.id}`,
  );
  const unanswered = (row?.unanswered ?? 0) + 1;
  const joinedAt = row?.joined_at ?? 0;
  const joins = unanswered >= settings.get(every) && !isWithin(settings.get(cooldownSeconds) * 1000, joinedAt, now);
  const count = sql`
    INSERT INTO ambient (session_id, unanswered, joined_at) VALUES (${chat.id}, ${joins ? 0 : unanswered}, ${joins ? now : joinedAt})
    ON CONFLICT (session_id) DO UPDATE SET unanswered = excluded.unanswered, joined_at = excluded.joined_at`;
  return { opensTurn: joins ? 'ambient' : undefined, changes: [count] };
}
