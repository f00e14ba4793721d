// Notices that the clock has been set back, whether Errand was running or not, and corrects the times that were
// stored while it ran ahead. Each of them would otherwise wait for that date to come again.

import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { correctSchedules } from '../../schedule/set-back.ts';
import { defineAction } from '../../session/actions.ts';
import { alarmSet } from '../../session/inbox.ts';
import { restartTimer, type Timer, timersAfter } from '../../session/timers.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { KeyedWorker } from '../../util/async.ts';
import { slackMs, suspectMs } from '../../util/clock.ts';
import { messageOf } from '../../util/errors.ts';

const checkEveryMs = 1000;

const unpause = defineAction('clock.unpause');

/** Only a pause with an end is lifted. Whatever caused it is then checked again. */
const unpauseHandler = unpause.handledBy(({ state }) =>
  (state.turn?.pausedUntil ?? Infinity) < Number.MAX_SAFE_INTEGER ? [{ type: 'paused', until: 0 }] : undefined,
);

function correctTimer(timer: Timer, now: number): Change[] {
  const { key, sessionId, setAt = now } = timer;
  // Work that waits for its budget checks again within minutes, so any later time is wrong.
  if (key === 'pause') return [...restartTimer(timer, now), ...unpause.post(sessionId, undefined)];
  return key.startsWith('budget:') || setAt > now + slackMs ? restartTimer(timer, now) : [];
}

function correctRecords(now: number): Change[] {
  const future = now + slackMs;
  return [
    // A chat's newest message is only ever replaced by a later one.
    sql`UPDATE newest_messages SET at = ${now - slackMs} WHERE at > ${future}`,
    // The expiry of ended work is counted from its end.
    sql`UPDATE errand_work SET started_at = started_at - ended_at + ${now}, ended_at = ${now} WHERE ended_at > ${future}`,
  ];
}

export function clockFeature({ clock, store, log, cards }: Core): Feature {
  let lastSeen = 0;
  let interval: NodeJS.Timeout | undefined;
  let unsubscribe: (() => void) | undefined;

  /** With no sign that the clock was ahead, only the few schedules that are far away are looked at. */
  async function correct(wasAhead: boolean): Promise<void> {
    const now = clock.now();
    try {
      const timers = await timersAfter(store, now + slackMs);
      const suspect = wasAhead ? timers : timers.filter(({ wakeAt }) => wakeAt > now + suspectMs);
      const restarted = timers.flatMap((timer) => correctTimer(timer, now));
      await store.commit([
        ...restarted,
        ...(await correctSchedules(store, suspect)),
        ...(await cards.redate(now + slackMs)),
        ...(wasAhead || restarted.length > 0 ? correctRecords(now) : []),
      ]);
      // The alarms look ahead from the latest time that they have seen.
      store.announce(alarmSet(now));
    } catch (error) {
      log.warn(`Timers could not be checked against the clock yet: ${messageOf(error)}`);
      // The next check then finds that the clock went back, and tries again.
      lastSeen = Infinity;
    }
  }

  const corrections = new KeyedWorker(() => correct(true));

  function checkClock(): void {
    const now = clock.now();
    const wentBack = now < lastSeen - checkEveryMs;
    lastSeen = now;
    if (wentBack) corrections.wake('');
  }

  return {
    name: 'clock',
    handlers: [unpauseHandler],
    async start() {
      lastSeen = clock.now();
      const ahead = await store.get(sql`
        SELECT 1 FROM sessions WHERE updated_at > ${lastSeen + slackMs}
        UNION ALL SELECT 1 FROM newest_messages WHERE at > ${lastSeen + slackMs} LIMIT 1`);
      await correct(ahead !== undefined);
      // The clock may be ahead only between two checks, but anything that is stored meanwhile sets an alarm.
      unsubscribe = store.on(alarmSet, checkClock);
      // This is not one of the clock's own timers, since the clock is what may be wrong.
      interval = setInterval(checkClock, checkEveryMs).unref();
    },
    async stop() {
      clearInterval(interval);
      unsubscribe?.();
      await corrections.drained();
    },
  };
}
