import * as z from 'zod';
import type { MessageData } from '../../gateway/inbound/intake.ts';
import { silence } from '../../gateway/prompts.ts';
import { noOrigin } from '../../session/origin.ts';
import { react } from '../../session/outbox.ts';
import { tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { selfGroup } from './group.ts';

const pictograph = '\\p{Extended_Pictographic}[\\uFE0F\\p{Emoji_Modifier}]?';
const oneEmoji = new RegExp(`^(?:${pictograph}(?:\\u200D${pictograph}){0,3}|\\p{RI}{2}|[\\d#*]\\uFE0F?\\u20E3)$`, 'u');

export const reactTool = tool({
  name: 'react',
  description: 'React to the last message with an emoji, where that says enough.',
  group: selfGroup,
  input: z.object({ emoji: z.string().trim().regex(oneEmoji, 'Give one emoji itself, such as 👍.') }),
  risk: 'safe',
  origin: noOrigin,
  readOnly: true,
  repeatable: true,
  once: true,
  offered: ({ session }) => session.kind === 'chat',
  run({ emoji }, { session, state }) {
    const last = state.turn?.inputs.findLast(({ source }) => source === 'message');
    const id = (last?.data as MessageData | undefined)?.id;
    if (!id) throw new UserError('This turn has no message to react to. Use words.');
    return {
      result: `Reacted. If that says it all, reply just ${silence}.`,
      effects: react(session.address, id, emoji),
    };
  },
});
