// After a pause the provider's cache has expired, and the whole history would be paid for again. So that is when
// whatever lies beyond the chat's window is folded into the summary.

import type { Setting } from '../../config/settings/setting.ts';
import { number } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import { tokensOf } from '../../model/reply.ts';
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

const groupWindow = 2000;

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

/** What an entry takes of the window. The summary and standing notes lie outside it. */
const weightOf = (state: SessionState, entry: FlatEntry): number =>
  isSummary(entry) || isStandingNote(state, entry) ? 0 : tokensOf(entry);

/** Asks for a fold if these inputs end a pause, and the history has outgrown the window. */
export async function foldIfDue(core: Core, scope: Scope, inputs: readonly Input[]): Promise<Effect[]> {
  const { session, state, settings, now } = scope;
  if (session.parentId || state.turn?.inputs.length !== 0 || settings.get(windowTokens) === 0) return [];
  // A chat that 0.1.0 stored has no record of its last reply.
  if (now - (repliedAt.get(state) ?? session.updatedAt) < pauseMs) return [];
  if (sum(state.history.map((entry) => weightOf(state, flatten(entry)))) <= windowOf(scope) * slack) return [];
  // A turn that no message opened may be about to wait for its budget.
  if (!inputs.some(({ source }) => source === 'message') && (await shortfallOf(core, scope, []))) return [];
  return [{ type: 'compacting', need: { cause: 'paused' } }];
}

interface Plan {
  /** Where the messages begin that stay. */
  from: number;
  /** The places of the tool results among them that are cut short. */
  results: number[];
}

/** Old tool results give way first, and then whole turns from the oldest on. The last turn always stays. */
export function planFold(state: SessionState, end: number, window: number): Plan {
  const past = state.history.slice(0, end).map(flatten);
  const weights = past.map((entry) => weightOf(state, entry));
  const least = weights.map((weight, index) => (past[index]?.role === 'tool' ? Math.min(weight, leastTokens) : weight));
  const starts = [0, ...state.turnStarts.filter((start) => start < end)];
  let from = starts.at(-1) ?? 0;
  for (const start of starts.toReversed()) {
    if (sum(least.slice(start)) > window) break;
    from = start;
  }
  let excess = sum(weights.slice(from)) - window;
  const results = weights.flatMap((weight, index) => {
    const saving = weight - (least[index] ?? 0);
    if (index < from || saving === 0 || excess <= 0) return [];
    excess -= saving;
    return [index];
  });
  return { from, results };
}

/** The turns that stay, cut to the window. The whole text of whatever is cut is kept in a file. */
async function keptOf(core: Core, scope: Scope, entries: FlatEntry[], cut: number[]): Promise<[FlatEntry[], Effect[]]> {
  const effects: Effect[] = [];
  const shorter: FlatEntry[] = [];
  for (const [index, entry] of entries.entries())
    shorter.push(cut.includes(index) ? await cutDown(core, scope, entry, leastTokens, effects) : entry);
  if (sizeOf(shorter) <= windowOf(scope) * slack) return [shorter, effects];
  const [fitted, spills] = await fit(core, scope, shorter, windowOf(scope));
  return [fitted, [...effects, ...spills]];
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
  const { state, settings } = scope;
  const history = state.history.map(flatten);
  const end = (state.turn && state.turnStarts.at(-1)) ?? history.length;
  const { from, results } =
    extent === 'everything' ? { from: end, results: [] } : planFold(state, end, windowOf(scope));
  const placesWhere = (isWanted: (entry: FlatEntry, index: number) => boolean): number[] =>
    history.flatMap((entry, index) => (isWanted(entry, index) ? [index] : []));
  const at = (places: number[]): FlatEntry[] => places.flatMap((place) => history[place] ?? []);

  const old = placesWhere((entry, index) => index < from && !isStandingNote(state, entry));
  let head = at(old);
  const effects: Effect[] = [];
  if (!head.every(isSummary)) {
    const sources = await sourcesOfSummary(core, scope, (index) => old.includes(index));
    const summary = Math.min(Math.max(windowOf(scope) / 5, shortestSummaryTokens), longestSummaryTokens);
    const tokens = { transcript: settings.get(contextTokens) * nearlyFull - summary, summary };
    const reply = await summarise(core, scope, sources, tokens, askForFacts(scope));
    if (reply) effects.push(...(await recordUsage(core, scope, payer, reply)));
    const { text, facts } = splitFacts(reply?.message.text ?? '');
    if (!text) return { effects, outcome: 'no summary' };
    head = [summaryEntry(text, sources, 2 * summary)];
    effects.push(...(await saveFacts(core, scope, facts, sources)));
  } else if (extent === 'everything') return { effects, outcome: 'nothing to fold' };

  // An open turn began with its standing notes in view, so they stay. Saved notes are shown afresh, with the new ones.
  const { memory: _, ...shown } = state.turn ? state.shown : ({} as SessionState['shown']);
  const standing = placesWhere(({ text }, index) => index < end && Object.values(shown).includes(text));
  const recent = placesWhere((entry, index) => index >= from && index < end && !isStandingNote(state, entry));
  const current = placesWhere(({ text }, index) => index >= end && text !== state.shown.memory);
  const [kept, spills] = await keptOf(
    core,
    scope,
    at(recent),
    results.map((place) => recent.indexOf(place)),
  );
  const rewritten = checkpoint(
    state,
    [...head, ...at(standing)],
    [...kept, ...at(current)],
    [...recent, ...current],
    shown,
  );
  return { effects: [...effects, ...spills, rewritten], outcome: 'folded' };
}
