import * as z from 'zod';
import { grantNeeds } from '../../authority/grants/grants.ts';
import { needsInput } from '../../authority/grants/needs.ts';
import type { Core } from '../../core.ts';
import { mergeOrigins, noOrigin } from '../../session/origin.ts';
import { newChild } from '../../session/records.ts';
import type { Scope } from '../../session/scope.ts';
import { model } from '../../session/settings.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { modelInUse } from '../../subtask/models.ts';
import { enabled } from '../../subtask/settings.ts';
import { UserError } from '../../util/errors.ts';
import { stableId } from '../../util/ids.ts';
import { oneLine } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import { proceed } from './mail.ts';
import { countActiveRuns, insertRun, type Program, programOf, runOf } from './records.ts';
import { limits } from './sandbox/protocol.ts';
import { savedScript, scriptInWorkspace } from './saved.ts';
import { checkScript } from './script.ts';

const oneSource = 'Give one of script, scriptPath and name.';

const cautionText = (agents: number): Text => ({
  en: `A workflow can start up to ${agents} subtasks, with no further card for starting them.`,
  zh: `一个工作流最多可启动 ${agents} 个子任务，启动时不再逐个请求批准。`,
});

/** For a chat with all of its subtasks. Each holds a thread while its script runs. */
const mostRunsAtOnce = 4;

const input = z.object({
  name: z.string().trim().optional(),
  scriptPath: z.string().trim().optional(),
  resumeFromRunId: z.string().trim().optional(),
  args: z.unknown().optional(),
  script: z.string().optional(),
  needs: needsInput,
});

type Input = z.infer<typeof input>;

/** A run of another chat gets the same answer as one that never was. */
async function resumable({ store }: Core, { session }: Scope, id: string): Promise<Program> {
  const run = await runOf(store, id);
  const source = run?.rootId === session.rootId && (await programOf(store, id));
  if (!source) throw new UserError(`There is no run ${JSON.stringify(id)} in this chat. Leave out resumeFromRunId.`);
  if (!run.outcome) throw new UserError(`${id} is still running. Wait for its notice, or stop it with stop_task.`);
  return source;
}

/** Names only the source that is used, so that a card cannot pass a script off as a saved one. */
async function withScript(core: Core, scope: Scope, { script, scriptPath, name }: Input): Promise<Input> {
  if (script && scriptPath) throw new UserError(oneSource);
  if (script) return { script };
  if (scriptPath) return { scriptPath, script: await scriptInWorkspace(core.config, scope, scriptPath) };
  return name ? { name, script: await savedScript(core, scope, name) } : {};
}

async function demandRoom({ store }: Core, { session }: Scope): Promise<void> {
  if ((await countActiveRuns(store, session.rootId)) >= mostRunsAtOnce)
    throw new UserError(`This chat already has ${mostRunsAtOnce} workflows running. Wait for one, or stop it.`);
}

export function runWorkflow(core: Core): Tool<Input> {
  return tool({
    name: 'run_workflow',
    description: 'Run a script that directs many subtasks.',
    input,
    risk: 'dangerous',
    nature: 'steers',
    grant: { words: { en: 'run a workflow', zh: '运行工作流' } },
    intent: ({ needs, script = '' }) => ({ needs, target: { type: 'name', value: stableId('script', script) } }),
    repeatable: true,
    runsLast: true,
    offered: ({ settings }) => settings.get(enabled),
    caution: () => ({ text: cautionText(limits.agents) }),
    async pin(given, scope) {
      const { resumeFromRunId } = given;
      const earlier = resumeFromRunId ? await resumable(core, scope, resumeFromRunId) : undefined;
      const { script = earlier?.script, ...source } = await withScript(core, scope, given);
      if (script === undefined) throw new UserError(oneSource);
      const args = given.args ?? JSON.parse(earlier?.args ?? 'null');
      return {
        ...source,
        ...(earlier && { resumeFromRunId }),
        ...(args !== null && { args }),
        script,
        needs: given.needs,
      };
    },
    async check({ script = '' }, scope) {
      await demandRoom(core, scope);
      await checkScript(core.clock, script, scope.signal);
    },
    async run({ script = '', args = null, name, resumeFromRunId }, scope) {
      const { session, call, actor, now } = scope;
      await demandRoom(core, scope);
      const id = stableId('wf', session.id, call.id);
      const spec = { id, kind: 'workflow', name: oneLine(name ?? 'workflow'), depth: session.depth };
      // After a fallback, the model in use is not the one in the settings.
      const settings = { [model.key]: modelInUse(scope) };
      // A resumed run is given the results of the earlier one.
      const earlier = resumeFromRunId ? await runOf(core.store, resumeFromRunId) : undefined;
      const origin = mergeOrigins([scope.origin, earlier?.origin ?? noOrigin]);
      const effects = [
        ...(await core.sessions.create(scope, newChild(session, spec, now), { settings })),
        ...insertRun(
          { id, sessionId: session.id, actor, origin, startedAt: now, resumedFrom: resumeFromRunId },
          { script, args: JSON.stringify(args) },
        ),
        ...grantNeeds(scope, { sessionId: id }),
        ...proceed.post(id, undefined),
      ];
      return { result: { id, note: 'Started. End your turn: a notice brings the result.' }, effects };
    },
  });
}
