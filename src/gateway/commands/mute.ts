// A muted chat takes no model step and its outbox is held, so whatever arrives meanwhile only waits.

import type { Core } from '../../core.ts';
import type { Asker, Command, Handled } from '../../feature.ts';
import { variable } from '../../session/history.ts';
import { defineAction, type Effect, type Handler, type Scope } from '../../session/hooks.ts';
import { withdraw } from '../../session/inbox.ts';
import { dropAnswersIn, hold, release } from '../../session/outbox.ts';
import { timezone } from '../../session/settings.ts';
import { requestStop } from '../../session/stop.ts';
import { durationMs, durationPattern } from '../../util/duration.ts';
import { UserError } from '../../util/errors.ts';
import { localTime, minuteMs } from '../../util/time.ts';
import { isMuted } from '../inbound/mute.ts';
import { adminsInGroups } from './risk.ts';
import { commandTexts, muteTexts as texts } from './texts.ts';

const forEver = Number.MAX_SAFE_INTEGER;
const longestMinutes = 525_600;
const duration = new RegExp(`^${durationPattern}$`);

/** The session's own copy of the hold, which costs a turn no query. */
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
  return mutedUntil.get(state) ? [{ type: 'paused', until: forEver }] : undefined;
}

export const endsByItself = (until: number): boolean => until < forEver;

/** Without `minutes`, until `unmute`. */
async function mute(core: Core, { person, chat }: Asker, minutes?: number): Promise<Handled> {
  const until = minutes ? core.clock.now() + minutes * minuteMs : forEver;
  // The turn of a chat that is muted already is one that waits, and must not be lost.
  const running = (await isMuted(core, chat)) ? undefined : await core.sessions.stateOf(chat);
  const zone = (await core.settings.of(chat)).get(timezone);
  return {
    reply: texts.muted(minutes ? localTime(until, zone) : undefined),
    changes: [
      hold(chat.address),
      dropAnswersIn(chat.address, { asker: person.id, others: true }),
      ...muted.post(chat.id, until),
      ...(running?.turn ? requestStop(chat.id, { turn: running.turn.number, calls: [], by: person }) : []),
      ...(minutes ? unmuted.post(chat.id, undefined, { key: timerKey, dueAt: until }) : [withdraw(chat.id, timerKey)]),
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
      help: texts.mute,
      risk: adminsInGroups,
      run: (args, incoming) => mute(core, incoming, args ? readMinutes(args) : undefined),
    },
    { name: 'unmute', help: texts.unmute, risk: adminsInGroups, run: (_, incoming) => unmute(core, incoming) },
  ];
}
