// Ends a turn whose model goes round in circles. Any new call, such as an edit between two test runs, starts the count
// afresh, and a call that waits before it looks again is not counted.
import type { ModelReply, ToolCall } from '../../model/model.ts';
import { notice } from '../../session/frame.ts';
import { ownNote, variable } from '../../session/history.ts';
import { resultsOf } from '../../session/repeats.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import type { Text } from '../../util/text.ts';

const loopWarning = notice(
  'repeating',
  'You keep making the same calls, and the turn will be ended if that goes on. Do something else, wait between checks, or give your answer.',
);

const looping: Text = {
  en: 'I stopped because the model kept repeating the same calls. What it had already done stands.',
  zh: '模型一直在重复同样的调用，所以我停下了。已经完成的操作仍然有效。',
};

const warnAt = 3;
const stopAt = 5;
const shortestWaitMs = 1000;
/** What a repeat counts for if it brought news, as when something is polled without a pause. */
const newsWeight = 1 / 4;

/** The replies in a row that only repeated earlier calls, and when the calls of the one not counted yet began. */
const repeats = variable<{ count: number; since?: number }>('context.repeats');

export function noteRepeat({ state, now }: Scope, { message: { calls } }: ModelReply): Effect[] | undefined {
  const known = repeats.get(state);
  if (calls.length > 0 && calls.every((call) => resultsOf(state, call).length > 0))
    return [repeats.set({ count: known?.count ?? 0, since: now })];
  return known && [repeats.set(undefined)];
}

function weightOf({ state, now }: Scope, call: ToolCall, since: number): number {
  const [latest, ...earlier] = resultsOf(state, call).reverse();
  if (!latest) return 0;
  if (!latest.isError && now - since >= shortestWaitMs) return 0;
  return earlier.some(({ text }) => text === latest.text) ? 1 : newsWeight;
}

export function breakLoop(scope: Scope): Effect[] | undefined {
  const { count: before = 0, since } = repeats.get(scope.state) ?? {};
  if (since === undefined) return undefined;
  const calls = scope.state.history.findLast((message) => message.role === 'assistant')?.calls ?? [];
  const count = before + Math.min(1, ...calls.map((call) => weightOf(scope, call, since)));
  if (count >= stopAt && count > before)
    return [repeats.set(undefined), { type: 'ending', ending: { outcome: 'failed', reason: looping } }];
  const warning: Effect[] = before < warnAt && count >= warnAt ? [ownNote(loopWarning)] : [];
  return [repeats.set({ count }), ...warning];
}
