// The steps in the life of a tool call: checked, judged, run, parked, resumed, detached or closed.
import { setMaxListeners } from 'node:events';
import { mostCallsPerReply } from '../model/model.ts';
import { StoreUnavailable } from '../store/database.ts';
import { type Awaitable, unlessAborted } from '../util/async.ts';
import { messageOf, UserError } from '../util/errors.ts';
import { maskedJson } from '../util/secrets.ts';
import { type CheckedCall, callScope, type Effect } from './hooks.ts';
import { post } from './inbox.ts';
import { callPrompts } from './prompts.ts';
import { isSameCall, resultsOf } from './repeats.ts';
import { sideBySide } from './side-by-side.ts';
import type { OpenCall } from './state.ts';
import { type CallScope, type Outcome, type Tool, timedOut } from './tool.ts';
import { allTools, findTool, readCall } from './toolbox.ts';
import { type Draft, deadlineKey } from './unit-of-work.ts';

export async function judge(draft: Draft, calls: readonly OpenCall[]): Promise<void> {
  const passed: CheckedCall[] = [];
  for (const [nth, call] of calls.entries()) {
    try {
      if (nth >= mostCallsPerReply) throw new UserError(callPrompts.tooMany(mostCallsPerReply));
      const { tool, input: given } = readCall(draft.kernel, draft, call);
      const input = tool.pin ? await tool.pin(given, callScope(draft, call)) : given;
      const earlier = passed.map((checked) => checked.call);
      if (tool.once && isRepeat(draft, call, earlier)) throw new UserError(callPrompts.repeated);
      await tool.check?.(input, callScope(draft, call), earlier);
      draft.add([{ type: 'checked', call: call.id, name: tool.name, input, last: tool.runsLast }]);
      passed.push({ call, tool });
    } catch (error) {
      draft.add([failure(draft, call, error)]);
    }
  }
  if (passed.length > 0) draft.add(await draft.kernel.gate.judge(draft, passed));
}

function isRepeat({ state }: Draft, { made }: OpenCall, earlier: readonly OpenCall[]): boolean {
  return (
    earlier.some((other) => isSameCall(other.made, made)) || resultsOf(state, made).some(({ isError }) => !isError)
  );
}

/** Runs the first of these calls, with the ones next to it that may run at the same time. */
export async function run(draft: Draft, calls: readonly OpenCall[]): Promise<void> {
  const ordered = calls
    .map((call) => ({ call, tool: toolNamed(draft, call.name) }))
    .sort((a, b) => Number(a.tool?.runsLast ?? false) - Number(b.tool?.runsLast ?? false));
  const firstAlone = ordered.findIndex(({ tool }) => !tool?.concurrent);
  const batch = firstAlone < 0 ? ordered : ordered.slice(0, Math.max(firstAlone, 1));

  const lost = batch.filter(({ call, tool }) => call.stage === 'started' && !tool?.repeatable);
  if (lost.length > 0) {
    draft.add(
      lost.map(({ call }) => ({ type: 'result', call: call.id, text: callPrompts.unknownOutcome, isError: true })),
    );
    return;
  }
  // Rights may have changed while the call waited for a card, or behind another call.
  for (const { call, tool } of batch) {
    const refusal = tool && (await draft.kernel.gate.recheck(draft, { call, tool }));
    if (refusal?.length) return draft.add(refusal);
  }
  // What cannot be repeated is marked first, so that a crash never runs it twice.
  draft.add(batch.filter(({ tool }) => !tool?.repeatable).map(({ call }) => ({ type: 'started', call: call.id })));
  await draft.commit();
  // Each call listens for the abort, and Node warns of a leak at eleven.
  setMaxListeners(0, draft.signal);
  const outcomes = await sideBySide(batch, ({ call }) =>
    attempt(draft, call, (tool, scope) => tool.run(call.input, scope)),
  );
  draft.add(outcomes.flat());
}

