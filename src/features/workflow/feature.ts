import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { addressing, leavesUntold } from '../../gateway/outbound/askers.ts';
import { withdrawGroup } from '../../session/inbox.ts';
import { send } from '../../session/outbox.ts';
import type { Scope } from '../../session/scope.ts';
import { language } from '../../session/settings.ts';
import type { Ending, Turn } from '../../session/state.ts';
import { accessTo } from '../../session/toolbox.ts';
import { announceWorkEnded } from '../../session/work.ts';
import type { Change } from '../../store/store.ts';
import { lines, type Text } from '../../util/text.ts';
import { callAwaiting } from './agent-records.ts';
import { runHandlers } from './driver.ts';
import type { EndData } from './ending.ts';
import { keepDays } from './ending.ts';
import { LiveExecutions } from './execution.ts';
import { agentDeleted } from './mail.ts';
import { always, mayOffer, offer } from './offer.ts';
import { runsAsWork, workflowTables } from './records.ts';
import { runWorkflow } from './run-tool.ts';
import { maxRunning } from './step.ts';
import { hasSchema, remindOfStructure, structuredOutput, structurePrompt } from './structured-output.ts';

const finishedUnsaid = (name: string, id: string): Text => ({
  en: `The workflow ${name} (${id}) has ended. Ask me for its result.`,
  zh: `工作流 ${name}（${id}）已结束，可以向我询问结果。`,
});

/** A chat must learn that a run has ended even if the turn that was to tell it failed or said nothing. */
async function announceUntoldRuns({ store }: Core, scope: Scope, turn: Turn, ending: Ending): Promise<Change[]> {
  const { session, settings } = scope;
  const heard = turn.inputs.filter(({ source }) => source === 'workflow').map(({ data }) => data as EndData);
  const ended = heard.filter(({ stopped }) => !stopped);
  if (session.parentId || ended.length === 0 || !(await leavesUntold(store, scope, turn, ending))) return [];
  const text = lines(...ended.map(({ id, name }) => finishedUnsaid(name, id)))[settings.get(language)];
  return send(session.address, { text, ...addressing(scope, turn) });
}

export function workflowFeature(core: Core): Feature {
  const live = new LiveExecutions(core.clock);
  const run = runWorkflow(core);
  return {
    name: 'workflow',
    schema: [workflowTables, runsAsWork],
    settings: [always, maxRunning, keepDays],
    tools: [run, structuredOutput(core)],
    handlers: runHandlers(core, live),
    prompt: (scope) => (hasSchema(scope) ? structurePrompt : undefined),
    toolAccess(scope, { name }) {
      if (name === run.name) return 'hidden';
      return name === 'report_to_parent' && hasSchema(scope) ? 'withdrawn' : undefined;
    },
    taking(scope, inputs) {
      const wanted = mayOffer(scope, inputs) && accessTo(core.features, scope, run) !== 'withdrawn';
      return wanted ? offer(core, scope, inputs) : undefined;
    },
    replied: (scope, reply) => (hasSchema(scope) ? remindOfStructure(core, scope, reply) : undefined),
    turnEnded: (scope, turn, ending) => announceUntoldRuns(core, scope, turn, ending),
    clearing: ({ session }) => [withdrawGroup(session.id, 'workflow')],
    async deleting({ id, kind, parentId }) {
      if (!parentId) return [];
      if (kind === 'workflow') {
        live.drop(id);
        return announceWorkEnded(parentId);
      }
      return (await callAwaiting(core.store, id)) === undefined ? [] : agentDeleted.post(parentId, { id });
    },
    stop: () => live.clear(),
  };
}
