// A muted chat takes no model step and its outbox is held, so whatever arrives meanwhile only waits.

import type { Core } from '../../core.ts';
import type { Asker, Command, Handled } from '../../feature.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { variable } from '../../session/history.ts';
import { readInbox, withdraw } from '../../session/inbox.ts';
import { dropAnswersIn, hold, release } from '../../session/outbox.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { timezone } from '../../session/settings.ts';
import { requestStop } from '../../session/stop.ts';
import { durationMs, durationPattern } from '../../util/duration.ts';
import { UserError } from '../../util/errors.ts';
import type { Text } from '../../util/text.ts';
import { minuteMs, shownTime } from '../../util/time.ts';
import { isMuted } from '../inbound/trigger.ts';
import { adminsInGroups } from './run.ts';
import { commandTexts } from './texts.ts';

const texts = {
  muted: (until: Text | undefined): Text => ({
    en: `Muted until ${until?.en ?? '/unmute'}. Results and one-off reminders will wait; commands and cards still work.`,
    zh: `已静音，直到 ${until?.zh ?? '/unmute'}。结果和一次性提醒会留到那时；命令和卡片照常可用。`,
  }),
  unmuted: { en: 'I am back.', zh: '我回来了。' },
  notMuted: { en: 'This chat is not muted.', zh: '本聊天没有静音。' },
};

const forever = Number.MAX_SAFE_INTEGER;
const longestMinutes = 525_600;
const duration = new RegExp(`^${durationPattern}$`);

/** The hold is copied into the session's state, so that a turn can check it without a query. */
export const mutedUntil = variable<number>('mute.until');
const muted = defineAction<number>('mute.begin');
const unmuted = defineAction('mute.end');
const timerKey = 'mute.end';

export const muteHandlers: Handler[] = [
  muted.handledBy(({ session }, until) => [mutedUntil.set(until), hold(session.address)]),
  unmuted.handledBy(({ session }) => [
    mutedUntil.set(undefined),
    { type: 'paused', until: 0 },
    ...release(session.address),
  ]),
];

export function pauseWhileMuted({ state }: Scope): Effect[] | undefined {
  return mutedUntil.get(state) ? [{ type: 'paused', until: forever }] : undefined;
}

/** When a mute ends by itself. The timer is asked, since it is what moves when the clock is corrected. */
export async function muteEndsAt({ store }: Core, chatId: string): Promise<number | undefined> {
  return (await readInbox(store, chatId, forever)).find(({ key }) => key === timerKey)?.wakeAt;
}

/** Without `minutes`, the chat stays muted until `/unmute`. */
async function mute(core: Core, { person, chat }: Asker, minutes?: number): Promise<Handled> {
  const now = core.clock.now();
  const until = minutes ? now + minutes * minuteMs : forever;
  // If the chat is muted already, its turn is only waiting for `/unmute`, so it is not stopped.
  const running = (await isMuted(core, chat)) ? undefined : await core.sessions.stateOf(chat);
  const zone = (await core.settings.of(chat)).get(timezone);
  return {
    reply: texts.muted(minutes ? shownTime(until, zone) : undefined),
    changes: [
      hold(chat.address),
      dropAnswersIn(chat.address, { asker: person.id, others: true }),
      ...muted.post(chat.id, until),
      ...(running?.turn ? requestStop(chat.id, { turn: running.turn.number, calls: [], by: person }) : []),
      ...(minutes
        ? unmuted.post(chat.id, undefined, { key: timerKey, dueAt: until, setAt: now })
        : [withdraw(chat.id, timerKey)]),
    ],
  };
}

async function unmute(core: Core, { chat }: Asker): Promise<Handled> {
  if (!(await isMuted(core, chat))) return { reply: texts.notMuted };
  return {
    reply: texts.unmuted,
    changes: [...release(chat.address), ...unmuted.post(chat.id, undefined, { key: timerKey })],
  };
}

function readMinutes(typed: string): number {
  const text = typed.normalize('NFKC').toLowerCase();
  const minutes = duration.test(text) ? durationMs(text) / minuteMs : Number(text);
  if (minutes > 0 && minutes <= longestMinutes) return minutes;
  throw new UserError(commandTexts.usage('/mute, /mute 30, /mute 2h, /mute 7d'));
}

export function muteCommands(core: Core): Command[] {
  return [
    {
      name: 'mute',
      usage: '[MINUTES]',
      help: { en: 'Stop this turn and keep me quiet here', zh: '停止这一轮，并让我在这里保持安静' },
      risk: adminsInGroups,
      run: (args, incoming) => mute(core, incoming, args ? readMinutes(args) : undefined),
    },
    {
      name: 'unmute',
      help: { en: 'Let me speak here again', zh: '让我恢复发言' },
      risk: adminsInGroups,
      run: (_, incoming) => unmute(core, incoming),
    },
  ];
}
