// After a pause the provider's cache has expired, and the whole history would be paid for again. So that is when
// whatever lies beyond the chat's window is folded into the summary.

import type { Setting } from '../../config/settings/setting.ts';
import { number } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import { tokensOf } from '../../model/reply.ts';
import type { Actor } from '../../session/actor.ts';
import { nearlyFull, sizeOf } from '../../session/compaction.ts';
import { type FlatEntry, flatten } from '../../session/entry.ts';
import { variable } from '../../session/history.ts';
import type { Input } from '../../session/inbox.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { contextTokens } from '../../session/settings.ts';
import type { SessionState } from '../../session/state.ts';
import { sum } from '../../util/lists.ts';
import { minuteMs } from '../../util/time.ts';
import { recordUsage } from '../usage/ledger.ts';
import { shortfallOf } from '../usage/limits.ts';
import { checkpoint, cutDown, fit, longestSummaryTokens, sourcesOfSummary, summaryEntry } from './compaction.ts';
import { leastTokens } from './cut.ts';
import { askForFacts, saveFacts, splitFacts } from './facts.ts';
import { isSummary, summarise } from './summary.ts';

const groupWindow = 1200;

export const windowTokens: Setting<number> = {
  key: 'history.windowTokens',
  type: number({ min: 0, whole: true }),
  default: 32_000,
  defaultIs: `${groupWindow} in a group, 32000 in a DM`,
  defaultAt: ({ type }) => (type === 'group' ? groupWindow : undefined),
  appliesTo: 'chats',
  help: {
    en: 'Tokens of history kept word for word after a pause; the rest is summarised. 0 keeps all',
    zh: '停顿之后按原文保留的历史 token 数，其余会被总结；0 为全部保留',
  },
};

/** Providers keep a prompt in their cache for five to ten minutes. */
const pauseMs = 10 * minuteMs;
/** A history may outgrow its window by this much, so that a slow chat does not pay for a summary at every turn. */
const slack = 1.25;
const shortestSummaryTokens = 400;

/** When the model last answered in this chat. */
const repliedAt = variable<number>('context.repliedAt');

export const noteReply = ({ session, now }: Scope): Effect[] => (session.parentId ? [] : [repliedAt.set(now)]);

function windowOf({ settings }: Scope): number {
  return Math.min(settings.get(windowTokens) || Infinity, settings.get(contextTokens) / 2);
}

const isStandingNote = ({ shown }: SessionState, { text }: FlatEntry): boolean => Object.values(shown).includes(text);

/** These are in the chat's archive, and would make up most of a busy group's summary. */
const isOverheard = ({ role, text }: FlatEntry): boolean =>
  role === 'user' && text.startsWith('<context type="overheard"');

/** What an entry takes of the window. The summary and standing notes lie outside it. */
const weightOf = (state: SessionState, entry: FlatEntry): number =>
  isSummary(entry) || isStandingNote(state, entry) ? 0 : tokensOf(entry);

/** Asks for a fold if these inputs end a pause, and the history has outgrown the window. */
export async function foldIfDue(core: Core, scope: Scope, inputs: readonly Input[]): Promise<Effect[]> {
  const { session, state, settings, now } = scope;
  if (state.turn?.inputs.length !== 0 || settings.get(windowTokens) === 0) return [];
  // A chat that 0.1.0 stored has no record of its last reply.
  if (now - (repliedAt.get(state) ?? session.updatedAt) < pauseMs) return [];
  if (sum(state.history.map((entry) => weightOf(state, flatten(entry)))) <= windowOf(scope) * slack) return [];
  // A turn that no message opened may be about to wait for its budget.
  if (!inputs.some(({ source }) => source === 'message') && (await shortfallOf(core, scope, []))) return [];
  return [{ type: 'compacting', need: { cause: 'paused' } }];
}

interface Plan {
  /** Where the turns begin that stay. */
  from: number;
  /** The places among them of tool results that are cut short, and of overheard messages that are left out. */
  yielding: number[];
}

/** Tool results and overheard messages give way first, and then whole turns from the oldest on. The last turn stays. */
export function planFold(state: SessionState, end: number, window: number): Plan {
  const past = state.history.slice(0, end).map(flatten);
  const starts = [0, ...state.turnStarts.filter((start) => start < end)];
  const lastStart = starts.at(-1) ?? 0;
  const sizes = past.map((entry, index) => {
    const whole = weightOf(state, entry);
    if (entry.role === 'tool') return { whole, least: Math.min(whole, leastTokens) };
    return { whole, least: isOverheard(entry) && index < lastStart ? 0 : whole };
  });
  let from = lastStart;
  for (const start of starts.toReversed()) {
    if (sum(sizes.slice(start).map(({ least }) => least)) > window) break;
    from = start;
  }
  let excess = sum(sizes.slice(from).map(({ whole }) => whole)) - window;
  const yielding = sizes.flatMap(({ whole, least }, index) => {
    if (index < from || whole === least || excess <= 0) return [];
    excess -= whole - least;
    return [index];
  });
  return { from, yielding };
}

