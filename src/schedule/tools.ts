import * as z from 'zod';
import type { Person } from '../base/chat.ts';
import { UserError } from '../base/errors.ts';
import type { Core } from '../core.ts';
import { schedulePrompts as prompts } from '../prompts/schedules.ts';
import { soleIdentity } from '../session/actor.ts';
import { type CallScope, type Outcome, type Tool, tool } from '../session/tool.ts';
import { scheduleTexts as texts } from '../texts/schedules.ts';
import {
  checkRoomForJob,
  checkRoomForReminder,
  deletingRisk,
  findSchedule,
  isOwn,
  listingRisk,
  longestText,
} from './operations.ts';
import { cancelSchedule, insertSchedule, type Schedule, scheduleId, visibleFrom } from './records.ts';
import { endOf, pinWhen, timingOf, type When } from './timing.ts';

const words = z.string().trim().min(1).max(longestText);
const short = z.string().trim().max(400).optional();
const when = { cron: short, at: short, until: short, timezone: short };

async function create(
  scope: CallScope,
  pinned: When,
  what: Pick<Schedule, 'kind' | 'text' | 'person'>,
): Promise<Outcome> {
  const { session, call, now } = scope;
  const id = scheduleId(session, call.id);
  const schedule: Schedule = { id, sessionId: session.id, createdAt: now, ...what, ...(await timingOf(pinned, now)) };
  return { result: prompts.created(schedule), effects: insertSchedule(schedule) };
}

export function createTool(core: Core): Tool {
  return tool({
    name: 'cron_create',
    description: prompts.create,
    input: z.object({ prompt: words, ...when, recurring: z.boolean().optional() }),
    risk: 'dangerous',
    repeatable: true,
    once: true,
    group: prompts.group,
    async pin(input, scope) {
      // Whatever a fired job starts is unattended too, so it cannot go through a subtask either.
      if (scope.call.actor.unattended) throw new UserError(prompts.notFromFired);
      return { prompt: input.prompt, ...(await pinWhen(input, scope)) };
    },
    check: (_, { session }) => checkRoomForJob(core, session),
    caution: (input, { now }) => ({
      text: input.cron ? texts.cardEnds(endOf(input, now), input.timezone ?? '') : texts.cardOnce,
    }),
    async run(input, scope) {
      await checkRoomForJob(core, scope.session);
      return create(scope, input, { kind: 'job', text: input.prompt, person: soleIdentity(scope.actor) });
    },
  });
}

/** One of those who asked, never the approver or a bystander. */
function personToRemind({ call }: CallScope, id: string | undefined): Person {
  const { people } = call.actor;
  const person = people.length === 1 ? people[0] : people.find((each) => each.id === id);
  if (!person) throw new UserError(prompts.remindWhom(people));
  return person;
}

export function remindTool(core: Core): Tool {
  return tool({
    name: 'remind',
    description: prompts.remind,
    parameters: prompts.remindParameters,
    input: z.object({ text: words, ...when, for: short }),
    risk: 'safe',
    riskOf: ({ cron }) => (cron ? 'sensitive' : 'safe'),
    repeatable: true,
    once: true,
    needsPerson: true,
    offered: ({ session }) => !session.parentId,
    async pin(input, scope) {
      if (scope.call.actor.unattended) throw new UserError(prompts.notFromFired);
      const pinned = await pinWhen({ ...input, until: input.until || 'never' }, scope);
      return { text: input.text, ...pinned, for: personToRemind(scope, input.for).id };
    },
    async run(input, scope) {
      const person = personToRemind(scope, input.for);
      await checkRoomForReminder(core, { person, chat: scope.session });
      return create(scope, input, { kind: 'reminder', text: input.text, person });
    },
  });
}

export function listTool({ store }: Core): Tool {
  return tool({
    name: 'cron_list',
    description: prompts.list,
    input: z.object({ mine: z.boolean().optional() }),
    risk: 'safe',
    riskOf: ({ mine = false }) => listingRisk(mine),
    readOnly: true,
    repeatable: true,
    concurrent: true,
    group: prompts.group,
    async run({ mine }, { session, call }) {
      const isWanted = (schedule: Schedule): boolean => !mine || call.actor.people.some((one) => isOwn(schedule, one));
      return { result: (await visibleFrom(store, session)).filter(isWanted).map(prompts.listed) };
    },
  });
}

export function deleteTool({ store }: Core): Tool {
  const find = async ({ session }: CallScope, id: string): Promise<Schedule> =>
    findSchedule(await visibleFrom(store, session), id);
  return tool({
    name: 'cron_delete',
    description: prompts.delete,
    input: z.object({ id: z.string().trim().max(100) }),
    risk: 'safe',
    async riskOf({ id }, scope) {
      const schedule = await find(scope, id);
      return deletingRisk(scope.call.actor.people.every((person) => isOwn(schedule, person)));
    },
    repeatable: true,
    group: prompts.group,
    pin: async ({ id }, scope) => ({ id: (await find(scope, id)).id }),
    caution: async ({ id }, scope) => ({ text: texts.line(await find(scope, id)) }),
    async run({ id }, scope) {
      const schedule = await find(scope, id);
      return { result: texts.deleted(schedule).en, effects: cancelSchedule(schedule) };
    },
  });
}
