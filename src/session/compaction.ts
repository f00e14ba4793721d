// Notices that a history must shrink or change before the model can take it. The need is journalled, so that `next`
// makes a step of it, and a crash in between loses nothing. `Kernel.compact` does the rewriting.

import { ContentFiltered, ModelError } from '../model/errors.ts';
import type { Message } from '../model/model.ts';
import { tokensIn, tokensOf } from '../model/reply.ts';
import { UserError } from '../util/errors.ts';
import { sum } from '../util/lists.ts';
import { asMessage } from './entry.ts';
import type { Prefix } from './hooks.ts';
import type { Scope } from './scope.ts';
import { contextTokens } from './settings.ts';
import type { CompactionNeed } from './state.ts';
import type { UnitOfWork } from './unit-of-work.ts';

/** The rest of the window is for the reply, and for the error in an estimate. */
export const nearlyFull = 0.8;

export const sizeOf = (messages: readonly Message[]): number => sum(messages.map(tokensOf));

/** Goes by the provider's last count, plus an estimate for what has come since. A request is compacted for only once. */
export function needBeforeRequest(
  { state: { turn, last, history }, settings }: Scope,
  { system, tools = [] }: Prefix,
): CompactionNeed | undefined {
  if (turn?.compactedAtStep === turn?.steps) return undefined;
  const tokens = last
    ? last.tokens + sizeOf(history.slice(last.messages).map(asMessage))
    : tokensIn(system + JSON.stringify(tools)) + sizeOf(history.map(asMessage));
  const fill = tokens / settings.get(contextTokens);
  return fill < nearlyFull ? undefined : { cause: fill < 1 ? 'nearly full' : 'full' };
}

/** Gives nothing for a failure that no change to the history would cure. */
export function needAfterFailure(error: unknown): CompactionNeed | undefined {
  if (error instanceof ContentFiltered) return { cause: 'filtered', error: error.text, model: error.model };
  const overflowed = error instanceof ModelError && error.failure === 'overflow';
  return overflowed ? { cause: 'overflowed', error: error.text } : undefined;
}

export async function compact(unit: UnitOfWork, need: CompactionNeed): Promise<void> {
  const effects = await unit.kernel.compact(unit, need);
  const wasRefused = 'error' in need;
  if (wasRefused && effects.length === 0) throw new UserError(need.error);
  unit.add([...effects, { type: 'compacted' }]);
  // A refused request counts as a step, so that `maxSteps` bounds the retries.
  if (wasRefused) unit.add([{ type: 'retrying' }]);
}
