import * as z from 'zod';
import type { Core } from '../../core.ts';
import { noOrigin } from '../../session/origin.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { isOverBudget } from '../usage/budget.ts';
import { recordUsage } from '../usage/ledger.ts';
import { nameFor, sendContent } from './outgoing.ts';
import { imageModel } from './settings.ts';

const prompts = {
  drawn: 'The picture is on its way to the chat.',
  overBudget: "Not drawn: today's tokens are used up. The owner can raise limits.tokensPerDay.",
};

export function draw(core: Core): Tool {
  return tool({
    name: 'draw',
    description: 'Draw a picture from a full description, and send it to this chat.',
    input: z.object({ prompt: z.string().trim().min(1).max(4000) }),
    risk: 'safe',
    origin: noOrigin,
    once: true,
    offered: ({ session, settings }) => !session.parentId && settings.get(imageModel) !== '',
    async run({ prompt }, scope) {
      // One reply may ask for any number of pictures, so the budget is checked for each.
      if (await isOverBudget(core, scope, scope.actor)) throw new UserError(prompts.overBudget);
      const { create } = await import('../../model/creation.ts');
      const order = { kind: 'image', model: scope.settings.get(imageModel), text: core.mask(prompt) } as const;
      const { content, ...spent } = await create(core.models, order, scope.signal);
      const sending = await sendContent(core, scope, { name: await nameFor('picture', content), content });
      return { result: prompts.drawn, effects: [...sending, ...(await recordUsage(core, scope, scope.actor, spent))] };
    },
  });
}
