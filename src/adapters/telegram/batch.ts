// An album arrives as separate updates with no end marker. Until it has stopped growing it is left unconfirmed, so
// Telegram keeps it through a crash and hands it over again with each poll.
import type { Update } from 'grammy/types';

export const batchLimit = 100;
const albumLimit = 10;

/** The updates that make one event: a single one, or an album. */
export type Parcel = [Update, ...Update[]];

export interface Batch {
  /** To be stored now, in this order. */
  parcels: Parcel[];
  /** The first update that must stay unconfirmed. */
  heldFrom?: Update;
}

interface Placed {
  parcel: Parcel;
  first: number;
  last: number;
}

export class Batcher {
  readonly #quietMs: number;
  /** When each unconfirmed update was first seen, and whether it is stored. */
  #known = new Map<number, { seenAt: number; stored?: boolean }>();

  constructor(quietMs: number) {
    this.#quietMs = quietMs;
  }

  /** `askedAt` is when the poll began: only a poll that began after the quiet time shows that nothing more came. */
  plan(updates: Update[], askedAt: number, now: number): Batch {
    const known = this.#known;
    this.#known = new Map(updates.map(({ update_id: id }) => [id, known.get(id) ?? { seenAt: now }]));
    const placed = place(updates);
    const albums = placed.filter(({ parcel }) => parcel[0].message?.media_group_id);
    const open = albums.filter(({ parcel }) => parcel.length < albumLimit);
    const isFresh = ({ update_id: id }: Update): boolean => askedAt - (known.get(id)?.seenAt ?? now) < this.#quietMs;
    const growing = open.find(({ parcel }) => parcel.some(isFresh));
    // An album near the end of a full batch may go on beyond it.
    const clipped = open.find(({ last }) => updates.length === batchLimit && last >= batchLimit - 2 * albumLimit);
    const cut = Math.min(cutBefore(growing, albums), cutBefore(clipped, albums) || batchLimit);

    const waitingChats = new Set<number | undefined>();
    const parcels: Parcel[] = [];
    for (const { parcel, first } of placed) {
      const { message, update_id: id } = parcel[0];
      if (first >= cut && message?.media_group_id) waitingChats.add(message.chat?.id);
      if (!waitingChats.has(message?.chat?.id) && !known.get(id)?.stored) parcels.push(parcel);
    }
    return { parcels, heldFrom: updates[cut] };
  }

  markStored(parcel: Parcel): void {
    const entry = this.#known.get(parcel[0].update_id);
    if (entry) entry.stored = true;
  }
}

function place(updates: Update[]): Placed[] {
  const placed = new Map<string | number, Placed>();
  for (const [index, update] of updates.entries()) {
    const { message } = update;
    const key = message?.media_group_id ? `${message.chat?.id}:${message.media_group_id}` : update.update_id;
    const album = placed.get(key);
    album?.parcel.push(update);
    placed.set(key, { parcel: album?.parcel ?? [update], first: album?.first ?? index, last: index });
  }
  return [...placed.values()];
}

/** The last place at or before `album` where confirming would cut no album in two. */
function cutBefore(album: Placed | undefined, albums: Placed[]): number {
  if (!album) return batchLimit;
  return albums.reduceRight((cut, { first, last }) => (first < cut && last >= cut ? first : cut), album.first);
}
