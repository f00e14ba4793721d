import * as z from 'zod';
import type { Core } from '../../core.ts';
import { findChat, withChatShown } from '../../gateway/chat-names.ts';
import { type Framed, frame, nest, plain } from '../../session/frame.ts';
import { type Input, post } from '../../session/inbox.ts';
import { noOrigin, saidAloud } from '../../session/origin.ts';
import { isHeld, send } from '../../session/outbox.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { prepareFile } from '../media/send-file.ts';

const prompts = {
  empty: 'Give a text or a path.',
  sameChat: 'That is this chat. Just reply, or use send_file.',
  // A chat's title is other people's words, so only its id is repeated.
  posted: (id: string, masked: boolean): string =>
    `It is on its way to ${id}.${masked ? ' Configured secrets are hidden in the copy of the file.' : ''}`,
  muted: (id: string): string => `Not posted yet: ${id} is muted, and gets it when the mute ends.`,
  trace: (text: string, file: string | undefined): Framed =>
    nest('notice', { type: 'posted', file }, [
      plain('You posted this here, because the owner asked for it in another chat:'),
      frame('quote', { own: true }, text),
    ]),
};

export function postMessage(core: Core): Tool {
  return tool({
    name: 'post_message',
    description:
      "Post in another chat, where people see it. to: a group's or topic's name, a person's name or @handle, or an id. path: a workspace file to attach.",
    group: { name: 'chats', summary: 'post_message {to, text, path?}' },
    input: z.object({
      to: z.string().trim().min(1).max(200),
      text: z.string().trim().max(20_000).default(''),
      path: z.string().optional(),
    }),
    risk: 'owner',
    grant: { words: { en: 'post in another chat', zh: '在另一个聊天发消息' } },
    origin: noOrigin,
    repeatable: true,
    once: true,
    offered: ({ session }) => session.kind === 'chat',
    // A name could come to mean another chat while a card is open.
    pin: async (input, scope) => ({ ...input, to: (await findChat(core, input.to, scope)).id }),
    intent: ({ to }) => ({ target: { type: 'name', value: to } }),
    present: (input) => withChatShown(core, input),
    check({ to, text, path }, { session }) {
      if (to === session.id) throw new UserError(prompts.sameChat);
      if (!text && !path) throw new UserError(prompts.empty);
    },
    async run({ to, text, path }, scope) {
      const { id, address } = await findChat(core, to, scope);
      const { file, masked = false, changes = [] } = path ? await prepareFile(core, scope, path, address) : {};
      const trace: Input = {
        type: 'input',
        source: 'chat-note',
        text: prompts.trace(text, file?.name),
        origin: saidAloud(scope.origin),
        joins: 'same',
      };
      return {
        result: (await isHeld(core.store, address)) ? prompts.muted(id) : prompts.posted(id, masked),
        effects: [
          ...changes,
          ...send(address, { text, markdown: true, file }),
          ...post(id, trace, { wakeAt: 'never' }),
        ],
      };
    },
  });
}
