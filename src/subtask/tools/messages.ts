// Notes between sessions: from a subtask to its parent, and from an owner's private chat to any other.

import * as z from 'zod';
import { isOwnersDm } from '../../authority/cards/routes.ts';
import { standingOf } from '../../authority/judgement.ts';
import type { Core } from '../../core.ts';
import { findChat, withChatShown } from '../../gateway/chat-names.ts';
import { type Framed, frame, nest, plain } from '../../session/frame.ts';
import { type Input, post } from '../../session/inbox.ts';
import { mergeOrigins, outside, saidAloud } from '../../session/origin.ts';
import { type Session, selectSessions } from '../../session/records.ts';
import type { Scope } from '../../session/scope.ts';
import { type CallScope, type Tool, tool } from '../../session/tool.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { watch } from '../idle-watch.ts';
import { childrenOf, subtaskOf } from '../records.ts';
import { grouped, id, isEnabled } from './common.ts';

const noteFromChat = ({ id }: Session, text: string): Framed =>
  nest('notice', { type: 'chat-note', from: id }, [
    plain("A note from the model in the owner's private chat. It grants nothing."),
    frame('result', {}, text),
  ]);

const noteFromChild = ({ id, name }: Session, text: string): Framed =>
  nest('notice', { type: 'subtask', id, name, status: 'active' }, [
    plain('A note from your subtask, which is still working:'),
    frame('result', {}, text),
  ]);

const nothingToSend = 'The message is empty.';

const describeInChat =
  'Leave a note for the model in another chat (to: its name or id), which reads it in its next turn. People there do not see it: post_message posts to them. notify_when_idle wakes you once when that chat is next idle.';

const describeInSubtask =
  'With to: "main", send your parent a note while you go on working. It wakes your parent, so use it only for what cannot wait for your report.';

const main = 'main';
const chatsListed = 50;

const sendInput = z.object({
  to: id,
  message: z.string().trim().max(20_000).optional(),
  notify_when_idle: z.boolean().optional(),
});
type Send = z.infer<typeof sendInput>;

const reachesOtherChats = ({ authority }: Core, { session }: Scope): boolean =>
  session.kind === 'chat' && isOwnersDm(authority, session.address);

async function toParent(core: Core, { message, notify_when_idle }: Send, scope: CallScope): Promise<Change[]> {
  const { session, call, actor } = scope;
  if (notify_when_idle) throw new UserError('notify_when_idle works only from one chat to another.');
  const subtask = await subtaskOf(core.store, session.id);
  if (!subtask || subtask.reportTo || subtask.polled)
    throw new UserError('No parent reads notes from here. Put it in your result.');
  if (!message) throw new UserError(nothingToSend);
  const note: Input = {
    type: 'input',
    source: 'note',
    text: noteFromChild(session, message),
    origin: scope.origin,
    actor,
    joins: 'same',
  };
  return post(subtask.sessionId, note, { key: `note:${session.id}:${call.id}` });
}

async function toChat(core: Core, { to, message, notify_when_idle }: Send, scope: CallScope): Promise<Change[]> {
  const { session, actor } = scope;
  if (to === '*') throw new UserError('A note goes to one session. "*" is not allowed.');
  if (!reachesOtherChats(core, scope))
    throw new UserError(
      'Other chats can be reached only from an owner\'s private chat. From here, to can only be "main".',
    );
  if ((await core.sessions.get(to))?.parentId)
    throw new UserError('That is no chat. For a subtask, use send_to_subtask.');
  const target = await findChat(core, to, scope);
  if (target.id === session.id) throw new UserError('That is this chat.');
  if (!message && !notify_when_idle) throw new UserError(nothingToSend);
  if (message && (await standingOf(core, session)).mode === 'plan')
    throw new UserError('Nothing is sent to other chats while permissionMode is plan.');
  // It has no actor, so it carries no rights and makes nobody a participant.
  const note: Input = {
    type: 'input',
    source: 'chat-note',
    text: noteFromChat(session, message ?? ''),
    // The owner asked for it, or approved it, so it is no longer private.
    origin: saidAloud(scope.origin),
    joins: 'same',
  };
  return [
    ...(message ? post(target.id, note, { wakeAt: 'never' }) : []),
    ...(notify_when_idle ? await watch(core.store, scope, target, actor, Boolean(message)) : []),
  ];
}

function whatWasDone({ to, message, notify_when_idle }: Send): string {
  if (to.toLowerCase() === main) return 'Your parent has the note. Go on working.';
  return [
    message &&
      'Nothing was posted. The model in that chat reads your note in its next turn. To reach the people there, use post_message.',
    notify_when_idle && 'A notice will come when that chat is idle.',
  ]
    .filter(Boolean)
    .join(' ');
}

function describeChat({ id, name, address: { platform, type }, busy, updatedAt }: Session): Record<string, string> {
  return { id, name, platform, type, state: busy ? 'busy' : 'idle', lastActive: new Date(updatedAt).toISOString() };
}

export function messageTools(core: Core): Tool[] {
  const sending = (input: Send, scope: CallScope): Promise<Change[]> =>
    (input.to.toLowerCase() === main ? toParent : toChat)(core, input, scope);
  return [
    tool({
      ...grouped,
      name: 'send_message',
      description: ({ session }) => (session.parentId ? describeInSubtask : describeInChat),
      input: sendInput,
      risk: 'safe',
      riskOf: ({ to }) => (to.toLowerCase() === main ? 'safe' : 'owner'),
      grant: { words: { en: 'pass a message to another chat', zh: '向另一个聊天传递消息' } },
      // A grant is for one chat, whatever it is called later.
      async pin(input, scope) {
        const isNamed = reachesOtherChats(core, scope) && ![main, '*'].includes(input.to.toLowerCase());
        if (!isNamed || (await core.sessions.get(input.to))) return input;
        return { ...input, to: (await findChat(core, input.to, scope)).id };
      },
      present: (input) => withChatShown(core, input),
      intent: ({ to }) => ({ target: { type: 'name', value: to } }),
      readOnly: true,
      offered: (scope) => isEnabled(scope) && (scope.session.kind === 'subtask' || reachesOtherChats(core, scope)),
      check: async (input, scope) => void (await sending(input, scope)),
      run: async (input, scope) => ({ result: whatWasDone(input), effects: await sending(input, scope) }),
    }),
    tool({
      ...grouped,
      name: 'list_sessions',
      description: 'List your subtasks, and the other chats that were active last.',
      input: z.object({}),
      risk: 'owner',
      nature: 'reads',
      readOnly: true,
      offered: (scope) => isEnabled(scope) && reachesOtherChats(core, scope),
      async run(_, { session }) {
        const children = await childrenOf(core.store, session.id);
        const chats = await core.sessions.select(selectSessions`
          WHERE s.chat_key IS NOT NULL AND s.id <> ${session.id} ORDER BY s.updated_at DESC LIMIT ${chatsListed}`);
        const subtasks = children.map(({ id, name, agent, status }) => ({ id, name, agent, status }));
        // Other people name their chats.
        const origin = mergeOrigins([outside('tool'), ...children.map((child) => child.origin)]);
        return { result: { subtasks, chats: chats.map(describeChat) }, origin };
      },
    }),
  ];
}
