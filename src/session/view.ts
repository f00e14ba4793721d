// What a request shows of the history. A private entry is left out for those who may not read it.

import type { Actor } from './actor.ts';
import { contextOrigin, originOf, promptOrigin } from './context.ts';
import { type Entry, entryOf } from './entry.ts';
import { notice } from './frame.ts';
import type { Gate } from './hooks.ts';
import {
  mayRead,
  mergeOrigins,
  noOrigin,
  type Origin,
  outsideSourceOf,
  type Reader,
  saidAloud,
  unknownOrigin,
} from './origin.ts';
import { isFrame } from './parts.ts';
import type { Scope } from './scope.ts';
import type { SessionState } from './state.ts';
import type { CallScope } from './tool.ts';

const prompts = {
  result:
    '[The call ran. Its result is left out, because not everyone whose words are here may read it. Make the call again only if it changes nothing.]',
  words: '[Left out, because not everyone whose words are here may read it.]',
};

export type Ranks = Pick<Gate, 'ranksOf'>;

/** Work that has no participant may read nothing private. */
const idsOf = (actor: Actor | undefined): readonly string[] =>
  actor?.people.length ? actor.people.map(({ id }) => id) : unknownOrigin.voices;

interface Audience {
  /** The participants. */
  present: Reader[];
  /** The participants and the other voices. */
  everyone: Reader[];
}

async function audienceOf(
  gate: Ranks,
  scope: Scope,
  actor: Actor | undefined,
  voices: readonly string[],
): Promise<Audience> {
  const participants = idsOf(actor);
  const ids = [...new Set([...participants, ...voices])];
  const ranks = await gate.ranksOf(scope, ids);
  const everyone = ids.map((id, nth) => ({ id, rank: ranks[nth] ?? -1 }));
  return { everyone, present: everyone.filter(({ id }) => participants.includes(id)) };
}

const mayAllRead = (origin: Origin, readers: readonly Reader[]): boolean =>
  readers.every((reader) => mayRead(origin, reader));

/** Tells what a call may fetch into its turn. Text from an `earlier` turn is guarded as it would be in the history. */
export async function readableBy(
  gate: Ranks,
  scope: CallScope,
): Promise<(origin: Origin, earlier: boolean) => boolean> {
  const voices = scope.session.address.type === 'group' ? scope.call.origin.voices : [];
  const { present, everyone } = await audienceOf(gate, scope, scope.call.actor, voices);
  return (origin, earlier) => mayAllRead(origin, earlier ? everyone : present);
}

/** The history as the model may see it just now. Each entry keeps its place. */
export async function viewOf(gate: Ranks, scope: Scope): Promise<readonly Entry[]> {
  const { history, turn } = scope.state;
  if (!history.some(({ origin }) => origin?.private)) return history;

  const earlier = guardedUpTo(scope);
  const arrivals = arrivalsIn(scope);
  const voices = earlier > 0 || arrivals.size > 0 ? contextOrigin(scope.state).voices : [];
  const { present, everyone } = await audienceOf(gate, scope, turn?.actor, voices);
  const exposed = exposedToOutside(scope);
  return history.map((entry, index) => {
    if (!entry.origin?.private) return entry;
    const cameLater = ({ id }: Reader): boolean => entry.role !== 'user' && (arrivals.get(id) ?? -1) > index;
    const readers = index < earlier ? everyone : [...present, ...everyone.filter(cameLater)];
    return !exposed.has(entry) && mayAllRead(entry.origin, readers) ? entry : withoutPrivate(scope, entry);
  });
}

/**
 * Where each person's words first enter a group's history. A call was judged without those who came after it,
 * as by a search of the chat, so its result is guarded from them within its own turn too.
 */
function arrivalsIn({ session, state }: Scope): Map<string, number> {
  const arrivals = new Map<string, number>();
  if (session.address.type !== 'group' || session.parentId) return arrivals;
  for (const [index, entry] of state.history.entries())
    for (const voice of originOf(entry).voices)
      if (!arrivals.has(voice) && !outsideSourceOf(voice)) arrivals.set(voice, index);
  return arrivals;
}

/**
 * What a group's turn read without a card, and the calls that it made from that, once a page or other outside words
 * have come. Those could have it said aloud, and the same read would now take a card.
 */
function exposedToOutside({ session, state: { history, turnStarts } }: Scope): Set<Entry> {
  if (session.address.type !== 'group' || session.parentId) return new Set();
  const turn = history.slice(turnStarts.at(-1));
  const before = turn.filter((entry) => !originOf(entry).voices.some(outsideSourceOf));
  const first = before.findIndex(({ origin }) => origin?.unasked);
  if (first < 0 || before.length === turn.length) return new Set();
  return new Set(before.slice(first).filter(({ role, origin }) => role === 'assistant' || origin?.unasked));
}

/**
 * In a group, words that a member planted could make the owner's next turn repeat aloud what an earlier turn read.
 * So every voice must be allowed to read the entries before this place, and not only the participants.
 */
export function guardedUpTo({ session, state: { turnStarts, history } }: Scope): number {
  if (session.address.type !== 'group') return 0;
  if (session.parentId) return session.base ? (turnStarts[0] ?? history.length) : 0;
  // Overheard words also come with a message that joins a turn. Unlike a search, they count even from a known voice.
  const lastOverheard = history.findLastIndex(
    (entry) => entry.role === 'user' && isFrame(entry.parts[0]) && entry.parts[0].attributes.type === 'overheard',
  );
  return Math.max(turnStarts.at(-1) ?? history.length, lastOverheard);
}

/** What stands in for an entry where it is private. The text of a chat's replies was said aloud, so it stays. */
export function withoutPrivate({ session }: Pick<Scope, 'session'>, entry: Entry): Entry {
  const origin = originOf(entry);
  if (!origin.private) return entry;
  if (entry.role === 'user') return entryOf({ role: 'user', text: notice('private', prompts.words), origin: noOrigin });
  if (entry.role === 'tool')
    return { role: 'tool', callId: entry.callId, name: entry.name, parts: [prompts.result], origin: noOrigin };
  const calls = entry.calls.map((call) => ({ ...call, arguments: '{}' }));
  const text = session.parentId && entry.text ? prompts.words : entry.text;
  return { role: 'assistant', text, calls, origin: saidAloud(origin) };
}

/** The origin of whatever a model writes from this view. */
export function writtenFrom(state: SessionState, view: readonly Entry[]): Origin {
  return { byModel: true, ...mergeOrigins([promptOrigin.get(state) ?? noOrigin, ...view.map(originOf)]) };
}
