// Replaces a long history by a summary and its newest messages. Each pass shrinks it, so an overflow always ends.

import type { Core } from '../../core.ts';
import type { Message } from '../../model/model.ts';
import { bytesPerToken, tokensOf } from '../../model/reply.ts';
import { nearlyFull, sizeOf } from '../../session/compaction.ts';
import { type Framed, frame, notice } from '../../session/frame.ts';
import { replaceHistory } from '../../session/history.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { contextTokens } from '../../session/settings.ts';
import type { SessionEvent, SessionState } from '../../session/state.ts';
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

const longestSummaryTokens = 3000;
/** A history this small is summarised only once the provider has refused it. */
const smallestHistoryTokens = 600;

/** Cuts the largest messages until all fit, and keeps each one's whole text in a file. */
async function fit(core: Core, scope: Scope, messages: Message[], tokens: number): Promise<[Message[], Effect[]]> {
  const own = messages.filter(({ role }) => role === 'assistant');
  const sizes = messages.filter(({ role }) => role !== 'assistant').map(tokensOf);
  const cap = Math.max(fairCap(sizes, tokens - sizeOf(own)), leastTokens);
  const effects: Effect[] = [];
  const cutDown = async (message: Message): Promise<Message> => {
    if (message.role === 'assistant' || tokensOf(message) <= cap) return message;
    const bytes = cap * bytesPerToken;
    if (message.role === 'user' && bytesOf(message.text) <= bytes) return { role: 'user', text: message.text };
    const saved = spillIn(core, scope, message.text) ?? (await spill(core, scope, message.text, openToAll));
    effects.push(...(saved?.changes ?? []));
    const pointer = saved ? `\n${notice('cut', prompts.cut(saved.path))}` : '';
    const text = pointer ? message.text.replace(pointer, '') : message.text;
    const room = bytes - bytesOf(pointer);
    if (message.role === 'tool') return { ...message, text: clip(text, room) + pointer };
    return { role: 'user', text: clipFramed(text as Framed, room) + pointer };
  };
  return [await Promise.all(messages.map(cutDown)), effects];
}

/** `kept` are the messages at `places` in the history, perhaps cut. Turns that begin among them can still be undone. */
function checkpoint(state: SessionState, head: Message[], kept: Message[], places: number[]): SessionEvent {
  const turnStarts = state.turnStarts
    .filter((start, nth, all) => nth === all.length - 1 || places.includes(start))
    .map((start) => places.filter((place) => place < start).length);
  return replaceHistory({ ...state, history: kept, turnStarts }, head, 0);
}

/** While the window is only nearly full, a history that cannot be summarised is left as it is. */
export async function shorten(
  core: Core,
  scope: Scope,
  window: 'nearly full' | 'full' | 'overflowed',
): Promise<Effect[]> {
  const { state, session, settings } = scope;
  const { history } = state;
  const size = sizeOf(history);
  const room = Math.min(size, settings.get(contextTokens) * nearlyFull);
  const { from, pinned } = planCut(state, room, session.parentId !== undefined);
  const isKept = (index: number): boolean => index >= from || pinned.includes(index);
  const notes = Object.values(state.shown);
  const old = history.slice(0, from).filter(({ text }) => !notes.includes(text));

  const hasNews = history.some((message, index) => !isKept(index) && old.includes(message) && !isSummary(message));
  const hasOldReplies = history.slice(0, from).some(({ role }) => role === 'assistant');
  if (size < smallestHistoryTokens && !(window === 'overflowed' && hasOldReplies)) return [];

  const budget = Math.max(room, smallestHistoryTokens);
  const summaryTokens = Math.min(budget * shares.summary, longestSummaryTokens);
  const reply = hasNews ? await summarise(core, scope, old, { transcript: budget, summary: summaryTokens }) : undefined;
  const usage = reply ? await recordUsage(core, scope, state.turn?.actor, reply) : [];
  const summary = reply?.message.text.trim();
  if (hasNews && !summary && window === 'nearly full') return usage;

  const summaries = summary ? [prompts.summary(summary)] : old.filter(isSummary).map(({ text }) => text as Framed);
  const head = [
    // Models overrun a word limit, so the cut leaves them slack.
    ...summaries.map((text) => clipFramed(text, Math.min(budget * shares.tail, 2 * summaryTokens) * bytesPerToken)),
    ...(hasNews && !summary ? [prompts.dropped] : []),
  ].map((text): Message => ({ role: 'user', text }));
  const staying = history.filter((_, index) => isKept(index));
  const [kept, spills] = await fit(core, scope, staying, budget * shares.kept);
  return [...usage, ...spills, checkpoint(state, head, kept, [...history.keys()].filter(isKept))];
}
