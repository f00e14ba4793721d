import type pg from 'pg';
import { KeyedWorker, untilAborted } from '../util/async.ts';
import { randomId } from '../util/ids.ts';
import type { Database } from './database.ts';
import { stayConnected } from './postgres-connection.ts';

/** A notification holds under 8000 bytes. */
const pieceChars = 7800;

type Relay = NonNullable<Database['relay']> & { close(): Promise<void> };

/**
 * The hints of one moment travel as one batch, in pieces. One transaction's notifications arrive together and in
 * order. Each piece says how many follow, which also keeps the server from merging two that are alike.
 */
function piecesOf(sender: string, hints: readonly string[]): string[] {
  const batch = Buffer.from(JSON.stringify(hints)).toString('base64');
  const count = Math.ceil(batch.length / pieceChars);
  return Array.from(
    { length: count },
    (_, index) => `${sender} ${count - index - 1} ${batch.slice(index * pieceChars, (index + 1) * pieceChars)}`,
  );
}

function hearing(self: string, hear: (hint: string) => void): (notification: pg.Notification) => void {
  const pieces: string[] = [];
  return ({ payload = '' }) => {
    const [sender, following, piece = ''] = payload.split(' ');
    if (sender === self) return;
    pieces.push(piece);
    if (following !== '0') return;
    const hints: string[] = JSON.parse(Buffer.from(pieces.splice(0).join(''), 'base64').toString());
    for (const hint of hints) hear(hint);
  };
}

/** Resolves once it listens, or its first attempt has failed. */
export async function openRelay(url: string): Promise<Relay> {
  const self = randomId();
  const listeners: ((hint: string) => void)[] = [];
  const unsent: string[] = [];
  const closing = new AbortController();
  let connection: pg.Client | undefined;

  const sending = new KeyedWorker(async () => {
    const pieces = piecesOf(self, unsent.splice(0));
    await connection
      ?.query("SELECT pg_notify('errand', piece) FROM unnest($1::text[]) piece", [pieces])
      .catch(() => undefined);
  });
  const hear = (hint: string): void => {
    for (const listener of listeners) listener(hint);
  };

  await new Promise<unknown>((tried) => {
    const listen = async (client: pg.Client, ended: AbortSignal): Promise<void> => {
      await client.on('notification', hearing(self, hear)).query('SET synchronous_commit = off; LISTEN errand');
      connection = client;
      tried(undefined);
      await untilAborted(ended);
      connection = undefined;
    };
    void stayConnected(url, closing.signal, listen, tried);
  });

  return {
    send(hint) {
      unsent.push(hint);
      sending.wake('');
    },
    receive: (listener) => void listeners.push(listener),
    async close() {
      listeners.length = 0;
      await sending.drained();
      closing.abort();
    },
  };
}
