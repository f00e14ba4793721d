// Creating a subtask: the one path for the model's tool, for workflows and for MCP clients.
// It only reads, and gives changes, so a refusal or a crash leaves nothing behind.

import { checkSetting } from '../authority/setting-changes/change.ts';
import { permissionMode, stricter } from '../authority/settings.ts';
import type { Core } from '../core.ts';
import { workspace } from '../features/workspace/workspace.ts';
import type { ActionKind } from '../session/actions.ts';
import type { Actor } from '../session/actor.ts';
import { promptOrigin } from '../session/context.ts';
import { ownNote } from '../session/history.ts';
import { post } from '../session/inbox.ts';
import { type Origin, unknownOrigin } from '../session/origin.ts';
import { newChild } from '../session/records.ts';
import type { Scope } from '../session/scope.ts';
import { effort, model } from '../session/settings.ts';
import type { SessionEvent } from '../session/state.ts';
import { forkPrefix, prefixOf } from '../session/turn-steps.ts';
import { guarded, sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { UserError } from '../util/errors.ts';
import { stableId } from '../util/ids.ts';
import type { Json } from '../util/json.ts';
import { oneLine, shorten } from '../util/strings.ts';
import type { Text } from '../util/text.ts';
import { asksForFork, findAgent, fork, mayStart } from './agents/catalogue.ts';
import type { Agent } from './agents/file.ts';
import { profile, profileOf } from './agents/profile.ts';
import { emptyTally } from './life.ts';
import { chooseModel, modelInUse, namedModel } from './models.ts';
import { subtaskPrompts } from './prompts.ts';
import { insertSubtask, type Report, type Worktree } from './records.ts';
import { tally } from './runs.ts';
import { maxBackground, maxDepth, maxPerTree, queue } from './settings.ts';
import { shareTranscript, transcriptPath } from './transcript.ts';
import { planWorktree, worktreeWanted } from './worktree/isolation.ts';
import { pathOf } from './worktree/worktree.ts';

const noRoom = (key: string, limit: number): Text => ({
  en: `At most ${limit} subtasks may run at once (${key}). Wait for one to end, or stop one.`,
  zh: `最多同时运行 ${limit} 个子任务（${key}）。请等待其中一个结束，或停止一个。`,
});

export type Parent = Pick<Scope, 'session' | 'settings' | 'now'>;

/** Checks the limits on one parent and on one chat's tree. `ahead` is how many others start along with this one. */
export async function demandRoom(store: Store, { session, settings }: Parent, ahead: number): Promise<void> {
  const row = await store.get<{ tree: number; own: number }>(sql`
    SELECT COUNT(*) AS tree, COUNT(CASE WHEN session_id = ${session.id} THEN 1 END) AS own
    FROM errand_work WHERE kind = 'subtask' AND root_id = ${session.rootId} AND status = 'active'`);
  for (const [running = 0, limit] of [
    [row?.own, maxBackground],
    [row?.tree, maxPerTree],
  ] as const) {
    if (running + ahead >= settings.get(limit)) throw new UserError(noRoom(limit.key, settings.get(limit)));
  }
}

/** Follows the change that starts a run, and fails its commit if another parent took the last place meanwhile. */
export function keepTreeLimit({ session, settings }: Parent): Change[] {
  const { rootId } = session;
  return [
    // Locks the root's row, so that the starts in one tree are counted one after another.
    sql`UPDATE sessions SET depth = depth WHERE id = ${rootId}`,
    guarded`
      UPDATE sessions SET depth = depth WHERE id = ${rootId}
      AND (SELECT COUNT(*) FROM errand_work WHERE kind = 'subtask' AND root_id = ${rootId} AND status = 'active') <= ${settings.get(maxPerTree)}`,
  ];
}

const tooDeep = (limit: number): string =>
  `Subtasks nest at most ${limit} deep (subtask.maxDepth). Do this work yourself.`;

export interface SpawnRequest {
  /** Unique within the parent, and the same after a crash. The child's id follows from it. */
  key: string;
  actor: Actor;
  task: string;
  /** Whose words the task and its name hold. Default: unknown ones from outside. */
  origin?: Origin;
  name?: string;
  agent?: string;
  model?: string;
  effort?: string;
  isolation?: string;
  /** The parent gets each report as this action instead of as a notice, and limits the number of children itself. */
  reportTo?: ActionKind<Report>;
  /** No notice wakes the parent: a client asks for the results with `readSubtasks`. */
  polled?: boolean;
  /** The first events of the child's journal, such as a feature's variables. */
  events?: readonly SessionEvent[];
}

export type SpawnOptions = Pick<SpawnRequest, 'task' | 'name' | 'agent' | 'model' | 'effort' | 'isolation'>;

interface Plan {
  /** Absent for a fork. */
  agent?: Agent;
  settings: Record<string, Json>;
  worktree?: Worktree;
}

function demandForkable(parent: Scope): void {
  if (parent.session.base)
    throw new UserError('A fork cannot fork. Do the work yourself, or choose another agent type.');
  if (parent.state.history.length === 0 || !mayStart(parent, fork))
    throw new UserError('A fork cannot be started from here. Choose another agent type.');
}

/** Everything that can be judged without knowing who the call runs as. Throws a `UserError` to refuse. */
export async function planSpawn(core: Core, parent: Scope, options: SpawnOptions): Promise<Plan> {
  const { session, settings } = parent;
  if (!options.task.trim())
    throw new UserError('The task is empty. Say what to do, with all that the subtask needs to know.');
  if (session.depth >= settings.get(maxDepth)) throw new UserError(tooDeep(settings.get(maxDepth)));

  const agent = asksForFork(options.agent) ? undefined : await findAgent(core, parent, options.agent);
  if (!agent) demandForkable(parent);
  const isolation = (options.isolation?.trim() || agent?.isolation || 'none').toLowerCase();
  if (isolation !== 'none' && isolation !== 'worktree')
    throw new UserError(
      `There is no isolation ${JSON.stringify(shorten(isolation, 40))} here. Use "worktree", or leave it out.`,
    );

  const values: Record<string, Json> = {
    ...agent?.settings,
    [model.key]: agent ? chooseModel(core, parent, agent, options.model) : modelInUse(parent),
  };
  if (agent?.permissionMode) values[permissionMode.key] = stricter(settings.get(permissionMode), agent.permissionMode);
  if (options.effort)
    values[effort.key] = core.settings.parse(effort, options.effort, { layer: 'session', byOwner: false });
  const worktree = isolation === 'worktree' ? await planWorktree(core, parent) : undefined;
  if (worktree) values[workspace.key] = pathOf(worktree);
  return { agent, settings: values, worktree };
}

async function firstEvents(core: Core, parent: Scope, { agent }: Plan): Promise<SessionEvent[]> {
  if (agent) return [profile.set(profileOf(agent))];
  return [
    profile.set(profile.get(parent.state)),
    forkPrefix.set(await prefixOf(core, parent)),
    promptOrigin.set(promptOrigin.get(parent.state)),
  ];
}

/** Gives the changes that create the child. Throws a `UserError` for a request that must be refused. */
export async function spawn(
  core: Core,
  parent: Scope,
  request: SpawnRequest,
): Promise<{ id: string; transcript: string; changes: Change[] }> {
  const { session, settings, now } = parent;
  const { task, actor, origin = unknownOrigin, polled = false } = request;
  const plan = await planSpawn(core, parent, request);
  const { agent, worktree } = plan;
  const chosenModel = agent && namedModel(core, request.model);
  if (chosenModel)
    await checkSetting(core, { people: actor.people, session, layer: 'session' }, model.key, chosenModel);

  const id = stableId('sub', session.id, request.key);
  const name = oneLine(request.name ?? '') || oneLine(task, 32);
  const base = agent ? undefined : { session: session.id, epoch: session.epoch, checkpoint: session.checkpoint };
  const child = newChild(session, { id, kind: 'subtask', name, base, queue: settings.get(queue) }, now);
  const events = [...(await firstEvents(core, parent, plan)), tally.set(emptyTally), ...(request.events ?? [])];
  if (!agent) events.push(ownNote(subtaskPrompts.forked(name)));
  const transcript = transcriptPath(core, child);
  const changes = [
    ...(await core.sessions.create(parent, child, { settings: plan.settings, events })),
    ...insertSubtask({
      id,
      sessionId: session.id,
      task,
      agent: agent?.name ?? fork,
      actor,
      origin,
      startedAt: now,
      reportTo: request.reportTo?.name,
      polled,
      worktree,
    }),
    shareTranscript(session.id, transcript),
    ...(worktree ? worktreeWanted.post(id, worktree) : []),
    ...post(id, {
      type: 'input',
      source: 'task',
      text: subtaskPrompts.fromParent(task, parent),
      origin,
      actor,
      joins: 'same',
    }),
  ];
  return { id, transcript, changes };
}
