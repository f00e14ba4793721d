// What a parent can do to its direct children, whether its model asks, or a person, or an MCP client.

import { eraseAuditOfSubtask } from '../authority/audit.ts';
import { changeSetting, type Receipt } from '../authority/setting-changes/change.ts';
import type { Person } from '../chat.ts';
import type { Core } from '../core.ts';
import { type Actor, sameActor } from '../session/actor.ts';
import { type Input, post } from '../session/inbox.ts';
import { mergeOrigins, saidBy } from '../session/origin.ts';
import type { Session } from '../session/records.ts';
import type { Scope } from '../session/scope.ts';
import { announceWorkEnded, runningWork, type Work } from '../session/work.ts';
import { sql } from '../store/database.ts';
import type { Change } from '../store/store.ts';
import { UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import type { Text } from '../util/text.ts';
import { emptyTally, isJob, stopped } from './life.ts';
import { dropUnread, noticeOf, reportOf } from './notices.ts';
import { subtaskPrompts } from './prompts.ts';
import { activeIds, childOf, recordAsked, recordEnd, type Subtask, subtaskOf } from './records.ts';
import { demandRoom, keepTreeLimit, type Parent, type SpawnRequest, spawn } from './spawn.ts';
import { unshareTranscript } from './transcript.ts';
import { abandonWorktree, leaveLostWorktree } from './worktree/isolation.ts';

const noSuchSubtask = (id: string): Text => ({
  en: `${oneLine(id)}: no such subtask.`,
  zh: `${oneLine(id)}：没有这个子任务。`,
});

export async function demandChild(core: Core, parent: Session, id: string): Promise<Subtask> {
  const child = await childOf(core.store, parent.id, id);
  if (!child) throw new UserError(noSuchSubtask(id));
  return child;
}

export async function sessionOf(core: Core, { id }: Subtask): Promise<Session> {
  const session = await core.sessions.get(id);
  if (!session) throw new UserError(noSuchSubtask(id));
  return session;
}

/** `spawn`, within the limits on running subtasks. `ahead` is how many others are being started in the same commit. */
export async function createSubtask(
  core: Core,
  parent: Scope,
  request: SpawnRequest,
  ahead = 0,
): ReturnType<typeof spawn> {
  await demandRoom(core.store, parent, ahead);
  const created = await spawn(core, parent, request);
  return { ...created, changes: [...created.changes, ...keepTreeLimit(parent)] };
}

/** All of the owners' accounts are one participant. */
function areOneOwner({ authority }: Core, ...actors: Actor[]): boolean {
  return actors.every(
    ({ people, unattended }) => !unattended && people.length > 0 && people.every((person) => authority.isOwner(person)),
  );
}

/** The child counts as active from this commit until it has answered. Without an origin, `from` typed the message. */
export async function followUp(
  core: Core,
  parent: Parent,
  child: Subtask,
  message: string,
  from: Actor,
  origin = mergeOrigins(from.people.map(saidBy)),
): Promise<Change[]> {
  if (child.reportTo)
    throw new UserError({
      en: 'That subtask belongs to a workflow, and takes no follow-ups.',
      zh: '这个子任务属于一个工作流，不能追加消息。',
    });
  const reviving = child.status !== 'active';
  if (reviving) await demandRoom(core.store, parent, 0);
  const actor = !reviving && areOneOwner(core, from, child.actor) ? child.actor : from;
  const text = subtaskPrompts.fromParent(message, parent);
  const urgent = sameActor(actor, child.actor);
  const input: Input = { type: 'input', source: 'follow-up', text, origin, actor, joins: 'same', urgent };
  return [
    ...recordAsked(child, actor, parent.now),
    ...(reviving ? [...keepTreeLimit(parent), ...(await leaveLostWorktree(core, await sessionOf(core, child)))] : []),
    ...post(child.id, input),
  ];
}

export async function setSubtaskSetting(
  core: Core,
  child: Subtask,
  { people }: Actor,
  key: string,
  value: unknown,
): Promise<Receipt> {
  const editor = { people, session: await sessionOf(core, child), layer: 'session' } as const;
  return changeSetting(core, editor, key, value);
}

/** What a parent may stop: a child, its own job or workflow, or a child's job. */
export async function demandStoppable({ store, sessions }: Core, parent: Session, id: string): Promise<Work> {
  const child = await childOf(store, parent.id, id);
  if (child) return child;
  const own = (await runningWork(store, parent)).filter(({ kind }) => kind !== 'timer' && kind !== 'subtask');
  const children = await Promise.all((await activeIds(store, parent.id)).map((each) => sessions.get(each)));
  const theirs = await Promise.all(children.map((session) => (session ? runningWork(store, session) : [])));
  const work = [...own, ...theirs.flat().filter(isJob)].find((each) => each.id === id);
  if (!work) throw new UserError(noSuchSubtask(id));
  return work;
}

/** Without `by`, the parent does it itself and needs no telling. Otherwise it keeps what it has not read. */
export async function deleteSubtask(core: Core, subtask: Subtask, by?: Person): Promise<Change[]> {
  const removal = [
    ...(await eraseAuditOfSubtask(core.store, core.sessions, subtask.id)),
    ...(await core.sessions.remove(subtask.id)),
  ];
  if (!by) return [...removal, ...dropUnread(subtask.sessionId, subtask.id)];
  if (subtask.status !== 'active') return removal;
  const now = core.clock.now();
  const report = reportOf(subtask, emptyTally, stopped(by.name), now);
  return [...recordEnd(subtask, report, now, noticeOf(subtask, report, { at: now, actor: subtask.actor })), ...removal];
}

/** For every subtask that is about to be deleted, whatever the cause. */
export async function beforeDeletion(core: Core, session: Session): Promise<Change[]> {
  const { id, parentId = '' } = session;
  const worktree = (await subtaskOf(core.store, id))?.worktree;
  if (worktree) await abandonWorktree(core, worktree);
  return [
    unshareTranscript(core, session),
    sql`UPDATE sessions SET updated_at = ${core.clock.now()} WHERE id = ${parentId}`,
    ...announceWorkEnded(parentId),
  ];
}
