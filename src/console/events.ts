// Tells an open page when to read again. It carries no data, so a hint that is lost costs only a delay.
import type { SSEStreamingApi } from 'hono/streaming';
import { healthChanged } from '../adapters/platforms.ts';
import { cardsChanged } from '../authority/cards/cards.ts';
import { deadLetterKept } from '../gateway/inbound/dead-letters.ts';
import { queued, settled } from '../session/outbox.ts';
import { sessionChanged } from '../session/records.ts';
import { type Store, topic } from '../store/store.ts';
import { KeyedWorker } from '../util/async.ts';
import { windowChanged } from './lines.ts';
import type { Stale } from './shapes.ts';

/** Someone has changed something through the API. */
export const edited = topic<null>('console.edited', 'shared');

/** However busy the bot is, a page hears no more often than this. */
const gapMs: Readonly<Record<Stale, number>> = { windows: 100, all: 400 };
/** Catches what has no hint in this process, such as the health of another's platform. */
const heartbeatMs = 10_000;

export async function streamEvents(store: Store, stream: SSEStreamingApi): Promise<void> {
  const telling = new KeyedWorker(async (stale) => {
    await stream.writeSSE({ data: stale });
    await stream.sleep(gapMs[stale as Stale]);
  });
  const tellAll = (): void => telling.wake('all');
  const subscriptions = [
    store.on(windowChanged, () => telling.wake('windows')),
    store.on(sessionChanged, tellAll),
    store.on(cardsChanged, tellAll),
    store.on(healthChanged, tellAll),
    store.on(queued, tellAll),
    store.on(settled, tellAll),
    store.on(deadLetterKept, tellAll),
    store.on(edited, tellAll),
  ];
  const heartbeat = setInterval(tellAll, heartbeatMs).unref();
  tellAll();
  await new Promise<void>((resolve) => stream.onAbort(resolve));
  clearInterval(heartbeat);
  for (const unsubscribe of subscriptions) unsubscribe();
}
