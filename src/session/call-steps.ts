// The steps in the life of a tool call: checked, judged, run, parked, resumed, detached or closed.

import { setMaxListeners } from 'node:events';
import { mostCallsPerReply } from '../model/model.ts';
import { StoreUnavailable } from '../store/database.ts';
import { type Awaitable, unlessAborted } from '../util/async.ts';
import { messageOf, UserError } from '../util/errors.ts';
import { maskedJson } from '../util/secrets.ts';
import { resultOrigin } from './clearance.ts';
import { type CheckedCall, callScope } from './hooks.ts';
import { post } from './inbox.ts';
import { mergeOrigins, noOrigin, type Origin, QuotingError } from './origin.ts';
import { callPrompts } from './prompts.ts';
import { isSameCall, resultsOf } from './repeats.ts';
import type { Effect } from './scope.ts';
import type { OpenCall } from './state.ts';
import { type CallScope, type Outcome, type Tool, timedOut } from './tool.ts';
import { allTools, findTool, readCall } from './toolbox.ts';
import { deadlineKey, type UnitOfWork } from './unit-of-work.ts';

export async function judge(unit: UnitOfWork, calls: readonly OpenCall[]): Promise<void> {
  const passed: CheckedCall[] = [];
  for (const [nth, call] of calls.entries()) {
    try {
      if (nth >= mostCallsPerReply) throw new UserError(callPrompts.tooMany(mostCallsPerReply));
      const { tool, input: given } = readCall(unit.kernel, unit, call);
      const input = tool.pin ? await tool.pin(given, callScope(unit, call)) : given;
      const earlier = passed.map((checked) => checked.call);
      if (tool.once && isRepeat(unit, call, earlier)) throw new UserError(callPrompts.repeated);
      await tool.check?.(input, callScope(unit, call), earlier);
      unit.add([{ type: 'checked', call: call.id, name: tool.name, input, last: tool.runsLast }]);
      passed.push({ call, tool });
    } catch (error) {
      unit.add([failure(unit, call, error)]);
    }
  }
  if (passed.length > 0) unit.add(await unit.kernel.gate.judge(unit, passed));
}

function isRepeat({ state }: UnitOfWork, { made }: OpenCall, earlier: readonly OpenCall[]): boolean {
  return (
    earlier.some((other) => isSameCall(other.made, made)) || resultsOf(state, made).some(({ isError }) => !isError)
  );
}

/** Runs the first of these calls, with the ones next to it that may run at the same time. */
export async function run(unit: UnitOfWork, calls: readonly OpenCall[]): Promise<void> {
  const ordered = calls
    .map((call) => ({ call, tool: toolNamed(unit, call.name) }))
    .sort((a, b) => Number(a.tool?.runsLast ?? false) - Number(b.tool?.runsLast ?? false));
  const firstAlone = ordered.findIndex(({ tool }) => !tool?.concurrent);
  const batch = firstAlone < 0 ? ordered : ordered.slice(0, Math.max(firstAlone, 1));

  const lost = batch.filter(({ call, tool }) => call.stage === 'started' && !tool?.repeatable);
  if (lost.length > 0) {
    unit.add(
      lost.map(({ call }) => ({ type: 'result', call: call.id, text: callPrompts.unknownOutcome, isError: true })),
    );
    return;
  }
  // Rights may have changed while the call waited for a card, or behind another call.
  for (const { call, tool } of batch) {
    const refusal = tool && (await unit.kernel.gate.recheck(unit, { call, tool }));
    if (refusal?.length) return unit.add(refusal);
  }
  // A call that is unsafe to repeat is committed as started before it runs, so that it is not run again after a crash.
  unit.add(batch.filter(({ tool }) => !tool?.repeatable).map(({ call }) => ({ type: 'started', call: call.id })));
  await unit.commit();
  // Each call listens for the abort, and Node warns of a leak at eleven.
  setMaxListeners(0, unit.signal);
  const outcomes = await runConcurrently(batch, ({ call }) =>
    attempt(unit, call, (tool, scope) => tool.run(call.input, scope)),
  );
  unit.add(outcomes.flat());
}

// Raw results can be large, so these limits on the calls that run at once also limit memory.
const mostPerReply = 8;
/** A reply may always run one call at a time. Each further one takes a place from this pool, shared by the process. */
let spare = 24;

/** Keeps the order of the items. If the pool is empty they run one by one, so no session waits for another's calls. */
async function runConcurrently<Item, Result>(
  items: readonly Item[],
  run: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const waiting = items.entries();
  const work = async (): Promise<void> => {
    for (const [index, item] of waiting) results[index] = await run(item);
  };
  const borrowed = Math.max(Math.min(items.length - 1, mostPerReply - 1, spare), 0);
  spare -= borrowed;
  await Promise.all([work(), ...Array.from({ length: borrowed }, () => work().finally(() => spare++))]);
  return results;
}

