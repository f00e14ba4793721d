// Some platforms replay nothing to a new connection, so what was said while Errand was away is read from each chat's
// history. This file decides which chats are read, from what time and in which order.
import pLimit from 'p-limit';
import type { Address } from '../chat.ts';
import { dayMs } from '../util/time.ts';
import type { KnownChat } from './adapter.ts';

/** A chat that may have missed messages. One without a session has no last message. */
export interface Gap extends Partial<KnownChat> {
  address: Address;
  /** Older messages are either stored already or too old to answer. */
  since: number;
}

export type ChatPlace = Pick<Address, 'type' | 'chat' | 'thread'>;

export const chatKey = ({ type, chat, thread }: ChatPlace): string => `${type} ${thread ?? chat}`;

const oldestBackfillMs = dayMs;
const parallelReads = 3;

/** The last moment at which Errand was surely up, or else the earliest from which anything is read. */
export function awaySince(known: readonly KnownChat[]): number {
  return known.reduce((time, chat) => Math.max(time, chat.lastMessageAt), Date.now() - oldestBackfillMs);
}

/** The gaps of the `known` chats, most recently used first, and then those of the `others` that are not among them. */
export function findGaps(known: readonly KnownChat[], others: readonly Address[] = []): Gap[] {
  const keys = new Set(known.map(({ address }) => chatKey(address)));
  const since = awaySince(known);
  return [
    ...known
      .toSorted((a, b) => b.lastMessageAt - a.lastMessageAt)
      .map((chat) => ({ ...chat, since: awaySince([chat]) })),
    ...others.filter((address) => !keys.has(chatKey(address))).map((address) => ({ address, since })),
  ];
}

/** Reads each gap once, a few at a time. */
export class Backfill {
  readonly #open = new Map<string, { gap: Gap; reading?: Promise<void> }>();
  readonly #limit = pLimit(parallelReads);
  readonly #read: (gap: Gap) => Promise<void>;

  /** `read` handles its own errors. */
  constructor(read: (gap: Gap) => Promise<void>) {
    this.#read = read;
  }

  /** DMs and threads can run into thousands. Those after the first `mostEager` are read at their next message. */
  add(gaps: readonly Gap[], mostEager = 100): void {
    for (const gap of gaps) this.#open.set(chatKey(gap.address), { gap });
    const counts = { dm: 0, thread: 0 };
    const eager = gaps.filter(({ address: { type, thread } }) =>
      type === 'group' && !thread ? true : counts[thread ? 'thread' : 'dm']++ < mostEager,
    );
    void this.#limit.map(eager, ({ address }) => this.fill(address));
  }

  /** Reads this chat's gap at once, ahead of the others. Gives nothing if it has none left. */
  fill(place: ChatPlace): Promise<void> | undefined {
    if (this.#open.size === 0) return undefined;
    const key = chatKey(place);
    const entry = this.#open.get(key);
    if (entry) entry.reading ??= this.#read(entry.gap).finally(() => this.#open.delete(key));
    return entry?.reading;
  }
}
