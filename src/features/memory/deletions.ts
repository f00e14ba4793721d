// A deleted message also leaves the conversation and the journal, and the replies that quote it. A frame has no
// message id, so it is found by its sender and minute. What the archive still holds of that minute is spared.
// Each pass searches the journal and spoils the provider's cache, so a chat has at most one pass a minute.

import { setImmediate } from 'node:timers/promises';
import type { Core } from '../../core.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import type { Framed } from '../../session/frame.ts';
import { variable } from '../../session/history.ts';
import { type Action, readGroup, withdraw } from '../../session/inbox.ts';
import { redactJournal } from '../../session/journal.ts';
import { storedOrigin } from '../../session/origin.ts';
import { asFramed, type Frame, isFrame, type Part, partsIn } from '../../session/parts.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { containing, sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { minuteMs } from '../../util/time.ts';
import { gap } from '../output/clip.ts';
import { type Logged, replaceMessage } from './archive.ts';
import { placeholder } from './redaction.ts';

/** A sender and a minute, as the attributes of a frame spell them. */
type Stamp = Partial<Record<'id' | 'time', string>>;
type Row = Logged & { message_id: string | null };

const stampsInAPass = 25;
const group = 'deletion';

/** This mail is never due. It lists what the next pass has to do. */
const listed = defineAction<Stamp>('memory.deletion');
const passDue = defineAction('memory.deletions');
const lastPassAt = variable<number>('memory.deletions');

const spelled = ({ id, time }: Stamp): string => `id="${id}" time="${time}"`;
const keyOf = (stamp: Stamp): string => `${group}:${spelled(stamp)}`;
const passAt = (chatId: string, dueAt: number): Change[] => passDue.post(chatId, undefined, { key: group, dueAt });

/** Commit it together with the message's removal from the archive. */
export function withdrawMessage({ session, state, now }: Scope, message: Framed): Change[] {
  const { id, time } = partsIn(message).find(isFrame)?.attributes ?? {};
  if (!id || !time) return [];
  const stamp = { id, time };
  const earliest = (lastPassAt.get(state) ?? -Infinity) + minuteMs;
  return [
    ...listed.post(session.id, stamp, { key: keyOf(stamp), dueAt: Number.MAX_SAFE_INTEGER, wakeAt: 'never' }),
    ...passAt(session.id, earliest > now ? Math.min(earliest, now + minuteMs) : 0),
  ];
}

/** The messages that have one of these stamps, or quote one that has. */
async function archivedWith(store: Store, chatId: string, stamps: readonly Stamp[]): Promise<Row[]> {
  const found = new Map<number, Row>();
  for (const stamp of stamps) {
    const rows = await store.all<Row>(sql`
      SELECT id, message, origin, message_id FROM chat_log
      WHERE session_id = ${chatId} AND message LIKE ${containing(spelled(stamp))} ESCAPE '!'`);
    for (const row of rows) found.set(row.id, row);
    await setImmediate();
  }
  return [...found.values()];
}

const contentOf = ({ parts }: Frame): string =>
  asFramed(parts.filter((part) => !isFrame(part) || part.tag !== 'quote')).trim();

/** Either may have been cut, in the middle or at the end. */
function isCopy(copy: string, original: string): boolean {
  const holds = (whole: string, cut: string): boolean =>
    cut.split(gap).every((piece) => whole.includes(piece.replace(/…$/, '')));
  return holds(original, copy) || (original.includes(gap) && holds(copy, original));
}

const isDeleted = (part: Part | undefined): boolean => isFrame(part) && part.attributes.deleted === 'true';

/** A reviver for `JSON.parse`. A message is stored either as parts or as framed `text`. */
function without(
  stamps: readonly Stamp[],
  rows: readonly Row[],
  mask: Core['mask'],
): { inText(text: string): string; reviver(key: string, value: unknown): unknown } {
  const kept = new Map(stamps.map((stamp): [string, string[]] => [spelled(stamp), []]));
  for (const frame of rows.flatMap(({ message }) => partsIn(message).filter(isFrame)))
    kept.get(spelled(frame.attributes))?.push(contentOf(frame));

  function blank(part: Part): Part {
    if (!isFrame(part)) return part;
    const originals = kept.get(spelled(part.attributes));
    if (!originals || originals.some((original) => isCopy(mask(contentOf(part)), original)))
      return { ...part, parts: part.parts.map(blank) };
    return { ...part, attributes: { ...part.attributes, deleted: 'true' }, parts: [placeholder] };
  }

  function inText(text: string): string {
    if (!text.startsWith('<') || ![...kept.keys()].some((stamp) => text.includes(stamp))) return text;
    const parts = partsIn(text);
    return parts.some(isFrame) ? asFramed(parts.map(blank)) : text;
  }

  function reviver(_: string, value: unknown): unknown {
    const { role, text, parts, images } = (value ?? {}) as Record<string, unknown>;
    if (role && Array.isArray(parts)) {
      const blanked = parts.map(blank);
      return {
        ...(value as object),
        parts: isDeleted(blanked[0]) ? blanked.filter((part) => !Object(part).image) : blanked,
      };
    }
    const blanked = typeof text === 'string' ? inText(text) : undefined;
    if (blanked === undefined || blanked === text) return value;
    return { ...(value as object), text: blanked, images: isDeleted(partsIn(blanked)[0]) ? undefined : images };
  }

  return { inText, reviver };
}

async function pass({ store, mask }: Core, { session, state, now }: Scope): Promise<Effect[]> {
  const waiting = (await readGroup(store, session.id, group)).map(({ mail }) => (mail as Action).payload as Stamp);
  // The newest are the likeliest to be in the conversation still.
  const stamps = waiting.toSorted((a, b) => String(b.time).localeCompare(String(a.time))).slice(0, stampsInAPass);
  const rows = await archivedWith(store, session.id, stamps);
  const { inText, reviver } = without(stamps, rows, mask);
  const replies = rows.flatMap(({ message, message_id: id, origin }) => {
    const blanked = inText(message) as Framed;
    return id && blanked !== message ? replaceMessage(session.id, id, blanked, storedOrigin(origin)) : [];
  });
  const minutes = [...new Set(stamps.map(({ time }) => String(time)))];
  return [
    ...(await redactJournal(store, session, state, minutes, reviver)),
    ...replies,
    ...stamps.map((stamp) => withdraw(session.id, keyOf(stamp))),
    ...(waiting.length > stamps.length ? passAt(session.id, now + minuteMs) : []),
    lastPassAt.set(now),
  ];
}

export const deletionHandler = (core: Core): Handler => passDue.handledBy((scope) => pass(core, scope));
