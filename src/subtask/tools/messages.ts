// Notes between sessions: from a subtask to its parent, and from an owner's private chat to any other.
import * as z from 'zod';
import { isOwnersDm } from '../../authority/cards/routes.ts';
import { standingOf } from '../../authority/judgement.ts';
import type { Core } from '../../core.ts';
import { type Input, post } from '../../session/inbox.ts';
import { type Session, selectSessions } from '../../session/records.ts';
import type { Scope } from '../../session/scope.ts';
import { type CallScope, type Tool, tool } from '../../session/tool.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { watch } from '../idle-watch.ts';
import { childrenOf, subtaskOf } from '../records.ts';
import { grouped, id, isEnabled } from './common.ts';
import { subtaskToolPrompts as prompts } from './prompts.ts';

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
  if (notify_when_idle) throw new UserError(prompts.onlyChatsAreWatched);
  const subtask = await subtaskOf(core.store, session.id);
  if (!subtask || subtask.reportTo || subtask.polled) throw new UserError(prompts.noParentListens);
  if (!message) throw new UserError(prompts.nothingToSend);
  const note: Input = {
    type: 'input',
    source: 'note',
    text: prompts.fromChild(session, message),
    actor,
    joins: 'same',
  };
  return post(subtask.sessionId, note, { key: `note:${session.id}:${call.id}` });
}

async function toChat(core: Core, { to, message, notify_when_idle }: Send, scope: CallScope): Promise<Change[]> {
  const { session, actor } = scope;
  if (to === '*') throw new UserError(prompts.noBroadcast);
  if (!reachesOtherChats(core, scope)) throw new UserError(prompts.onlyFromOwnersDm);
  const target = await core.sessions.get(to);
  if (target?.kind !== 'chat' || target.id === session.id) throw new UserError(prompts.noSuchChat(to));
  if (!message && !notify_when_idle) throw new UserError(prompts.nothingToSend);
  if (message && (await standingOf(core, session)).mode === 'plan') throw new UserError(prompts.notWhilePlanning);
  // It has no actor, so it carries no rights and makes nobody a participant.
  const note: Input = {
    type: 'input',
    source: 'chat-note',
    text: prompts.fromChat(session, message ?? ''),
    joins: 'same',
  };
  return [
    ...(message ? post(target.id, note, { wakeAt: 'never' }) : []),
    ...(notify_when_idle ? await watch(core.store, scope, target, actor, Boolean(message)) : []),
  ];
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
      description: ({ session }) => (session.parentId ? prompts.sendToParent : prompts.sendToChat),
      input: sendInput,
      risk: 'safe',
      riskOf: ({ to }) => (to.toLowerCase() === main ? 'safe' : 'owner'),
      readOnly: true,
      offered: (scope) => isEnabled(scope) && (scope.session.kind === 'subtask' || reachesOtherChats(core, scope)),
      check: async (input, scope) => void (await sending(input, scope)),
      run: async (input, scope) => ({ result: prompts.sent, effects: await sending(input, scope) }),
    }),
    tool({
      ...grouped,
      name: 'list_sessions',
      description: prompts.list,
      input: z.object({}),
      risk: 'owner',
      readOnly: true,
      offered: (scope) => isEnabled(scope) && reachesOtherChats(core, scope),
      async run(_, { session }) {
        const children = await childrenOf(core.store, session.id);
        const chats = await core.sessions.select(selectSessions`
          WHERE s.chat_key IS NOT NULL AND s.id <> ${session.id} ORDER BY s.updated_at DESC LIMIT ${chatsListed}`);
        const subtasks = children.map(({ id, name, agent, status }) => ({ id, name, agent, status }));
        return { result: { subtasks, chats: chats.map(describeChat) } };
      },
    }),
  ];
}
