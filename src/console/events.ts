// Tells an open page when to read again. It carries no data, so a hint that is lost costs only a delay.
import type { SSEStreamingApi } from 'hono/streaming';
import { healthChanged } from '../adapters/platforms.ts';
import { cardsChanged } from '../authority/cards/cards.ts';
import { deadLetterKept } from '../gateway/inbound/dead-letters.ts';
import { queued, sendDelayed, settled } from '../session/outbox.ts';
import { sessionChanged } from '../session/records.ts';
import { type Store, topic } from '../store/store.ts';
import { KeyedWorker } from '../util/async.ts';
import type { Stale } from './shapes.ts';
import { windowChanged } from './windows.ts';

/** Someone has changed something through the API. */
export const edited = topic<null>('console.edited', 'shared');

/** However busy the bot is, a page hears no more often than this. */
const gapMs: Readonly<Record<Stale, number>> = { windows: 100, all: 400 };
/** Some changes send this process no hint, such as the health of a platform that another process serves. */
const heartbeatMs = 10_000;

export async function streamEvents(store: Store, stream: SSEStreamingApi): Promise<void> {
  const notifier = new KeyedWorker(async (stale) => {
    await stream.writeSSE({ data: stale });
    await stream.sleep(gapMs[stale as Stale]);
  });
  const notifyAll = (): void => notifier.wake('all');
  const subscriptions = [
    store.on(windowChanged, () => notifier.wake('windows')),
    store.on(sessionChanged, notifyAll),
    store.on(cardsChanged, notifyAll),
    store.on(healthChanged, notifyAll),
    store.on(queued, notifyAll),
    store.on(settled, notifyAll),
    store.on(sendDelayed, notifyAll),
    store.on(deadLetterKept, notifyAll),
    store.on(edited, notifyAll),
  ];
  const heartbeat = setInterval(notifyAll, heartbeatMs).unref();
  notifyAll();
  await new Promise<void>((resolve) => stream.onAbort(resolve));
  clearInterval(heartbeat);
  for (const unsubscribe of subscriptions) unsubscribe();
}
