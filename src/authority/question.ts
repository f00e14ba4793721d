// A question is a card in the chat at the root, for the participants of the call that asks it.
import * as z from 'zod';
import type { Core } from '../core.ts';
import type { CallScope, Tool } from '../session/tool.ts';
import { maskDisguised } from '../util/disguises.ts';
import { UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import { lines } from '../util/text.ts';
import { indented, showPerson, subtaskLine } from './call-card.ts';
import { type Answer, cardId } from './card.ts';
import { type CardSpec, cardLimit } from './cards.ts';
import { needsHuman } from './gate.ts';
import { choicesFor, optionOf } from './options.ts';
import { authorityPrompts, questionPrompts as prompts } from './prompts.ts';
import { cardTexts } from './texts.ts';

interface Question {
  question: string;
  options?: string[];
}

/** A question is only shown, so a secret in it is masked and the call goes on. */
function inputOf({ config }: Core): z.ZodType<Question> {
  const masked = (text: string): string => maskDisguised(text, config.secrets);
  const shown = (option: string): string => masked(oneLine(option, option.length));
  return z.object({
    question: z.string().trim().min(1).max(800).overwrite(masked),
    options: z
      .array(z.string().trim().min(1).max(80).overwrite(shown))
      .max(8)
      .overwrite((options) => [...new Set(options)].filter(Boolean))
      .optional(),
  });
}

function questionCard({ question, options = [] }: Question, { session, call, actor }: CallScope): CardSpec {
  const choices = choicesFor(options);
  return {
    id: cardId(session, `question ${call.id}`),
    kind: 'question',
    audience: { who: 'these', people: actor.people.map(({ id }) => id) },
    askers: actor.people,
    text: lines(
      cardTexts.question,
      session.address.type === 'group' && cardTexts.forPeople(actor.people.map(showPerson).join(', ')),
      subtaskLine(session),
      '',
      `  │ ${indented(question)}`,
      ...choices.map(optionOf).map(({ mark, words }) => `${mark}. ${indented(words)}`),
    ),
    choices,
    mail: [{ type: 'resume', call: call.id }],
  };
}

export function askUser(core: Core): Tool<Question> {
  const { cards } = core;
  const name = 'ask_user';
  return {
    name,
    description: prompts.description,
    input: inputOf(core),
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    group: prompts.group,
    async run(question, scope) {
      const { session, actor } = scope;
      if (actor.unattended) return { result: prompts.unattended, isError: true, effects: [needsHuman(name)] };
      if ((await cards.allowance(session.rootId, actor.people)) <= 0)
        throw new UserError(authorityPrompts.tooManyCards(cardLimit));
      const card = questionCard(question, scope);
      return { park: card.id, effects: await cards.open(session, card) };
    },
    resume({ options }, _, payload) {
      const { choice, by, text = '' } = payload as Answer;
      if (!by) return { result: prompts.unanswered, isError: true };
      // A card that an earlier release stored has only the start of a long option.
      const chosen = choice === 'text' ? undefined : options?.[Number(choice) - 1];
      return { result: prompts.answered(showPerson(by), chosen ?? text) };
    },
    async cancel(_, { call }) {
      const card = await cards.get(call.data as string);
      return card ? cards.close(card, { choice: 'cancelled' }) : [];
    },
  };
}
