// Replaces a long history by a summary and its newest messages. Each pass shrinks it, so an overflow always ends.

import type { Core } from '../../core.ts';
import { bytesPerToken, tokensOf } from '../../model/reply.ts';
import { nearlyFull, sizeOf } from '../../session/compaction.ts';
import { originOf } from '../../session/context.ts';
import { entryOf, type FlatEntry, flatten } from '../../session/entry.ts';
import { type Framed, frame, notice } from '../../session/frame.ts';
import { replaceHistory } from '../../session/history.ts';
import { mergeOrigins, noOrigin, type Origin } from '../../session/origin.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { contextTokens } from '../../session/settings.ts';
import type { SessionEvent, SessionState } from '../../session/state.ts';
import { viewOf, withoutPrivate } from '../../session/view.ts';
import { bytesOf, clip, clipFramed, fairCap } from '../output/clip.ts';
import { openToAll } from '../output/outputs.ts';
import { spill, spillIn } from '../output/spills.ts';
import { recordUsage } from '../usage/ledger.ts';
import { leastTokens, planCut, shares } from './cut.ts';
import { isSummary, summarise } from './summary.ts';

const prompts = {
  /** A model wrote it from untrusted text, so it is framed as data and can open no frame of its own. */
  summary: (text: string): Framed => frame('context', { type: 'summary' }, text),
  dropped: notice('compacted', 'Earlier messages no longer fit, and could not be summarised. recall may find them.'),
  cut: (path: string): string => `Cut at […] to fit. read_output has all of it: ${path}`,
};

export const longestSummaryTokens = 3000;
/** A history this small is summarised only once the provider has refused it. */
const smallestHistoryTokens = 600;

/** Cuts a message to that many tokens, and keeps its whole text in a file, whose records are added to `effects`. */
export async function cutDown(
  core: Core,
  scope: Scope,
  message: FlatEntry,
  tokens: number,
  effects: Effect[],
): Promise<FlatEntry> {
  if (message.role === 'assistant' || tokensOf(message) <= tokens) return message;
  const origin = originOf(message);
  const bytes = tokens * bytesPerToken;
  if (message.role === 'user' && bytesOf(message.text) <= bytes) return { role: 'user', text: message.text, origin };
  const saved = spillIn(core, scope, message.text) ?? (await spill(core, scope, message.text, openToAll, origin));
  effects.push(...(saved?.changes ?? []));
  const pointer = saved ? `\n${notice('cut', prompts.cut(saved.path))}` : '';
  const text = pointer ? message.text.replace(pointer, '') : message.text;
  const room = bytes - bytesOf(pointer);
  if (message.role === 'tool') return { ...message, text: clip(text, room) + pointer };
  return { role: 'user', text: clipFramed(text as Framed, room) + pointer, origin };
}

/** Cuts the largest messages until all fit. */
export async function fit(
  core: Core,
  scope: Scope,
  messages: FlatEntry[],
  tokens: number,
): Promise<[FlatEntry[], Effect[]]> {
  const own = messages.filter(({ role }) => role === 'assistant');
  const sizes = messages.filter(({ role }) => role !== 'assistant').map(tokensOf);
  const cap = Math.max(fairCap(sizes, tokens - sizeOf(own)), leastTokens);
  const effects: Effect[] = [];
  return [await Promise.all(messages.map((message) => cutDown(core, scope, message, cap, effects))), effects];
}

/** Whatever a model writes from these has their voices, and is as private as they are. */
export const originOfSummary = (sources: readonly FlatEntry[]): Origin => ({
  ...mergeOrigins(sources.map(originOf)),
  byModel: true,
});

export function summaryEntry(text: string, sources: readonly FlatEntry[], tokens: number): FlatEntry {
  return {
    role: 'user',
    text: clipFramed(prompts.summary(text), tokens * bytesPerToken),
    origin: originOfSummary(sources),
  };
}

/** `kept` are the messages at `places` in the history, perhaps cut. Turns that begin among them can still be undone. */
export function checkpoint(
  state: SessionState,
  head: FlatEntry[],
  kept: FlatEntry[],
  places: number[],
  shown: SessionState['shown'] = {},
): SessionEvent {
  const turnStarts = state.turnStarts
    .filter((start, nth, all) => (state.turn && nth === all.length - 1) || places.includes(start))
    .map((start) => places.filter((place) => place < start).length);
  return replaceHistory({ ...state, history: kept.map(entryOf), turnStarts }, head, 0, shown);
}

/** A group's summary is for all its members, so it is made from nothing private. Any other is as private as its sources. */
export async function sourcesOfSummary(
  { gate }: Core,
  scope: Scope,
  isOld: (index: number) => boolean,
): Promise<FlatEntry[]> {
  const { session, state } = scope;
  const isGroup = session.address.type === 'group' && !session.parentId;
  const view = isGroup ? state.history.map((entry) => withoutPrivate(scope, entry)) : await viewOf(gate, scope);
  return view.filter((_, index) => isOld(index)).map(flatten);
}

/** While the window is only nearly full, a history that cannot be summarised is left as it is. */
export async function shorten(
  core: Core,
  scope: Scope,
  window: 'nearly full' | 'full' | 'overflowed',
): Promise<Effect[]> {
  const { state, session, settings } = scope;
  const history = state.history.map(flatten);
  const size = sizeOf(history);
  const room = Math.min(size, settings.get(contextTokens) * nearlyFull);
  const { from, pinned } = planCut(state, room, session.parentId !== undefined);
  const isKept = (index: number): boolean => index >= from || pinned.includes(index);
  const notes = Object.values(state.shown);
  const isOld = (index: number): boolean => index < from && !notes.includes(history[index]?.text ?? '');
  const old = history.filter((_, index) => isOld(index));

  const hasNews = history.some((message, index) => !isKept(index) && isOld(index) && !isSummary(message));
  const hasOldReplies = history.slice(0, from).some(({ role }) => role === 'assistant');
  if (size < smallestHistoryTokens && !(window === 'overflowed' && hasOldReplies)) return [];

  const budget = Math.max(room, smallestHistoryTokens);
  const summaryTokens = Math.min(budget * shares.summary, longestSummaryTokens);
  const sources = await sourcesOfSummary(core, scope, isOld);
  const reply = hasNews
    ? await summarise(core, scope, sources, { transcript: budget, summary: summaryTokens })
    : undefined;
  const usage = reply ? await recordUsage(core, scope, state.turn?.actor, reply) : [];
  const summary = reply?.message.text.trim();
  if (hasNews && !summary && window === 'nearly full') return usage;

  // Models overrun a word limit, so the cut leaves them slack.
  const longest = Math.min(budget * shares.tail, 2 * summaryTokens);
  const clipped = (entry: FlatEntry): FlatEntry => ({
    ...entry,
    text: clipFramed(entry.text as Framed, longest * bytesPerToken),
  });
  const head = summary ? [summaryEntry(summary, sources, longest)] : old.filter(isSummary).map(clipped);
  if (hasNews && !summary) head.push({ role: 'user', text: prompts.dropped, origin: noOrigin });
  const staying = history.filter((_, index) => isKept(index));
  const [kept, spills] = await fit(core, scope, staying, budget * shares.kept);
  return [...usage, ...spills, checkpoint(state, head, kept, [...history.keys()].filter(isKept))];
}
