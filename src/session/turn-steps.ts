// The steps in the life of a turn: taking input, asking the model, and ending.

import type { ModelReply } from '../model/model.ts';
import { UserError } from '../util/errors.ts';
import { eachFeature } from './each-feature.ts';
import type { Prefix, Scope, SessionHooks } from './hooks.ts';
import { type Envelope, type Input, take } from './inbox.ts';
import type { Kernel } from './kernel.ts';
import { next } from './next.ts';
import { effort, fallbackModels, maxSteps, model } from './settings.ts';
import { waitBlameless } from './takeover.ts';
import { turnTexts } from './texts.ts';
import { listedSpecs } from './toolbox.ts';
import type { UnitOfWork } from './unit-of-work.ts';

export async function takeInput(unit: UnitOfWork, envelopes: readonly Envelope<Input>[]): Promise<void> {
  const inputs = envelopes.map((envelope) => envelope.mail);
  if (!unit.state.turn) {
    unit.add([{ type: 'opened', at: unit.now, alone: inputs.some((input) => input.joins === 'none') }]);
  }
  for (const feature of unit.kernel.features) if (feature.taking) unit.add(await feature.taking(unit, inputs));
  unit.add([{ type: 'took', inputs }, ...envelopes.map(take)]);
}

export async function ask(unit: UnitOfWork): Promise<void> {
  const { kernel, settings, state } = unit;
  if (state.turn && state.turn.steps >= settings.get(maxSteps)) {
    unit.add([{ type: 'ending', ending: { outcome: 'done', text: '', incomplete: true } }]);
    return;
  }
  if (!settings.get(model)) throw new UserError(turnTexts.noModel);

  const prefix = await prefixOf(kernel, unit);
  for (const feature of kernel.features) {
    if (!feature.beforeModel) continue;
    const { history } = state;
    unit.add(await feature.beforeModel(unit, prefix));
    // After a checkpoint the step starts afresh, so that every feature can send its notes again.
    if (state.history !== history || state.turn?.ending || next(state, [], unit.now).do !== 'ask') return;
  }

  // The notes are committed while the model works.
  const answering = generate(unit, prefix);
  answering.catch(() => undefined);
  await unit.commit();
  await waitBlameless(unit, answering);
  const reply = await answering.catch((error) => mend(unit, error));
  if (!reply) return;
  unit.add([{ type: 'replied', ...reply }]);
  for (const feature of kernel.features) if (feature.replied) unit.add(await feature.replied(unit, reply));
}

export async function prefixOf({ features, mask }: Kernel, scope: Scope): Promise<Prefix> {
  for (const feature of features) {
    const given = feature.prefix?.(scope);
    if (given) return given;
  }
  const sections: (string | undefined)[] = [];
  for (const feature of features) if (feature.prompt) sections.push(await feature.prompt(scope));
  return { system: mask(sections.filter(Boolean).join('\n\n')), tools: listedSpecs(features, scope) };
}

function generate(unit: UnitOfWork, prefix: Prefix): Promise<ModelReply> {
  const { kernel, settings } = unit;
  return kernel.models.generate({
    ...prefix,
    model: settings.get(model),
    fallbacks: settings.get(fallbackModels),
    effort: settings.get(effort) || undefined,
    messages: unit.state.history,
    signal: unit.signal,
    onText(text) {
      eachFeature(kernel, 'while a reply was written', (feature) => feature.streaming?.(unit, text)).catch(
        () => undefined,
      );
    },
  });
}

/** Throws the error on, unless a feature can mend its cause. */
async function mend(unit: UnitOfWork, error: unknown): Promise<undefined> {
  unit.signal.throwIfAborted();
  for (const feature of unit.kernel.features) {
    const mending = await feature.modelFailed?.(unit, error);
    if (!mending?.length) continue;
    unit.add([...mending, { type: 'retrying' }]);
    return undefined;
  }
  throw error;
}

/** One feature's fault must not keep a turn open for ever, or keep the others from hearing of its end. */
export async function endTurn(unit: UnitOfWork): Promise<void> {
  const { turn } = unit.state;
  if (!turn?.ending) return;
  unit.add([{ type: 'ended' }]);
  const { ending } = turn;
  const tell = async (feature: SessionHooks): Promise<void> => unit.add(await feature.turnEnded?.(unit, turn, ending));
  await eachFeature(
    unit.kernel,
    `at the end of a turn of ${unit.session.id}`,
    (feature) => feature.turnEnded && tell(feature),
    unit.signal,
  );
}
