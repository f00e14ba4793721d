// Performs one step, and concludes it with a commit. What a step abandons or ends is closed in that same commit.

import { messageOf, UserError } from '../util/errors.ts';
import { inBoth } from '../util/text.ts';
import { closeAbandoned, detach, judge, resume, run } from './call-steps.ts';
import { compact } from './compaction.ts';
import { retryOrGiveUp } from './failed-mail.ts';
import { take } from './inbox.ts';
import { next, type Step } from './next.ts';
import type { Effect } from './scope.ts';
import { turnTexts } from './texts.ts';
import { ask, endTurn, takeInput } from './turn-steps.ts';
import type { UnitOfWork } from './unit-of-work.ts';

/**
 * Whether the model can be asked while this step is still being committed. The hooks before a model call then read a
 * store that lacks the step's writes. They would miss those for a report, and a plugin may miss any of its own.
 */
export function leadsToModel({ kernel, state, now }: UnitOfWork, step: Step): boolean {
  const tookMessages = step.do === 'take' && step.envelopes.every(({ mail }) => mail.joins === 'any');
  if (!tookMessages || kernel.features.some(({ isPlugin, taking }) => isPlugin && taking)) return false;
  return !state.turn?.ending && next(state, [], now).do === 'ask';
}

export async function conclude(unit: UnitOfWork): Promise<void> {
  await closeAbandoned(unit);
  await endTurn(unit);
  await unit.commit();
}

export async function perform(unit: UnitOfWork, step: Step): Promise<void> {
  switch (step.do) {
    case 'action': {
      const { handler: name, payload } = step.envelope.mail;
      const handler = unit.kernel.features
        .flatMap((feature) => feature.handlers ?? [])
        .find((each) => each.name === name);
      if (!handler) throw new Error(`No feature handles "${name}".`);
      return unit.add([take(step.envelope), ...((await handler.handle(unit, payload)) ?? [])]);
    }
    case 'resume':
      unit.add([take(step.envelope)]);
      return resume(unit, step.call, step.envelope.mail.payload);
    case 'discard':
      return unit.add(step.envelopes.map(take));
    case 'judge':
      return judge(unit, step.calls);
    case 'run':
      return run(unit, step.calls);
    case 'detach':
      return detach(unit, step.calls);
    case 'take':
      return takeInput(unit, step.envelopes);
    case 'compact':
      return compact(unit, step.need);
    case 'ask':
      return ask(unit);
  }
}

/** How a session gets past a step that threw. No mail is dropped unread, and no call runs unjudged. */
export function recovery(unit: UnitOfWork, step: Step, error: unknown): Effect[] {
  if (step.do === 'action') return retryOrGiveUp(unit, step.envelope, error);
  if (step.do === 'resume') {
    return [take(step.envelope), { type: 'result', call: step.call.id, text: messageOf(error), isError: true }];
  }
  const reason = error instanceof UserError ? inBoth(error.text) : turnTexts.internalError;
  const failure: Effect = { type: 'ending', ending: { outcome: 'failed', reason } };
  if (step.do !== 'take') return [failure, ...('calls' in step ? abandon(step.calls) : [])];
  const opening: Effect[] = unit.state.turn ? [] : [{ type: 'opened', at: unit.now, alone: true }];
  return [
    ...opening,
    { type: 'took', inputs: step.envelopes.map(({ mail }) => mail) },
    ...step.envelopes.map(take),
    failure,
  ];
}

export function abandon(calls: readonly { id: string }[]): Effect[] {
  return calls.map(({ id }) => ({ type: 'abandoned', call: id }));
}
