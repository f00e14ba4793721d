import * as z from 'zod';
import type { Core } from '../../core.ts';
import type { OpenCall } from '../../session/state.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { profile } from '../agents/profile.ts';
import { builtInRoster } from '../agents/roster.ts';
import { demandRoom } from '../limits.ts';
import { createSubtask } from '../operations.ts';
import { subtaskPrompts } from '../prompts.ts';
import { outstanding } from '../runs.ts';
import { planSpawn } from '../spawn.ts';
import { watchChildren } from '../status-message.ts';
import { isParent } from '../status-note.ts';
import { isEnabled } from './common.ts';
import { subtaskToolPrompts as prompts } from './prompts.ts';

const name = 'create_subtask';
const optional = z.string().optional();

const creations = (calls: readonly OpenCall[]): OpenCall[] => calls.filter((call) => call.name === name);

export function createTool(core: Core): Tool {
  let description: string | undefined;
  return tool({
    name,
    description: () => (description ??= prompts.create(Object.values(builtInRoster(core)))),
    parameters: prompts.createParameters,
    input: z.object({
      task: z.string(),
      name: optional,
      agent: optional,
      model: optional,
      effort: optional,
      isolation: optional,
    }),
    risk: 'dangerous',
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
      const { call, actor, state } = scope;
      const ahead = creations(state.calls.filter(({ stage }) => stage === 'cleared')).indexOf(call);
      // A client cannot be woken by a notice, so it asks for the result.
      const request = { ...input, key: call.id, actor, polled: call.answerTo !== undefined };
      const { id, transcript, changes } = await createSubtask(core, scope, request, ahead);
      const first = ahead === 0;
      return {
        result: { id, transcript, next: first ? prompts.afterCreating : undefined },
        effects: [...changes, isParent.set(true), ...watchChildren(scope, true)],
      };
    },
  });
}

export function reportTool(core: Core): Tool {
  return tool({
    name: 'report_to_parent',
    description: prompts.report,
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
      return { result: prompts.reported, effects: [{ type: 'ending', ending: { outcome: 'done', text } }] };
    },
  });
}
