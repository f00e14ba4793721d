// Data that keeps itself up to date for as long as a component shows it. The server sends an event when something is
// worth reading again, and those are read with `fetch`, because `EventSource` cannot send the token.
import { createParser } from 'eventsource-parser';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Page, Stale } from '../../shapes.ts';
import { asFailure, type Failure, read, request } from './api.ts';
import { Cell } from './cell.ts';

type Connection = 'connecting' | 'live' | 'lost' | 'signedOut';

const retryMs = 1500;
/** The server sends an event every 10 s, so a longer silence is a connection that died without closing. */
const longestSilenceMs = 30_000;

export const connection = new Cell<Connection>('connecting');
/** `edited` is this page's own change, which everything shows at once. */
export const stale = new Cell<Stale | 'edited'>('all');

async function listen(stop: AbortSignal): Promise<void> {
  const silence = new AbortController();
  const giveUp = (): ReturnType<typeof setTimeout> => setTimeout(() => silence.abort(), longestSilenceMs);
  let timer = giveUp();
  const parser = createParser({
    onEvent({ data }) {
      clearTimeout(timer);
      timer = giveUp();
      stale.set(data as Stale);
    },
  });
  const { body } = await request('/events', { signal: AbortSignal.any([stop, silence.signal]) });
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

/** A hidden tab disconnects, because it would keep the bot busy and a browser has only six connections to a host. */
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

/** After a failure, `data` is what was last read, unless the thing itself is gone. */
export interface Live<Data> {
  data?: Data;
  failure?: Failure;
}

export interface LivePages<Data> extends Live<Data> {
  /** Absent on the last page. */
  showMore?: () => void;
}

/** What a read follows. A `costly` one grows with the stored data, so a busy bot does not get it at every hint. */
type Following = Stale | 'costly';

const costlyGapMs = 5000;

/** One read is under way at a time, so answers cannot overtake each other. */
function keepReading(readOnce: () => Promise<void>, kind: Following): () => void {
  let reading = false;
  let wanted = false;
  let readAt = 0;
  async function refresh(): Promise<void> {
    wanted = true;
    if (reading) return;
    reading = true;
    while (wanted) {
      wanted = false;
      readAt = performance.now();
      await readOnce();
    }
    reading = false;
  }
  void refresh();
  return stale.watch((hint) => {
    // The server's heartbeat makes up for a hint that is passed over.
    const isDue = hint === 'all' && (kind !== 'costly' || performance.now() - readAt > costlyGapMs);
    if (isDue || hint === kind || hint === 'edited') void refresh();
  });
}

function useReading<Data>(path: string, load: () => Promise<Data>, kind: Following, pageCount = 1): Live<Data> {
  const [state, setState] = useState<Live<Data> & { path?: string }>({});
  useEffect(() => {
    let shown = true;
    const stop = keepReading(async () => {
      const { data, failure }: Live<Data> = await load().then(
        (data) => ({ data }),
        (error) => ({ failure: asFailure(error) }),
      );
      const keepsOld = failure && failure.status !== 404;
      if (shown) setState((old) => ({ path, failure, data: keepsOld && old.path === path ? old.data : data }));
    }, kind);
    return () => {
      shown = false;
      stop();
    };
  }, [path, pageCount]);
  return state.path === path ? state : {};
}

export function useLive<Data>(path: string, kind: Following = 'all'): Live<Data> {
  return useReading(path, () => read<Data>(path), kind);
}

async function readPages<Data extends Page<unknown>>(path: string, count: number): Promise<Data> {
  const all = await read<Data>(path);
  for (let page = 1; page < count && all.next; page++) {
    const { items, next } = await read<Data>(
      `${path}${path.includes('?') ? '&' : '?'}cursor=${encodeURIComponent(all.next)}`,
    );
    all.items.push(...items);
    all.next = next;
  }
  return all;
}

/** Every page that is shown is read again, so no gap opens between them and old rows stay true. */
export function useLivePages<Data extends Page<unknown>>(path: string, kind: Following = 'all'): LivePages<Data> {
  const [wanted, setWanted] = useState({ path, count: 1 });
  const count = wanted.path === path ? wanted.count : 1;
  const live = useReading(path, () => readPages<Data>(path, count), kind, count);
  return { ...live, showMore: live.data?.next ? () => setWanted({ path, count: count + 1 }) : undefined };
}

/** The server's time, which runs on between reads while `ticking`. */
export function useServerTime(lastRead: number, ticking: boolean): number {
  const ahead = useMemo(() => lastRead - Date.now(), [lastRead]);
  const [, redraw] = useState(0);
  useEffect(() => {
    const timer = ticking ? setInterval(() => redraw(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [ticking]);
  return Date.now() + ahead;
}