export async function resume(draft: Draft, call: OpenCall, payload: unknown): Promise<void> {
  const tool = toolNamed(draft, call.name);
  if (call.stage === 'held' && tool) {
    draft.add(await draft.kernel.gate.resume(draft, { call, tool }, payload));
    return;
  }
  draft.add(
    await attempt(draft, call, (found, scope) => found.resume?.(call.input, scope, payload) ?? { park: call.data }),
  );
}

export async function detach(draft: Draft, calls: readonly OpenCall[]): Promise<void> {
  for (const call of calls) {
    if (call.stage === 'parked' && toolNamed(draft, call.name)?.detach) {
      draft.add(await attempt(draft, call, (tool, scope) => tool.detach?.(call.input, scope) ?? { park: call.data }));
    }
    if (draft.state.calls.includes(call))
      draft.add([{ type: 'detached', call: call.id, text: callPrompts.pending(call) }]);
  }
  draft.add([{ type: 'ending', ending: { outcome: 'detached' } }]);
}

export async function closeAbandoned(draft: Draft): Promise<void> {
  const calls = draft.state.calls.filter((call) => call.abandoned);
  const held = calls.filter((call) => call.stage === 'held');
  if (held.length > 0) draft.add(await draft.kernel.gate.cancel(draft, held));
  for (const call of calls) {
    if (call.stage === 'parked')
      draft.add(await toolNamed(draft, call.name)?.cancel?.(call.input, callScope(draft, call)));
    const text = call.stage === 'started' || call.stage === 'parked' ? callPrompts.stoppedMidway : callPrompts.notRun;
    draft.add([{ type: 'closed', call: call.id, text }]);
  }
}

function toolNamed(draft: Draft, name: string): Tool | undefined {
  return allTools(draft.kernel.features).find((tool) => tool.name === name);
}

async function attempt(
  draft: Draft,
  call: OpenCall,
  act: (tool: Tool, scope: CallScope) => Awaitable<Outcome>,
): Promise<Effect[]> {
  const scope = callScope(draft, call);
  try {
    // A tool that was withdrawn while its call waited may still finish what it began, but begins nothing.
    const begun = call.stage === 'parked' ? toolNamed(draft, call.name) : undefined;
    const tool = begun ?? findTool(draft.kernel.features, draft, call.name);
    const outcome = await unlessAborted(act(tool, scope), draft.signal);
    return [...(await effectsOf(draft, scope, outcome)), ...(outcome.effects ?? [])];
  } catch (error) {
    return [failure(draft, call, error)];
  }
}

async function effectsOf(draft: Draft, scope: CallScope, outcome: Outcome): Promise<Effect[]> {
  const call = scope.call.id;
  // A plugin in JavaScript has no compiler to tell it.
  if (!('result' in Object(outcome) || 'park' in Object(outcome))) throw new Error('Its run must return { result }.');
  if ('park' in outcome) {
    const options = { key: deadlineKey(call), dueAt: outcome.deadline };
    const alarm = outcome.deadline ? post(draft.session.id, { type: 'resume', call, payload: timedOut }, options) : [];
    return [{ type: 'parked', call, data: outcome.park, blocking: outcome.blocking }, ...alarm];
  }
  // Masked before any hook can cut a secret in two.
  const { mask } = draft.kernel;
  let text = mask(typeof outcome.result === 'string' ? outcome.result : maskedJson(outcome.result, mask));
  const effects: Effect[] = [];
  for (const feature of draft.kernel.features) {
    const replaced = await feature.toolOutput?.(scope, text);
    text = replaced?.text ?? text;
    effects.push(...(replaced?.effects ?? []));
  }
  return [{ type: 'result', call, text, isError: outcome.isError }, ...effects];
}

/** An interruption or a store outage is not the call's failure, and goes on up. */
function failure(draft: Draft, call: OpenCall, error: unknown): Effect {
  if (draft.signal.aborted || error instanceof StoreUnavailable) throw error;
  if (!(error instanceof UserError)) draft.kernel.log.warn(`The tool ${call.name} failed: ${messageOf(error)}`);
  return { type: 'result', call: call.id, text: messageOf(error), isError: true };
}