export async function resume(unit: UnitOfWork, call: OpenCall, payload: unknown): Promise<void> {
  const tool = toolNamed(unit, call.name);
  if (call.stage === 'held' && tool) {
    unit.add(await unit.kernel.gate.resume(unit, { call, tool }, payload));
    return;
  }
  unit.add(
    await attempt(unit, call, (found, scope) => found.resume?.(call.input, scope, payload) ?? { park: call.data }),
  );
}

export async function detach(unit: UnitOfWork, calls: readonly OpenCall[]): Promise<void> {
  for (const call of calls) {
    if (call.stage === 'parked' && toolNamed(unit, call.name)?.detach) {
      unit.add(await attempt(unit, call, (tool, scope) => tool.detach?.(call.input, scope) ?? { park: call.data }));
    }
    if (unit.state.calls.includes(call))
      unit.add([{ type: 'detached', call: call.id, text: callPrompts.pending(call) }]);
  }
  unit.add([{ type: 'ending', ending: { outcome: 'detached' } }]);
}

export async function closeAbandoned(unit: UnitOfWork): Promise<void> {
  const calls = unit.state.calls.filter((call) => call.abandoned);
  const held = calls.filter((call) => call.stage === 'held');
  if (held.length > 0) unit.add(await unit.kernel.gate.cancel(unit, held));
  for (const call of calls) {
    if (call.stage === 'parked')
      unit.add(await toolNamed(unit, call.name)?.cancel?.(call.input, callScope(unit, call)));
    const text = call.stage === 'started' || call.stage === 'parked' ? callPrompts.stoppedMidway : callPrompts.notRun;
    unit.add([{ type: 'closed', call: call.id, text }]);
  }
}

function toolNamed(unit: UnitOfWork, name: string): Tool | undefined {
  return allTools(unit.kernel.features).find((tool) => tool.name === name);
}

async function attempt(
  unit: UnitOfWork,
  call: OpenCall,
  act: (tool: Tool, scope: CallScope) => Awaitable<Outcome>,
): Promise<Effect[]> {
  const scope = callScope(unit, call);
  let tool: Tool | undefined;
  try {
    // A parked call may finish even if its tool has since been withdrawn from the session. Other calls then fail.
    const begun = call.stage === 'parked' ? toolNamed(unit, call.name) : undefined;
    tool = begun ?? findTool(unit.kernel.features, unit, call.name);
    const outcome = await unlessAborted(act(tool, scope), unit.signal);
    return [...(await effectsOf(unit, scope, tool, outcome)), ...(outcome.effects ?? [])];
  } catch (error) {
    return [failure(unit, call, error, tool?.origin)];
  }
}

async function effectsOf(unit: UnitOfWork, scope: CallScope, tool: Tool, outcome: Outcome): Promise<Effect[]> {
  const call = scope.call.id;
  // A plugin may be plain JavaScript, so the shape of its outcome is checked here.
  if (!('result' in Object(outcome) || 'park' in Object(outcome))) throw new Error('Its run must return { result }.');
  if ('park' in outcome) {
    const options = { key: deadlineKey(call), dueAt: outcome.deadline, setAt: scope.now };
    const alarm = outcome.deadline ? post(unit.session.id, { type: 'resume', call, payload: timedOut }, options) : [];
    return [{ type: 'parked', call, data: outcome.park, blocking: outcome.blocking }, ...alarm];
  }
  // Secrets are masked before the hooks run, since a hook that shortens the text could leave half of one unmasked.
  const { mask } = unit.kernel;
  let text = mask(typeof outcome.result === 'string' ? outcome.result : maskedJson(outcome.result, mask));
  const origin = outcome.origin ?? tool.origin;
  const effects: Effect[] = [];
  for (const feature of unit.kernel.features) {
    const replaced = await feature.toolOutput?.(scope, text, resultOrigin(scope.call, { origin }));
    text = replaced?.text ?? text;
    effects.push(...(replaced?.effects ?? []));
  }
  const images = outcome.images?.length ? outcome.images : undefined;
  return [{ type: 'result', call, text, images, isError: outcome.isError, origin }, ...effects];
}

/** Turns an error into the call's result. An interruption or a database outage is rethrown, to end the whole step. */
function failure(unit: UnitOfWork, call: OpenCall, error: unknown, origin?: Origin): Effect {
  if (unit.signal.aborted || error instanceof StoreUnavailable) throw error;
  if (!(error instanceof UserError)) unit.kernel.log.warn(`The tool ${call.name} failed: ${messageOf(error)}`);
  const whose = error instanceof QuotingError ? mergeOrigins([error.origin, origin ?? noOrigin]) : origin;
  return { type: 'result', call: call.id, text: messageOf(error), isError: true, origin: whose };
}
