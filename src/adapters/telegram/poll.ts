// Nothing is confirmed to Telegram until it is stored: the offset moves only after the host has taken the whole batch.
import type { Api } from 'grammy';
import type { Message, Update } from 'grammy/types';
import { pause } from '../../util/async.ts';
import { apiSignal } from './client.ts';

export interface PollTiming {
  /** How long Telegram holds a poll when there is no update. */
  pollSeconds: number;
  /** How long an album must have stopped growing to count as whole. */
  albumQuietMs: number;
  /** After an idle week ids may start lower, so the offset is dropped well before that. */
  keepOffsetMs: number;
}

interface Receiver {
  /** Called when the first poll has been answered and stored. */
  up(): void;
  store(group: UpdateGroup): Promise<void>;
}

export const batchLimit = 100;
const albumLimit = 10;
/** Telegram's apps cut a long text at a break in the second half of each 4096 characters, and send the pieces at once. */
const paste = { shortestPiece: 2000, mostPieces: 20, secondsApart: 2 };
const allowedUpdates = ['message', 'edited_message', 'callback_query', 'my_chat_member'] as const;
/** A proxy or another server may answer at once instead of holding the poll. */
const shortestEmptyPollMs = 50;

/** Gives a function that polls until `signal` aborts. It throws at the first failure, and can then be called again. */
export function createPoller(api: Api, timing: PollTiming, signal: AbortSignal): (receiver: Receiver) => Promise<void> {
  const batcher = new Batcher(timing.albumQuietMs);
  let offset: number | undefined;
  let lastUpdateAt = 0;

  async function pollOnce(timeout: number, { store }: Receiver): Promise<void> {
    const askedAt = performance.now();
    const updates = await api.raw.getUpdates({ offset, timeout, allowed_updates: allowedUpdates }, apiSignal(signal));
    const { groups, heldFrom } = batcher.plan(updates, askedAt, performance.now());
    await Promise.all(groups.map((group) => store(group).then(() => batcher.markStored(group))));
    const last = updates.at(-1);
    if (last) {
      offset = heldFrom?.update_id ?? last.update_id + 1;
      lastUpdateAt = Date.now();
      if (heldFrom === updates[0]) await pause(timing.albumQuietMs / 4, signal);
      return;
    }
    if (Date.now() - lastUpdateAt >= timing.keepOffsetMs) offset = undefined;
    if (timeout > 0 && performance.now() - askedAt < shortestEmptyPollMs) await pause(shortestEmptyPollMs, signal);
  }

  return async (receiver) => {
    await pollOnce(0, receiver);
    receiver.up();
    while (!signal.aborted) await pollOnce(timing.pollSeconds, receiver);
  };
}

/** The updates that make one event: a single one, an album, or the pieces of a long text. */
export type UpdateGroup = [Update, ...Update[]];

interface Batch {
  /** To be stored now, in this order. */
  groups: UpdateGroup[];
  /** The first update that must stay unconfirmed. */
  heldFrom?: Update;
}

interface Placed {
  group: UpdateGroup;
  first: number;
  last: number;
}

/**
 * An album arrives as separate updates with no end marker. Until it has stopped growing it is left unconfirmed, so
 * Telegram keeps it through a crash and hands it over again with each poll. So is a text that may be
 * the beginning of a longer one.
 */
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
    const albums = placed.filter(({ group }) => comesInPieces(group));
    const open = albums.filter(({ group }) => mayGrow(group));
    const isFresh = ({ update_id: id }: Update): boolean => askedAt - (known.get(id)?.seenAt ?? now) < this.#quietMs;
    const growing = open.find(({ group }) => group.some(isFresh));
    // An album near the end of a full batch may go on beyond it.
    const clipped = open.find(({ last }) => updates.length === batchLimit && last >= batchLimit - 2 * albumLimit);
    const cut = Math.min(cutBefore(growing, albums), cutBefore(clipped, albums) || batchLimit);

    const waitingChats = new Set<number | undefined>();
    const groups: UpdateGroup[] = [];
    for (const { group, first } of placed) {
      const { edited_message: edited, message = edited, update_id: id } = group[0];
      if (first >= cut && comesInPieces(group)) waitingChats.add(message?.chat?.id);
      if (!waitingChats.has(message?.chat?.id) && !known.get(id)?.stored) groups.push(group);
    }
    return { groups, heldFrom: updates[cut] };
  }

  markStored(group: UpdateGroup): void {
    const entry = this.#known.get(group[0].update_id);
    if (entry) entry.stored = true;
  }
}

const isLong = (message?: Message): boolean => (message?.text?.length ?? 0) >= paste.shortestPiece;

const comesInPieces = ([{ message }]: UpdateGroup): boolean => Boolean(message?.media_group_id) || isLong(message);

function mayGrow(group: UpdateGroup): boolean {
  const { message } = group.at(-1) ?? group[0];
  return message?.media_group_id ? group.length < albumLimit : isLong(message) && group.length < paste.mostPieces;
}

function continues(group: UpdateGroup, next?: Message): boolean {
  const last = group.at(-1)?.message;
  if (!last?.text || !next?.text || !mayGrow(group) || next.date - last.date > paste.secondsApart) return false;
  const sourceOf = ({ forward_origin, via_bot, sender_chat }: Message): string =>
    JSON.stringify([forward_origin && { ...forward_origin, date: 0, message_id: 0 }, via_bot?.id, sender_chat?.id]);
  return sourceOf(last) === sourceOf(next);
}

function place(updates: Update[]): Placed[] {
  /** The key of the last group of each person in each chat. */
  const latest = new Map<string, string | number>();
  const placed = new Map<string | number, Placed>();
  for (const [index, update] of updates.entries()) {
    const { message } = update;
    const speaker = `${message?.chat?.id}:${message?.is_topic_message && message.message_thread_id}:${message?.from?.id}`;
    const before = placed.get(latest.get(speaker) ?? '');
    const textKey = before && continues(before.group, message) ? before.group[0].update_id : update.update_id;
    const key = message?.media_group_id ? `${message.chat?.id}:${message.media_group_id}` : textKey;
    latest.set(speaker, key);
    const album = placed.get(key);
    album?.group.push(update);
    placed.set(key, { group: album?.group ?? [update], first: album?.first ?? index, last: index });
  }
  return [...placed.values()];
}

/** The last place at or before `album` where confirming would cut no album in two. */
function cutBefore(album: Placed | undefined, albums: Placed[]): number {
  if (!album) return batchLimit;
  return albums.reduceRight((cut, { first, last }) => (first < cut && last >= cut ? first : cut), album.first);
}
