// Creating a subtask: the one path for the model's tool, for workflows and for MCP clients.
import { stableId } from '../base/ids.ts';
import { oneLine } from '../base/strings.ts';
import type { Core } from '../core.ts';
import type { Actor } from '../session/actor.ts';
import type { SessionEvent } from '../session/events.ts';
import { frame } from '../session/frame.ts';
import type { ErrandKind, Scope } from '../session/hooks.ts';
import { post } from '../session/inbox.ts';
import { newChild } from '../session/records.ts';
import type { Change } from '../store/store.ts';
import { insertSubtask, type Report } from './records.ts';

export interface SpawnRequest {
  /** Unique within the parent, and the same after a crash. The child's id follows from it. */
  key: string;
  actor: Actor;
  task: string;
  name?: string;
  agent?: string;
  model?: string;
  effort?: string;
  isolation?: string;
  /** The parent gets each report as this errand instead of as a notice, and limits the number of children itself. */
  reportTo?: ErrandKind<Report>;
  /** The first events of the child's journal, such as a feature's variables. */
  events?: readonly SessionEvent[];
}

/** Gives the changes that create the child. Throws a `UserError` for a request that must be refused. */
export async function spawn(
  core: Core,
  parent: Scope,
  request: SpawnRequest,
): Promise<{ id: string; changes: Change[] }> {
  const { task, actor, events } = request;
  const id = stableId('sub', parent.session.id, request.key);
  const name = oneLine(request.name ?? '') || oneLine(task, 32);
  const child = newChild(parent.session, { id, kind: 'subtask', name }, parent.now);
  const reportTo = request.reportTo?.name;
  const changes = [
    ...(await core.sessions.create(parent, child, { events })),
    insertSubtask({ id, name, task, status: 'active', run: 1, actor, startedAt: parent.now, reportTo }),
    ...post(id, {
      type: 'input',
      source: 'task',
      text: frame('message', { from: 'parent' }, task),
      actor,
      joins: 'same',
    }),
  ];
  return { id, changes };
}
