// What is running in every chat, and what the owner can do about it. Each action reuses a chat command.

import type { Core } from '../../core.ts';
import type { Handled } from '../../feature.ts';
import { jobById } from '../../features/shell/records.ts';
import { runOf } from '../../features/workflow/records.ts';
import { clear } from '../../gateway/commands/history.ts';
import { stop } from '../../gateway/commands/stop.ts';
import { type Session, selectSessions } from '../../session/records.ts';
import { deleteSubtask } from '../../subtask/operations.ts';
import { subtaskOf } from '../../subtask/records.ts';
import { runningTasks, stopTask, tellTask } from '../../subtask/tasks.ts';
import { taskTexts } from '../../subtask/texts.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { deleteChat, deletedText } from '../delete-chat.ts';
import { demandSession, named, ownerInRootChat } from '../lookup.ts';
import { owner } from '../places.ts';
import type { RunningTask, Tasks } from '../shapes.ts';

const texts = {
  hasNoTurn: {
    en: 'Only chats and subtasks take turns. Stop the whole of it instead.',
    zh: '只有聊天和子任务才有轮次，请改为整个停止。',
  },
  stopFirst: { en: 'This workflow is still running. Stop it first.', zh: '这个工作流还在运行，请先停止它。' },
  onlyChats: { en: 'Only a chat can be cleared.', zh: '只有聊天可以清空。' },
  clearing: { en: 'The history is being cleared.', zh: '正在清空历史。' },
};

const mostChats = 100;

async function runningIn(core: Core, session: Session): Promise<RunningTask[]> {
  const chat = { ...named(session), address: session.address };
  const work = (await runningTasks(core, session)).map(
    ({ id, kind, name, depth, actor, startedAt, detail, waitingFor }) => {
      return { id, kind, name, chat, depth, people: actor.people.map(named), startedAt, detail, waitingFor };
    },
  );
  const { turn } = await core.sessions.stateOf(session);
  if (!turn) return work;
  const [card] = await core.cards.ofSession(session.id);
  const { startedAt, actor } = turn;
  const people = actor.people.map(named);
  return [{ ...named(session), kind: 'turn', chat, depth: 0, people, startedAt, waitingFor: card?.kind }, ...work];
}

export async function listTasks(core: Core): Promise<Tasks> {
  const chats = await core.sessions.select(selectSessions`
    WHERE s.id IN (
      SELECT root_id FROM errand_work WHERE status = 'active' AND kind <> 'timer'
      UNION ALL SELECT root_id FROM cards
      UNION ALL SELECT root_id FROM sessions WHERE busy = 1
    ) ORDER BY s.created_at LIMIT ${mostChats + 1}`);
  const items = await Promise.all(chats.slice(0, mostChats).map((chat) => runningIn(core, chat)));
  return { now: core.clock.now(), items: items.flat(), truncated: chats.length > mostChats };
}

/** A chat's whole tree, a subtask, a workflow or a job. With `turn`, only the turn that a session is taking. */
export async function stopWork(core: Core, id: string, turn: boolean): Promise<Handled> {
  const job = await jobById(core.store, id);
  const session = await demandSession(core, job?.sessionId ?? id);
  if (turn && (job || session.kind === 'workflow')) throw new UserError(texts.hasNoTurn);
  if (turn || !(job || session.parentId)) return stop(core, { person: owner, chat: session }, !turn);
  const { task, changes } = await stopTask(core, await ownerInRootChat(core, session.id), id);
  return { reply: taskTexts.stopping(oneLine(task.name)), changes };
}

export async function followUp(core: Core, id: string, message: string): Promise<Handled> {
  const { task, changes } = await tellTask(core, await ownerInRootChat(core, id), id, message);
  return { reply: taskTexts.told(oneLine(task.name)), changes };
}

export async function deleteSession(core: Core, id: string): Promise<Handled> {
  const session = await demandSession(core, id);
  const need = { capability: 'tool:delete_subtask', risk: 'dangerous' } as const;
  await core.authority.demand(owner, session.address, need, 'delete_subtask');
  if (!session.parentId) return deleteChat(core, session);
  const subtask = await subtaskOf(core.store, id);
  // A running workflow must be stopped first, because its parent is waiting to hear how it ended.
  if (session.kind === 'workflow' && (await runOf(core.store, id))?.endedAt === undefined)
    throw new UserError(texts.stopFirst);
  const changes = await (subtask ? deleteSubtask(core, subtask, owner) : core.sessions.remove(id));
  return { reply: deletedText(session), changes };
}

export async function clearChat(core: Core, id: string): Promise<Handled> {
  const chat = await demandSession(core, id);
  if (chat.kind !== 'chat') throw new UserError(texts.onlyChats);
  return { reply: texts.clearing, changes: await clear(core, { person: owner, chat }) };
}
