// A question is a card in the chat at the root, for the participants of the call that asks it.

import * as z from 'zod';
import { saidBy } from '../../session/origin.ts';
import type { CallScope, Tool } from '../../session/tool.ts';
import { maskDisguised } from '../../util/disguises.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { lines } from '../../util/text.ts';
import { authorityPrompts } from '../prompts.ts';
import type { AuthorityServices } from '../services.ts';
import { needsHuman } from '../unattended.ts';
import { type Answer, cardId, choicesFor, optionOf } from './card.ts';
import { type CardSpec, cardLimit } from './cards.ts';
import { indented, showPerson, subtaskLine } from './lines.ts';
import { cardTexts } from './texts.ts';

const unanswered =
  'Nobody answered on the card. If a later message settled it, do not redo the work. Else go on with your best judgement, and say what you assumed.';

interface Question {
  question: string;
  options?: string[];
}

/** A question is only shown, so a secret in it is masked and the call goes on. */
function inputOf({ config }: AuthorityServices): z.ZodType<Question> {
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

export function askUser(core: AuthorityServices): Tool<Question> {
  const { cards } = core;
  const name = 'ask_user';
  return {
    name,
    description:
      'Ask the people you work for a question, with optional choices, and wait for the answer. Only when you cannot go on without it.',
    input: inputOf(core),
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    group: { name: 'ask', summary: 'question the person and wait' },
    async run(question, scope) {
      const { session, actor } = scope;
      if (actor.unattended)
        return {
          result: 'Nobody attends this work, so nobody can answer.',
          isError: true,
          effects: [needsHuman(name)],
        };
      if ((await cards.allowance(session.rootId, actor.people)) <= 0)
        throw new UserError(authorityPrompts.tooManyCards(cardLimit));
      const card = questionCard(question, scope);
      return { park: card.id, effects: await cards.open(session, card) };
    },
    resume({ options }, _, payload) {
      const { choice, by, text = '' } = payload as Answer;
      if (!by) return { result: unanswered, isError: true };
      // A card that an earlier release stored has only the start of a long option.
      const chosen = choice === 'text' ? undefined : options?.[Number(choice) - 1];
      return { result: `${showPerson(by)} answered: ${JSON.stringify(chosen ?? text)}`, origin: saidBy(by) };
    },
    async cancel(_, { call }) {
      const card = await cards.get(call.data as string);
      return card ? cards.close(card, { choice: 'cancelled' }) : [];
    },
  };
}
