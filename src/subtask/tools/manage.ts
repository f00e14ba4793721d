// The tools that change a direct child. Each looks for it first, so that nobody is asked to approve a wrong id.

import * as z from 'zod';
import { dropGrants, grantNeeds } from '../../authority/grants/grants.ts';
import { needsInput } from '../../authority/grants/needs.ts';
import { accountIn } from '../../authority/judgement.ts';
import { findSetting } from '../../authority/setting-changes/change.ts';
import type { Core } from '../../core.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { stopWork } from '../../session/work.ts';
import { deleteSubtask, demandChild, demandStoppable, followUp, sessionOf, setSubtaskSetting } from '../operations.ts';
import { grouped, id } from './common.ts';

export function managingTools(core: Core): Tool[] {
  const dangerous = { ...grouped, risk: 'dangerous' } as const;
  return [
    tool({
      ...dangerous,
      name: 'send_to_subtask',
      description:
        'Send a follow-up to your subtask. A running one gets it at its next step; an ended one starts again with its history.',
      input: z.object({ id, message: z.string().trim().min(1), needs: needsInput }),
      nature: 'steers',
      grant: { words: { en: 'give a subtask more to do', zh: '给子任务追加工作' } },
      intent: ({ needs }) => ({ needs }),
      check: async ({ id }, { session }) => void (await demandChild(core, session, id)),
      async run({ id, message }, scope) {
        const child = await demandChild(core, scope.session, id);
        // Its grants cover the follow-ups that their giver sends or approves, and no others.
        const isHers =
          scope.call.clearance?.consented ||
          scope.origin.voices.every((voice) => accountIn(core, scope.actor, { id: voice }));
        const effects = [
          ...(isHers ? [] : [dropGrants({ sessionId: id })]),
          ...grantNeeds(scope, { sessionId: id }),
          ...(await followUp(core, scope, child, message, scope.actor, scope.origin)),
        ];
        return { result: { id, status: 'active', next: 'A notice will bring its answer.' }, effects };
      },
    }),
    tool({
      ...dangerous,
      name: 'set_subtask_setting',
      description:
        'Change one setting of your subtask, such as model, effort or subtask.idleDeleteHours, from its next turn.',
      input: z.object({
        id,
        key: z.string().trim(),
        value: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]),
      }),
      async check({ id, key, value }, { session, actor }) {
        const target = await sessionOf(core, await demandChild(core, session, id));
        const setting = await findSetting(core, { people: actor.people, session: target, layer: 'session' }, key);
        // Rights are judged when it runs, since an approver brings her own.
        core.settings.parse(setting, value, { layer: 'session', target, byOwner: true });
      },
      async run({ id, key, value }, { session, actor }) {
        const { reply, changes } = await setSubtaskSetting(
          core,
          await demandChild(core, session, id),
          actor,
          key,
          value,
        );
        return { result: reply.en, effects: changes };
      },
    }),
    tool({
      ...dangerous,
      name: 'delete_subtask',
      description:
        'Stop your subtask and delete it for good, with its history, its unread results and its own subtasks.',
      input: z.object({ id }),
      check: async ({ id }, { session }) => void (await demandChild(core, session, id)),
      async run({ id }, { session }) {
        return {
          result: { id, deleted: true },
          effects: await deleteSubtask(core, await demandChild(core, session, id)),
        };
      },
    }),
    tool({
      ...dangerous,
      name: 'stop_task',
      description:
        "Stop your running subtask, job or workflow, or a subtask's job. A stopped subtask can be followed up later.",
      input: z.object({ id }),
      check: async ({ id }, { session }) => void (await demandStoppable(core, session, id)),
      async run({ id }, { session }) {
        const work = await demandStoppable(core, session, id);
        if (work.status !== 'active') return { result: `${id} had already ended.` };
        return { result: `Stopping ${id}.`, effects: stopWork(work) };
      },
    }),
  ];
}
