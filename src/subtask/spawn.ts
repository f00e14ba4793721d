// Creating a subtask: the one path for the model's tool, for workflows and for MCP clients.
// It only reads, and gives changes, so a refusal or a crash leaves nothing behind.

import { checkSetting } from '../authority/setting-changes/change.ts';
import { permissionMode, stricter } from '../authority/settings.ts';
import type { Core } from '../core.ts';
import { workspace } from '../features/workspace/workspace.ts';
import type { ActionKind } from '../session/actions.ts';
import type { Actor } from '../session/actor.ts';
import { post } from '../session/inbox.ts';
import { newChild } from '../session/records.ts';
import type { Scope } from '../session/scope.ts';
import { effort, model } from '../session/settings.ts';
import type { SessionEvent } from '../session/state.ts';
import { forkPrefix, prefixOf } from '../session/turn-steps.ts';
import type { Change } from '../store/store.ts';
import { UserError } from '../util/errors.ts';
import { stableId } from '../util/ids.ts';
import type { Json } from '../util/json.ts';
import { oneLine } from '../util/strings.ts';
import { asksForFork, findAgent, fork, mayStart } from './agents/catalogue.ts';
import type { Agent } from './agents/file.ts';
import { profile, profileOf } from './agents/profile.ts';
import { agentPrompts } from './agents/prompts.ts';
import { emptyTally } from './life.ts';
import { chooseModel, modelInUse, namedModel } from './models.ts';
import { subtaskPrompts } from './prompts.ts';
import { insertSubtask, type Report, type Worktree } from './records.ts';
import { tally } from './runs.ts';
import { maxDepth, queue } from './settings.ts';
import { shareTranscript, transcriptPath } from './transcript.ts';
import { planWorktree, worktreeWanted } from './worktree/isolation.ts';
import { pathOf } from './worktree/worktree.ts';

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
  /** The parent gets each report as this action instead of as a notice, and limits the number of children itself. */
  reportTo?: ActionKind<Report>;
  /** No notice wakes the parent: a client asks for the results with `readSubtasks`. */
  polled?: boolean;
  /** The first events of the child's journal, such as a feature's variables. */
  events?: readonly SessionEvent[];
}

export type Wishes = Pick<SpawnRequest, 'task' | 'name' | 'agent' | 'model' | 'effort' | 'isolation'>;

interface Plan {
  /** Absent for a fork. */
  agent?: Agent;
  settings: Record<string, Json>;
  worktree?: Worktree;
}

function demandForkable(parent: Scope): void {
  if (parent.session.base) throw new UserError(agentPrompts.forkOfFork);
  if (parent.state.history.length === 0 || !mayStart(parent, fork)) throw new UserError(agentPrompts.cannotFork);
}

/** Everything that can be judged without knowing who the call runs as. Throws a `UserError` to refuse. */
export async function planSpawn(core: Core, parent: Scope, wishes: Wishes): Promise<Plan> {
  const { session, settings } = parent;
  if (!wishes.task.trim()) throw new UserError(subtaskPrompts.emptyTask);
  if (session.depth >= settings.get(maxDepth)) throw new UserError(subtaskPrompts.tooDeep(settings.get(maxDepth)));

  const agent = asksForFork(wishes.agent) ? undefined : await findAgent(core, parent, wishes.agent);
  if (!agent) demandForkable(parent);
  const isolation = (wishes.isolation?.trim() || agent?.isolation || 'none').toLowerCase();
  if (isolation !== 'none' && isolation !== 'worktree') throw new UserError(subtaskPrompts.noSuchIsolation(isolation));

  const values: Record<string, Json> = {
    ...agent?.settings,
    [model.key]: agent ? chooseModel(core, parent, agent, wishes.model) : modelInUse(parent),
  };
  if (agent?.permissionMode) values[permissionMode.key] = stricter(settings.get(permissionMode), agent.permissionMode);
  if (wishes.effort)
    values[effort.key] = core.settings.parse(effort, wishes.effort, { layer: 'session', byOwner: false });
  const worktree = isolation === 'worktree' ? await planWorktree(core, parent) : undefined;
  if (worktree) values[workspace.key] = pathOf(worktree);
  return { agent, settings: values, worktree };
}

async function firstEvents(core: Core, parent: Scope, { agent }: Plan): Promise<SessionEvent[]> {
  if (agent) return [profile.set(profileOf(agent))];
  return [profile.set(profile.get(parent.state)), forkPrefix.set(await prefixOf(core, parent))];
}

/** Gives the changes that create the child. Throws a `UserError` for a request that must be refused. */
export async function spawn(
  core: Core,
  parent: Scope,
  request: SpawnRequest,
): Promise<{ id: string; transcript: string; changes: Change[] }> {
  const { session, settings, now } = parent;
  const { task, actor, polled = false } = request;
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
  if (!agent) events.push({ type: 'note', text: subtaskPrompts.forked(name) });
  const transcript = transcriptPath(core, child);
  const changes = [
    ...(await core.sessions.create(parent, child, { settings: plan.settings, events })),
    ...insertSubtask({
      id,
      sessionId: session.id,
      task,
      agent: agent?.name ?? fork,
      actor,
      startedAt: now,
      reportTo: request.reportTo?.name,
      polled,
      worktree,
    }),
    shareTranscript(session.id, transcript),
    ...(worktree ? worktreeWanted.post(id, worktree) : []),
    ...post(id, { type: 'input', source: 'task', text: subtaskPrompts.fromParent(task), actor, joins: 'same' }),
  ];
  return { id, transcript, changes };
}
