// Notices that the clock has been set back, whether Errand was running or not.

import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { recallStranded } from '../../schedule/stranded.ts';
import { alarmSet } from '../../session/inbox.ts';
import { sql } from '../../store/database.ts';
import { KeyedWorker } from '../../util/async.ts';
import { slackMs, suspectMs } from '../../util/clock.ts';
import { messageOf } from '../../util/errors.ts';
import { redateNewestMessages, unpauseHandler, wakeParkedWork } from './set-back.ts';

const watchEveryMs = 1000;

export function clockFeature(core: Core): Feature {
  const { clock, store, log, cards } = core;
  let lastSeen = 0;
  let watch: NodeJS.Timeout | undefined;
  let unsubscribe: (() => void) | undefined;

  async function mend(horizonMs: number): Promise<void> {
    const now = clock.now();
    await store.commit([
      ...(await recallStranded(store, now + horizonMs)),
      ...(await cards.redate(now + slackMs)),
      ...(await wakeParkedWork(core, now)),
      ...(await redateNewestMessages(core, now)),
    ]);
    // The alarms look ahead from the latest time that they have seen.
    store.announce(alarmSet(now));
  }

  const mending = new KeyedWorker(() =>
    mend(slackMs).catch((error) => {
      log.warn(`The clock was set back, and timers could not be corrected yet: ${messageOf(error)}`);
      lastSeen = Infinity;
    }),
  );

  function look(): void {
    const now = clock.now();
    const wentBack = now < lastSeen - watchEveryMs;
    lastSeen = now;
    if (wentBack) mending.wake('');
  }

  return {
    name: 'clock',
    handlers: [unpauseHandler],
    async start() {
      lastSeen = clock.now();
      const ahead = await store.get(sql`SELECT id FROM sessions WHERE updated_at > ${lastSeen + slackMs} LIMIT 1`);
      // With no sign of a wrong clock, only the few schedules that are far away are looked at.
      await mend(ahead ? slackMs : suspectMs).catch(() => {
        lastSeen = Infinity;
      });
      // The clock may be ahead only between two looks, but anything that is stored meanwhile sets an alarm.
      unsubscribe = store.on(alarmSet, look);
      // Not a timer of the clock's, since that is what went wrong.
      watch = setInterval(look, watchEveryMs).unref();
    },
    async stop() {
      clearInterval(watch);
      unsubscribe?.();
      await mending.drained();
    },
  };
}
