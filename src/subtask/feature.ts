import * as z from 'zod';
import { UserError } from '../base/errors.ts';
import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { subtaskPrompts } from '../prompts/subtasks.ts';
import { workEnded } from '../session/hooks.ts';
import { tool } from '../session/tool.ts';
import { expireIfIdle, expiry } from './expiry.ts';
import { subtasksTable } from './records.ts';
import { afterTurn, outstanding, releaseNotices, runningChildren, stopRun, stopRunNow } from './runs.ts';
import { subtaskSettings } from './settings.ts';
import { spawn } from './spawn.ts';

export function subtaskFeature(core: Core): Feature {
  const create = tool({
    name: 'create_subtask',
    description: subtaskPrompts.create,
    input: z.object({ task: z.string().trim().min(1), name: z.string().optional() }),
    risk: 'dangerous',
    repeatable: true,
    runsLast: true,
    async run(input, scope) {
      const { id, changes } = await spawn(core, scope, { ...input, key: scope.call.id, actor: scope.actor });
      return { result: { id }, effects: changes };
    },
  });
  const report = tool({
    name: 'report_to_parent',
    description: subtaskPrompts.report,
    input: z.object({ report: z.string() }),
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    runsLast: true,
    offered: ({ session }) => session.kind === 'subtask',
    async run({ report: text }, scope) {
      const open = await outstanding(core, scope);
      if (open.length > 0) throw new UserError(subtaskPrompts.outstanding(open));
      return { result: 'Reported.', effects: [{ type: 'ending', ending: { outcome: 'done', text } }] };
    },
  });
  return {
    name: 'subtask',
    schema: [subtasksTable],
    settings: subtaskSettings,
    tools: [create, report],
    errands: [
      workEnded.handledBy((scope) => releaseNotices(core, scope)),
      stopRun.handledBy((scope, { by }) => stopRunNow(core, scope, by)),
      expiry.handledBy((scope) => expireIfIdle(core, scope)),
    ],
    prompt: ({ session }) => (session.kind === 'subtask' ? subtaskPrompts.system(session.name) : undefined),
    turnEnded: (scope, turn, ending) =>
      scope.session.kind === 'subtask' ? afterTurn(core, scope, turn, ending) : undefined,
    work: (session) => runningChildren(core, session),
  };
}
