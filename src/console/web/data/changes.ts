// Hears from the server when something is worth reading again. `EventSource` cannot send the token.
import { createParser } from 'eventsource-parser';
import type { Stale } from '../../shapes.ts';
import { asFailure, request } from './api.ts';
import { Cell } from './cell.ts';

export type Connection = 'connecting' | 'live' | 'lost' | 'signedOut';

const retryMs = 1500;

export const connection = new Cell<Connection>('connecting');
export const stale = new Cell<Stale>('all');

async function listen(signal: AbortSignal): Promise<void> {
  const parser = createParser({ onEvent: ({ data }) => stale.set(data as Stale) });
  const { body } = await request('/events', { signal });
  connection.set('live');
  await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write: (text) => parser.feed(text) }));
}

async function keepListening(signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const failure = await listen(signal).catch(asFailure);
    if (signal.aborted) return;
    connection.set(failure?.status === 401 ? 'signedOut' : 'lost');
    await new Promise((resolve) => setTimeout(resolve, retryMs));
  }
}

/** A hidden tab lets go: it would keep the bot busy, and a browser has only six connections to a host. */
export function followChanges(): void {
  let listening: AbortController | undefined;
  const follow = (): void => {
    listening?.abort();
    listening = new AbortController();
    if (!document.hidden) void keepListening(listening.signal);
  };
  document.addEventListener('visibilitychange', follow);
  follow();
}
