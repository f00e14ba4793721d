// A voice message is answered by voice too. The written answer goes first, so it is never lost or late for that.

import { renderPlain } from '../../adapters/markdown/render.ts';
import type { Core } from '../../core.ts';
import type { MessageData } from '../../gateway/inbound/intake.ts';
import { spoken } from '../../gateway/outbound/spoken.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import type { Actor } from '../../session/actor.ts';
import { send } from '../../session/outbox.ts';
import type { Scope } from '../../session/scope.ts';
import { language } from '../../session/settings.ts';
import type { Ending, Turn } from '../../session/state.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { inBoth, type Text } from '../../util/text.ts';
import { isOverBudget } from '../usage/budget.ts';
import { recordUsage } from '../usage/ledger.ts';
import { nameFor, sendContent } from './outgoing.ts';
import { speechModel, speechVoice } from './settings.ts';

const texts = {
  notSpoken: (reason: Text): Text => ({
    en: `I could not answer by voice. ${reason.en}`,
    zh: `我没能用语音回答。${reason.zh}`,
  }),
};

/** This takes about two minutes to say. Of a longer answer, the beginning is spoken. */
const mostCharacters = 2000;

const speak = defineAction<{ text: string; actor: Actor }>('media.speak');

export function answerByVoice({ session, settings }: Scope, turn: Turn, ending: Ending): Change[] | undefined {
  if (ending.outcome !== 'done' || !settings.get(speechModel)) return undefined;
  const wasSpokenTo = turn.inputs.some(({ source, data }) => source === 'message' && (data as MessageData).isSpoken);
  const text = wasSpokenTo && spoken(ending.text);
  return text ? speak.post(session.id, { text, actor: turn.actor }) : undefined;
}

export function speechHandler(core: Core): Handler {
  const handler = speak.handledBy(async (scope, { text: markdown, actor }) => {
    const { session, settings, signal } = scope;
    const model = settings.get(speechModel);
    const [text] = await renderPlain({ text: core.mask(markdown), markdown: true }, mostCharacters);
    if (!model || !text || (await isOverBudget(core, scope, actor))) return undefined;
    const { create } = await import('../../model/creation.ts');
    try {
      const order = { kind: 'speech', model, text, voice: settings.get(speechVoice) } as const;
      const { content, ...spent } = await create(core.models, order, signal);
      const file = { name: await nameFor('answer', content), content, isVoice: true };
      return [...(await sendContent(core, scope, file)), ...(await recordUsage(core, scope, actor, spent))];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return send(session.address, { text: texts.notSpoken(inBoth(error.text))[settings.get(language)] });
    }
  });
  return { ...handler, slow: true };
}
