// Carries hints between processes by LISTEN and NOTIFY. Hints that are sent while a connection is down are lost.
import type pg from 'pg';
import { KeyedWorker, untilAborted } from '../util/async.ts';
import { randomId } from '../util/ids.ts';
import type { Database } from './database.ts';
import { stayConnected } from './postgres-connection.ts';

/** A notification holds under 8000 bytes. */
const chunkChars = 7800;
/** Each notification wakes every process, so a hint that may wait has this long to go with another. */
const waitMs = 100;
const notify = "SELECT pg_notify('errand', chunk) FROM unnest($1::text[]) chunk";

type Relay = NonNullable<Database['relay']> & { close(): Promise<void> };

/**
 * The hints of one moment travel as one batch, in chunks. One transaction's notifications arrive together and in
 * order. Each chunk says how many follow, which also keeps the server from merging two that are alike.
 */
function chunksOf(sender: string, hints: readonly string[]): string[] {
  const batch = Buffer.from(JSON.stringify(hints)).toString('base64');
  const count = Math.ceil(batch.length / chunkChars);
  return Array.from(
    { length: count },
    (_, index) => `${sender} ${count - index - 1} ${batch.slice(index * chunkChars, (index + 1) * chunkChars)}`,
  );
}

function reassembler(self: string, deliver: (hint: string) => void): (notification: pg.Notification) => void {
  const chunks: string[] = [];
  return ({ payload = '' }) => {
    const [sender, following, chunk = ''] = payload.split(' ');
    if (sender === self) return;
    chunks.push(chunk);
    if (following !== '0') return;
    const hints: string[] = JSON.parse(Buffer.from(chunks.splice(0).join(''), 'base64').toString());
    for (const hint of hints) deliver(hint);
  };
}

/** Resolves once it listens, or its first attempt has failed. */
export async function openRelay(url: string): Promise<Relay> {
  const self = randomId();
  const listeners: ((hint: string) => void)[] = [];
  const unsent: string[] = [];
  const closing = new AbortController();
  let connection: pg.Client | undefined;
  let timer: NodeJS.Timeout | undefined;

  const sending = new KeyedWorker(async () => {
    clearTimeout(timer);
    timer = undefined;
    if (unsent.length === 0) return;
    const chunks = chunksOf(self, unsent.splice(0));
    await connection?.query({ name: 'notify', text: notify, values: [chunks] }).catch(() => undefined);
  });
  const deliver = (hint: string): void => {
    for (const listener of listeners) listener(hint);
  };

  await new Promise<unknown>((tried) => {
    const listen = async (client: pg.Client, ended: AbortSignal): Promise<void> => {
      await client.on('notification', reassembler(self, deliver)).query('SET synchronous_commit = off; LISTEN errand');
      connection = client;
      tried(undefined);
      await untilAborted(ended);
      connection = undefined;
    };
    void stayConnected(url, closing.signal, listen, tried);
  });

  return {
    send(hint, mayWait) {
      unsent.push(hint);
      if (mayWait) timer ??= setTimeout(() => sending.wake(''), waitMs);
      else sending.wake('');
    },
    receive: (listener) => void listeners.push(listener),
    async close() {
      listeners.length = 0;
      sending.wake('');
      await sending.drained();
      closing.abort();
    },
  };
}
