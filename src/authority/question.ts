// A question is a card in the chat at the root, for the participants of the call that asks it.
import * as z from 'zod';
import { UserError } from '../base/errors.ts';
import { oneLine } from '../base/strings.ts';
import type { Core } from '../core.ts';
import { authorityPrompts, questionPrompts as prompts } from '../prompts/authority.ts';
import type { CallScope, Tool } from '../session/tool.ts';
import { cardTexts } from '../texts/cards.ts';
import { lines } from '../texts/text.ts';
import { indented, showPerson, subtaskLine } from './call-card.ts';
import { type Answer, cardId } from './card.ts';
import { type CardSpec, cardLimit } from './cards.ts';
import { needsHuman } from './gate.ts';

const input = z.object({
  question: z.string().trim().min(1).max(800),
  options: z.array(z.string().trim().min(1).max(80)).max(8).optional(),
});
type Question = z.infer<typeof input>;

function questionCard({ question, options = [] }: Question, { session, call, actor }: CallScope): CardSpec {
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
      ...options.map((option, index) => `${index + 1}. ${oneLine(option, option.length)}`),
    ),
    choices: options.map((option, index) => ({ id: String(index + 1), label: oneLine(option, 40) })),
    mail: [{ type: 'resume', call: call.id }],
  };
}

export function askUser({ cards, mask }: Core): Tool<Question> {
  const name = 'ask_user';
  return {
    name,
    description: prompts.description,
    input,
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    group: prompts.group,
    async run(question, scope) {
      const { session, actor } = scope;
      if (actor.unattended) return { result: prompts.unattended, isError: true, effects: [needsHuman(name)] };
      if ((await cards.allowance(session.rootId, actor.people)) <= 0)
        throw new UserError(authorityPrompts.tooManyCards(cardLimit));
      // Here, because a button's label may end in the middle of a secret.
      const card = questionCard({ ...question, options: question.options?.map(mask) }, scope);
      return { park: card.id, effects: await cards.open(session, card) };
    },
    resume({ options }, _, payload) {
      const { choice, by, text = '' } = payload as Answer;
      if (!by) return { result: prompts.unanswered, isError: true };
      // Where there are no buttons, people answer with an option's number.
      const chosen = options?.[Number(choice === 'text' ? text : choice) - 1];
      return { result: prompts.answered(showPerson(by), chosen ?? text) };
    },
    async cancel(_, { call }) {
      const card = await cards.get(call.data as string);
      return card ? cards.close(card, { choice: 'cancelled' }) : [];
    },
  };
}
