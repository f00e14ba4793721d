// The steps in the life of a turn: taking input, asking the model, and ending.

import type { ModelReply } from '../model/model.ts';
import { UserError } from '../util/errors.ts';
import { eachFeature } from './each-feature.ts';
import type { Prefix, Scope, SessionHooks } from './hooks.ts';
import { type Input, type Letter, take } from './inbox.ts';
import type { Kernel } from './kernel.ts';
import { next } from './next.ts';
import { effort, fallbackModels, maxSteps, model } from './settings.ts';
import { waitBlameless } from './takeover.ts';
import { turnTexts } from './texts.ts';
import { listedSpecs } from './toolbox.ts';
import type { Draft } from './unit-of-work.ts';

export async function takeInput(draft: Draft, letters: readonly Letter<Input>[]): Promise<void> {
  const inputs = letters.map((letter) => letter.mail);
  if (!draft.state.turn) {
    draft.add([{ type: 'opened', at: draft.now, alone: inputs.some((input) => input.joins === 'none') }]);
  }
  for (const feature of draft.kernel.features) if (feature.taking) draft.add(await feature.taking(draft, inputs));
  draft.add([{ type: 'took', inputs }, ...letters.map(take)]);
}

export async function ask(draft: Draft): Promise<void> {
  const { kernel, settings, state } = draft;
  if (state.turn && state.turn.steps >= settings.get(maxSteps)) {
    draft.add([{ type: 'ending', ending: { outcome: 'done', text: '', incomplete: true } }]);
    return;
  }
  if (!settings.get(model)) throw new UserError(turnTexts.noModel);

  const prefix = await prefixOf(kernel, draft);
  for (const feature of kernel.features) {
    if (!feature.beforeModel) continue;
    const { history } = state;
    draft.add(await feature.beforeModel(draft, prefix));
    // After a checkpoint the step starts afresh, so that every feature can send its notes again.
    if (state.history !== history || state.turn?.ending || next(state, [], draft.now).do !== 'ask') return;
  }

  // The notes are committed while the model works.
  const answering = generate(draft, prefix);
  answering.catch(() => undefined);
  await draft.commit();
  await waitBlameless(draft, answering);
  const reply = await answering.catch((error) => mend(draft, error));
  if (!reply) return;
  draft.add([{ type: 'replied', ...reply }]);
  for (const feature of kernel.features) if (feature.replied) draft.add(await feature.replied(draft, reply));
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

function generate(draft: Draft, prefix: Prefix): Promise<ModelReply> {
  const { kernel, settings } = draft;
  return kernel.models.generate({
    ...prefix,
    model: settings.get(model),
    fallbacks: settings.get(fallbackModels),
    effort: settings.get(effort) || undefined,
    messages: draft.state.history,
    signal: draft.signal,
    onText(text) {
      eachFeature(kernel, 'while a reply was written', (feature) => feature.streaming?.(draft, text)).catch(
        () => undefined,
      );
    },
  });
}

/** Throws the error on, unless a feature can mend its cause. */
async function mend(draft: Draft, error: unknown): Promise<undefined> {
  draft.signal.throwIfAborted();
  for (const feature of draft.kernel.features) {
    const mending = await feature.modelFailed?.(draft, error);
    if (!mending?.length) continue;
    draft.add([...mending, { type: 'retrying' }]);
    return undefined;
  }
  throw error;
}

/** One feature's fault must not keep a turn open for ever, or keep the others from hearing of its end. */
export async function endTurn(draft: Draft): Promise<void> {
  const { turn } = draft.state;
  if (!turn?.ending) return;
  draft.add([{ type: 'ended' }]);
  const { ending } = turn;
  const tell = async (feature: SessionHooks): Promise<void> =>
    draft.add(await feature.turnEnded?.(draft, turn, ending));
  await eachFeature(
    draft.kernel,
    `at the end of a turn of ${draft.session.id}`,
    (feature) => feature.turnEnded && tell(feature),
    draft.signal,
  );
}
