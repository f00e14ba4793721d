// Performs one step, and concludes it with a commit. What a step abandons or ends is closed in that same commit.
import { messageOf, UserError } from '../util/errors.ts';
import { inBoth } from '../util/text.ts';
import { closeAbandoned, detach, judge, resume, run } from './call-steps.ts';
import { retryOrGiveUp } from './failed-mail.ts';
import type { Effect } from './hooks.ts';
import { take } from './inbox.ts';
import { next, type Step } from './next.ts';
import { turnTexts } from './texts.ts';
import { ask, endTurn, takeInput } from './turn-steps.ts';
import type { Draft } from './unit-of-work.ts';

/** Only people's messages: taking a report changes what features read from the store before a model call. */
export function leadsToModel({ state, now }: Draft, step: Step): boolean {
  const tookMessages = step.do === 'take' && step.letters.every(({ mail }) => mail.joins === 'any');
  return tookMessages && !state.turn?.ending && next(state, [], now).do === 'ask';
}

export async function conclude(draft: Draft): Promise<void> {
  await closeAbandoned(draft);
  await endTurn(draft);
  await draft.commit();
}

export async function perform(draft: Draft, step: Step): Promise<void> {
  switch (step.do) {
    case 'errand': {
      const { handler: name, payload } = step.letter.mail;
      const handler = draft.kernel.features
        .flatMap((feature) => feature.errands ?? [])
        .find((each) => each.name === name);
      if (!handler) throw new Error(`No feature handles "${name}".`);
      return draft.add([take(step.letter), ...((await handler.handle(draft, payload)) ?? [])]);
    }
    case 'resume':
      draft.add([take(step.letter)]);
      return resume(draft, step.call, step.letter.mail.payload);
    case 'discard':
      return draft.add(step.letters.map(take));
    case 'judge':
      return judge(draft, step.calls);
    case 'run':
      return run(draft, step.calls);
    case 'detach':
      return detach(draft, step.calls);
    case 'take':
      return takeInput(draft, step.letters);
    case 'ask':
      return ask(draft);
  }
}

/** How a session gets past a step that threw. No mail is dropped unread, and no call runs unjudged. */
export function recovery(draft: Draft, step: Step, error: unknown): Effect[] {
  if (step.do === 'errand') return retryOrGiveUp(draft, step.letter, error);
  if (step.do === 'resume') {
    return [take(step.letter), { type: 'result', call: step.call.id, text: messageOf(error), isError: true }];
  }
  const reason = error instanceof UserError ? inBoth(error.text) : turnTexts.internalError;
  const failure: Effect = { type: 'ending', ending: { outcome: 'failed', reason } };
  if (step.do !== 'take') return [failure, ...('calls' in step ? abandon(step.calls) : [])];
  const opening: Effect[] = draft.state.turn ? [] : [{ type: 'opened', at: draft.now, alone: true }];
  return [
    ...opening,
    { type: 'took', inputs: step.letters.map(({ mail }) => mail) },
    ...step.letters.map(take),
    failure,
  ];
}

export function abandon(calls: readonly { id: string }[]): Effect[] {
  return calls.map(({ id }) => ({ type: 'abandoned', call: id }));
}
