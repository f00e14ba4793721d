// The console's own chats. Errand is their platform too, so it has an adapter for them and keeps their transcript.

import { Readable } from 'node:stream';
import type { Adapter, AdapterHost, Inbound } from '../adapters/adapter.ts';
import { type Address, addressKey, type OutgoingMessage, type Person } from '../chat.ts';
import type { Core } from '../core.ts';
import { erasing, sql } from '../store/database.ts';
import { type Change, type Store, topic } from '../store/store.ts';
import { untilAborted } from '../util/async.ts';

export const linesTable = `CREATE TABLE console_lines (
  number SERIAL KEY,
  chat_key TEXT NOT NULL,
  id TEXT NOT NULL,
  at BIGINT NOT NULL,
  line TEXT NOT NULL,
  UNIQUE (chat_key, id)
);
CREATE INDEX console_lines_in_order ON console_lines (chat_key, number)`;

/** A line without a sender is the bot's. */
type Said = OutgoingMessage & { sender?: Person; attachments?: string[] };
export type StoredLine = Said & { number: number; id: string; at: number };

/** A window has something new to show. */
export const windowChanged = topic<null>('console.window', 'shared');

/** Stores each id once, however many processes or attempts deliver it. */
export function addLine(address: Address, id: string, at: number, said: Said): Change[] {
  const insert = sql`
    INSERT INTO console_lines (chat_key, id, at, line) VALUES (${addressKey(address)}, ${id}, ${at}, ${JSON.stringify(said)})
    ON CONFLICT DO NOTHING`;
  return [insert, windowChanged(null)];
}

function replaceLine(address: Address, id: string, said: Said): Change[] {
  const update = sql`
    UPDATE console_lines SET line = ${JSON.stringify(said)} WHERE chat_key = ${addressKey(address)} AND id = ${id}`;
  return [update, windowChanged(null)];
}

export function forgetLinesAt(address: Address): Change[] {
  return [erasing`DELETE FROM console_lines WHERE chat_key = ${addressKey(address)}`, windowChanged(null)];
}

export function forgetLinesBefore(time: number): Change {
  return erasing`DELETE FROM console_lines WHERE at < ${time}`;
}

type Row = { number: number; id: string; at: number; line: string };

const fromRow = ({ number, id, at, line }: Row): StoredLine => ({ ...JSON.parse(line), number, id, at });

export async function lineById(store: Store, address: Address, id: string): Promise<StoredLine | undefined> {
  const row = await store.get<Row>(
    sql`SELECT * FROM console_lines WHERE chat_key = ${addressKey(address)} AND id = ${id}`,
  );
  return row && fromRow(row);
}

/** Newest first. */
export async function linesBefore(
  store: Store,
  address: Address,
  before: number,
  limit: number,
): Promise<StoredLine[]> {
  const rows = await store.all<Row>(sql`
    SELECT * FROM console_lines WHERE chat_key = ${addressKey(address)} AND number < CAST(${before} AS BIGINT)
    ORDER BY number DESC LIMIT ${limit}`);
  return rows.map(fromRow);
}

export const contentOf = async (base64: string): Promise<Readable> => Readable.from([Buffer.from(base64, 'base64')]);

export class Windows {
  readonly adapters: readonly Adapter<OutgoingMessage>[];
  readonly #core: Core;
  readonly #hosts = new Map<string, Promise<AdapterHost>>();
  readonly #previews = new Map<string, { markdown: string }>();

  constructor(core: Core) {
    this.#core = core;
    this.adapters = ['console', 'playground'].map((platform) => this.#adapterFor(platform));
  }

  /** The server listens a moment before its windows are served, and what is said meanwhile waits. */
  async emit(event: Inbound): Promise<string | undefined> {
    return (await this.#hosts.get(event.address.platform))?.emit(event);
  }

  /** The reply that is being written there. */
  previewAt(address: Address): string | undefined {
    return this.#previews.get(addressKey(address))?.markdown;
  }

  #adapterFor(platform: string): Adapter<OutgoingMessage> {
    const { store, clock } = this.#core;
    let served: (host: AdapterHost) => void;
    this.#hosts.set(platform, new Promise((resolve) => (served = resolve)));
    return {
      platform,
      previewIntervalMs: 150,
      run: async (host, signal) => {
        served(host);
        host.reportHealth({ state: 'up' });
        await untilAborted(signal);
      },
      download: (ref) => contentOf(String(ref)),
      split: (message) => [message],
      async send(address, message, nonce) {
        await store.commit(addLine(address, nonce, clock.now(), message));
        return nonce;
      },
      async edit(address, id, message) {
        // As on any platform, an edit replaces the text and the buttons alone.
        const { file, replyTo, mention } = (await lineById(store, address, id)) ?? {};
        await store.commit(replaceLine(address, id, { ...message, file, replyTo, mention }));
      },
      preview: (address) => {
        const key = addressKey(address);
        const own = { markdown: '' };
        return {
          update: async (markdown) => {
            this.#previews.set(key, Object.assign(own, { markdown }));
            store.announce(windowChanged(null));
          },
          discard: async () => {
            // The next reply may have begun already.
            if (this.#previews.get(key) === own) this.#previews.delete(key);
            store.announce(windowChanged(null));
          },
        };
      },
    };
  }
}
