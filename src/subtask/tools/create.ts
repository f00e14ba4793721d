import * as z from 'zod';
import { grantNeeds } from '../../authority/grants/grants.ts';
import { needsInput } from '../../authority/grants/needs.ts';
import type { Core } from '../../core.ts';
import { efforts } from '../../model/model.ts';
import type { OpenCall } from '../../session/state.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { profile } from '../agents/profile.ts';
import { agentChoices, builtInRoster } from '../agents/roster.ts';
import { isParent } from '../notices.ts';
import { createSubtask } from '../operations.ts';
import { subtaskPrompts } from '../prompts.ts';
import { outstanding } from '../runs.ts';
import { demandRoom, planSpawn } from '../spawn.ts';
import { scheduleStatus } from '../status-message.ts';
import { isEnabled } from './common.ts';

const string = { type: 'string' } as const;

const afterCreating =
  'End your turn: a notice will bring each result, so do not guess it. If needed, more_tools can call check_subtask {ids?}, wait_subtasks {ids?, timeout_seconds?}, send_to_subtask {id, message}, stop_task {id} and delete_subtask {id}.';

const parameters = {
  type: 'object',
  properties: {
    task: string,
    name: string,
    agent: string,
    model: string,
    effort: { ...string, enum: efforts },
    isolation: { ...string, enum: ['worktree'], description: 'Own git branch and checkout, to change a repository' },
    needs: { type: 'array', items: string, description: needsInput.description ?? '' },
  },
  required: ['task'],
};

const describeCreate = (roster: readonly string[]): string =>
  [
    'Start long work in the background. It sees only its task. A notice brings the result. agent:',
    ...roster,
    'fork: you, with this conversation',
  ].join('\n');

const name = 'create_subtask';
const optional = z.string().optional();

const creations = (calls: readonly OpenCall[]): OpenCall[] => calls.filter((call) => call.name === name);

export function createTool(core: Core): Tool {
  let description: string | undefined;
  return tool({
    name,
    description: () => (description ??= describeCreate(Object.values(builtInRoster(core)))),
    parameters,
    choices: (scope) => agentChoices(core, scope),
    input: z.object({
      task: z.string(),
      name: optional,
      agent: optional,
      model: optional,
      effort: optional,
      isolation: optional,
      needs: needsInput,
    }),
    risk: 'dangerous',
    nature: 'steers',
    grant: { words: { en: 'start background work', zh: '启动后台任务' } },
    // A grant for work in a worktree does not cover the same work in the checkout itself.
    intent: ({ needs, isolation }) => ({ needs, target: isolation ? { type: 'name', value: isolation } : undefined }),
    repeatable: true,
    // The children of one reply are then one commit.
    concurrent: true,
    runsLast: true,
    offered: (scope) => isEnabled(scope) && profile.get(scope.state)?.agents?.length !== 0,
    async check(input, scope, earlier) {
      await planSpawn(core, scope, input);
      await demandRoom(core.store, scope, creations(earlier).length);
    },
    async run(input, scope) {
      const { call, actor, origin, state } = scope;
      const ahead = creations(state.calls.filter(({ stage }) => stage === 'cleared')).indexOf(call);
      // A client cannot be woken by a notice, so it asks for the result.
      const request = { ...input, key: call.id, actor, origin, polled: call.answerTo !== undefined };
      const { id, transcript, changes } = await createSubtask(core, scope, request, ahead);
      const first = ahead === 0;
      return {
        result: { id, transcript, next: first ? afterCreating : undefined },
        effects: [
          ...changes,
          ...grantNeeds(scope, { sessionId: id }),
          isParent.set(true),
          ...scheduleStatus(scope, true),
        ],
      };
    },
  });
}

export function reportTool(core: Core): Tool {
  return tool({
    name: 'report_to_parent',
    description: 'Give your complete result to your parent. This ends your run.',
    input: z.object({ report: z.string() }),
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    runsLast: true,
    offered: ({ session }) => session.kind === 'subtask',
    async run({ report: text }, scope) {
      const starting = creations(scope.state.calls).map((call) => `call ${call.id}`);
      const open = [...(await outstanding(core, scope)), ...starting];
      if (open.length > 0) throw new UserError(subtaskPrompts.outstanding(open));
      return { result: 'Reported.', effects: [{ type: 'ending', ending: { outcome: 'done', text } }] };
    },
  });
}