/** Cuts the results that give way, and then a last turn that is still too long. Their whole text is kept in files. */
async function cutToWindow(
  core: Core,
  scope: Scope,
  entries: FlatEntry[],
  yielding: FlatEntry[],
): Promise<[FlatEntry[], Effect[]]> {
  const effects: Effect[] = [];
  const shorter: FlatEntry[] = [];
  for (const entry of entries)
    shorter.push(yielding.includes(entry) ? await cutDown(core, scope, entry, leastTokens, effects) : entry);
  if (sizeOf(shorter) <= windowOf(scope) * slack) return [shorter, effects];
  const [fitted, spills] = await fit(core, scope, shorter, windowOf(scope));
  return [fitted, [...effects, ...spills]];
}

/** Gives no `summary` if the model wrote none. The effects record the call, and save the facts that it named. */
async function summaryOf(
  core: Core,
  scope: Scope,
  places: number[],
  payer?: Actor,
): Promise<{ summary?: FlatEntry; effects: Effect[] }> {
  const wanted = new Set(places);
  const sources = await sourcesOfSummary(core, scope, (index) => wanted.has(index));
  const length = Math.min(Math.max(windowOf(scope) / 5, shortestSummaryTokens), longestSummaryTokens);
  const tokens = { transcript: scope.settings.get(contextTokens) * nearlyFull - length, summary: length };
  const reply = await summarise(core, scope, sources, tokens, askForFacts(scope));
  if (!reply) return { effects: [] };
  const usage = await recordUsage(core, scope, payer, reply);
  const { text, facts } = splitFacts(reply.message.text);
  if (!text) return { effects: usage };
  return {
    summary: summaryEntry(text, sources, 2 * length),
    effects: [
      ...usage,
      ...(await saveFacts(core, scope, facts, { sources, transcriptTokens: tokens.transcript, payer })),
    ],
  };
}

export interface Folding {
  effects: Effect[];
  outcome: 'folded' | 'nothing to fold' | 'no summary';
}

/**
 * Folds what lies `beyond the window`, or `everything` when no turn is open. If no summary can be had, the history
 * stays as it is.
 */
export async function fold(
  core: Core,
  scope: Scope,
  extent: 'beyond the window' | 'everything',
  payer = scope.state.turn?.actor,
): Promise<Folding> {
  const { state } = scope;
  const history = state.history.map(flatten);
  const end = (state.turn && state.turnStarts.at(-1)) ?? history.length;
  const { from, yielding } =
    extent === 'everything' ? { from: end, yielding: [] as number[] } : planFold(state, end, windowOf(scope));
  const placesWhere = (isWanted: (entry: FlatEntry, index: number) => boolean): number[] =>
    history.flatMap((entry, index) => (isWanted(entry, index) ? [index] : []));
  const at = (places: number[]): FlatEntry[] => places.flatMap((place) => history[place] ?? []);

  const old = placesWhere((entry, index) => index < from && !isStandingNote(state, entry) && !isOverheard(entry));
  const hasNews = !at(old).every(isSummary);
  if (!hasNews && extent === 'everything') return { effects: [], outcome: 'nothing to fold' };
  const { summary, effects } = hasNews ? await summaryOf(core, scope, old, payer) : { effects: [] };
  if (hasNews && !summary) return { effects, outcome: 'no summary' };

  // An open turn began with its standing notes in view, so they stay. Saved notes are shown afresh, with the new ones.
  const { memory: savedNotes, ...shown }: SessionState['shown'] = state.turn ? state.shown : {};
  const standing = placesWhere(({ text }, index) => index < end && Object.values(shown).includes(text));
  const stays = (entry: FlatEntry, index: number): boolean =>
    !isStandingNote(state, entry) && !(isOverheard(entry) && yielding.includes(index));
  const recent = placesWhere((entry, index) => index >= from && index < end && stays(entry, index));
  const current = placesWhere(({ text }, index) => index >= end && text !== savedNotes);
  const [kept, spills] = await cutToWindow(core, scope, at(recent), at(yielding));

  const places = [...recent, ...current];
  const turnStarts = state.turnStarts
    .filter((start) => start >= from)
    .map((start) => places.find((place) => place >= start) ?? start);
  const head = [...(summary ? [summary] : at(old)), ...at(standing)];
  const rewritten = checkpoint({ ...state, turnStarts }, head, [...kept, ...at(current)], places, shown);
  // The checkpoint comes first, or it would undo what saving a note sets in the state.
  return { effects: [rewritten, ...effects, ...spills], outcome: 'folded' };
}
