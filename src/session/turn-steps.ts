// The steps in the life of a turn: taking input, asking the model, and ending.

import type { Message, ModelReply } from '../model/model.ts';
import { topic } from '../store/store.ts';
import { unlessAborted } from '../util/async.ts';
import { UserError } from '../util/errors.ts';
import { askAll, collect, loggingFailure } from './combine.ts';
import { needAfterFailure, needBeforeRequest } from './compaction.ts';
import { asMessage } from './entry.ts';
import { variable } from './history.ts';
import type { Prefix, SessionHooks } from './hooks.ts';
import { type Envelope, type Input, take } from './inbox.ts';
import type { Kernel } from './kernel.ts';
import { next } from './next.ts';
import type { Effect, Scope } from './scope.ts';
import { contextTokens, effort, fallbackModels, maxSteps, model } from './settings.ts';
import { turnTexts } from './texts.ts';
import { listedSpecs } from './toolbox.ts';
import { reportUnfinished } from './unfinished.ts';
import { repostUnheard } from './unheard.ts';
import type { UnitOfWork } from './unit-of-work.ts';
import { viewOf, writtenFrom } from './view.ts';

/** A fork sends its parent's system prompt and tools, so that the provider's cache serves both. */
export const forkPrefix = variable<Prefix>('fork.prefix');

/** The text so far of a reply that is still being written. */
export const streamed = topic<{ sessionId: string; text: string }>('session.streamed', 'local');

/** How much of an input is shown, and when history is compacted, depend on the model's context. */
function learnModel({ kernel, settings, signal }: UnitOfWork): Promise<void> | undefined {
  const learning = kernel.models.learn(settings.get(model));
  return learning && unlessAborted(learning, signal);
}

export async function takeInput(unit: UnitOfWork, envelopes: readonly Envelope<Input>[]): Promise<void> {
  await learnModel(unit);
  const inputs = envelopes.map(({ mail, key }) => (mail.origin?.private ? { ...mail, key } : mail));
  if (!unit.state.turn) {
    unit.add([{ type: 'opened', at: unit.now, alone: inputs.some((input) => input.joins === 'none') }]);
  }
  unit.add(await collect(unit.kernel.features, (feature) => feature.taking?.(unit, inputs)));
  unit.add([{ type: 'took', inputs }, ...envelopes.map(take)]);
}

export async function ask(unit: UnitOfWork): Promise<void> {
  const { kernel, settings, state } = unit;
  if (state.turn && state.turn.steps >= settings.get(maxSteps)) {
    unit.add([{ type: 'ending', ending: { outcome: 'done', text: '', incomplete: true } }]);
    return;
  }
  if (!settings.get(model)) throw new UserError(turnTexts.noModel);
  await learnModel(unit);

  const prefix = await prefixOf(kernel, unit);
  const answers = await askAll(kernel.features, (feature) => feature.beforeModel?.(unit, prefix));
  for (const effects of strongest(answers, unit.now)) unit.add(effects);
  if (state.turn?.ending || next(state, [], unit.now).do !== 'ask') return;

  const need = needBeforeRequest(unit, prefix);
  if (need) return unit.add([{ type: 'compacting', need }]);

  await unit.commit();
  const view = await viewOf(kernel.gate, unit);
  let reply: ModelReply;
  try {
    const answer = generate(unit, prefix, view.map(asMessage));
    await unit.onModelWait?.(answer);
    reply = await answer;
  } catch (error) {
    const cure = needAfterFailure(error);
    if (!cure) throw error;
    unit.signal.throwIfAborted();
    return unit.add([{ type: 'compacting', need: cure }]);
  }
  unit.add([{ type: 'replied', ...reply, origin: writtenFrom(state, view) }]);
  unit.add(await collect(kernel.features, (feature) => feature.replied?.(unit, reply)));
}

const endingStrength = { detached: 1, done: 1, failed: 2, stopped: 3 };

/**
 * Only the strongest answers to `beforeModel` are applied, whichever features gave them. The longest pause comes first,
 * since everyone is asked again after it. Then comes the gravest ending, and then all that lets the turn go on.
 */
function strongest(answers: (readonly Effect[])[], now: number): (readonly Effect[])[] {
  const strengthOf = (effect: Effect): number => {
    if (!('type' in effect)) return 0;
    if (effect.type === 'paused' && effect.until > now) return effect.until;
    return effect.type === 'ending' ? endingStrength[effect.ending.outcome] : 0;
  };
  const strengths = answers.map((effects) => Math.max(0, ...effects.map(strengthOf)));
  const most = Math.max(...strengths);
  return answers.filter((_, index) => strengths[index] === most);
}

export async function prefixOf({ features, mask }: Kernel, scope: Scope): Promise<Prefix> {
  const forked = forkPrefix.get(scope.state);
  if (forked) return forked;
  const sections = await collect(features, (feature) => feature.prompt?.(scope));
  return { system: mask(sections.join('\n\n')), tools: listedSpecs(features, scope) };
}

function generate(unit: UnitOfWork, prefix: Prefix, messages: readonly Message[]): Promise<ModelReply> {
  const { kernel, settings } = unit;
  return kernel.models.generate({
    system: prefix.system,
    tools: prefix.tools,
    model: settings.get(model),
    fallbacks: settings.get(fallbackModels),
    effort: settings.get(effort) || undefined,
    contextTokens: settings.sourceOf(contextTokens) === 'default' ? 0 : settings.get(contextTokens),
    messages,
    signal: unit.signal,
    onText: (text) => kernel.store.announce(streamed({ sessionId: unit.session.id, text })),
    onUnfinished: reportUnfinished(kernel.store, unit),
  });
}

/** One feature's fault must not keep a turn open for ever, or keep the others from hearing of its end. */
export async function endTurn(unit: UnitOfWork): Promise<void> {
  const { turn } = unit.state;
  if (!turn?.ending) return;
  if (turn.privateInputs) unit.add(await repostUnheard(unit.kernel.gate, unit, turn));
  unit.add([{ type: 'ended' }]);
  const { ending } = turn;
  const { features, log } = unit.kernel;
  const tell = loggingFailure(
    { log, signal: unit.signal },
    `at the end of a turn of ${unit.session.id}`,
    (feature: SessionHooks) => feature.turnEnded?.(unit, turn, ending),
  );
  unit.add(await collect(features, (feature) => feature.turnEnded && tell(feature)));
}
